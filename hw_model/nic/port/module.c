// SPDX-License-Identifier: GPL-2.0-or-later
#include "nic/port/module.h"
#include "nic/port/port.h"

#define HALF		RNIC_MODULE_PAGE_SIZE

/* Byte numbers as CMIS gives them: the lower page is 0-127, and each other 128-255. */
#define IDENTIFIER_AT		0
#define   QSFP_DD		0x18
#define REVISION_AT		1
#define STATE_AT		3
#define   STATE_READY		0x06
#define   STATE_NO_INTERRUPT	0x01
#define FLAGS_AT		9
#define TEMPERATURE_AT		14
#define VOLTAGE_AT		16
#define FIRMWARE_AT		39
#define MEDIA_TYPE_AT		85
#define APPLICATIONS_AT		86

#define P00_VENDOR_AT		129
#define P00_PART_AT		148
#define P00_REVISION_AT		164
#define P00_SERIAL_AT		166
#define P00_DATE_AT		182
#define P00_POWER_CLASS_AT	200
#define P00_MAX_POWER_AT	201
#define P00_CONNECTOR_AT	203
#define P00_CHECKSUM_AT		222

#define P01_CHECKED_AT		130
#define P01_REACH_AT		133
#define P01_WAVELENGTH_AT	138
#define P01_TOLERANCE_AT	140
#define P01_OPTICS_AT		151
#define P01_MODULE_MONITORS_AT	159
#define P01_LANE_MONITORS_AT	160
#define P01_MEDIA_LANES_AT	176

#define P02_TEMPERATURE_AT	128
#define P02_VOLTAGE_AT		136
#define P02_TX_POWER_AT		176
#define P02_BIAS_AT		184
#define P02_RX_POWER_AT		192

#define P11_PATH_STATES_AT	128
#define   PATHS_ACTIVATED	0x44
#define P11_NO_SIGNAL_AT	147
#define P11_RX_FLAGS_AT		149
#define P11_TX_POWER_AT		154
#define P11_BIAS_AT		170
#define P11_RX_POWER_AT		186

#define LAST_AT			255

/* In the order of the thresholds, and of their flags. */
enum { HIGH_ALARM, LOW_ALARM, HIGH_WARNING, LOW_WARNING, THRESHOLDS };

#define CELSIUS_UNITS		256
#define NORMAL_CELSIUS		45
#define VOLTAGE			33000		/* of 100 uV */
#define BIAS			3500		/* of 2 uA */

static const int celsius_limits[THRESHOLDS] = { 75, -5, 70, 0 };
static const int voltage_limits[THRESHOLDS] = { 36300, 29700, 34650, 31350 };
static const int bias_limits[THRESHOLDS] = { 6000, 1000, 5000, 1500 };
static const int dbm_limits[THRESHOLDS] = { 5, MODULE_LOW_ALARM_DBM, 4, MODULE_LOW_WARNING_DBM };

void rnic_module_insert(struct nic_module *module)
{
	*module = (struct nic_module){ .present = true, .celsius = NORMAL_CELSIUS };
}

static unsigned int flags_of(int value, const int *limits)
{
	return (value > limits[HIGH_ALARM]) << HIGH_ALARM |
	       (value < limits[LOW_ALARM]) << LOW_ALARM |
	       (value > limits[HIGH_WARNING]) << HIGH_WARNING |
	       (value < limits[LOW_WARNING]) << LOW_WARNING;
}

static unsigned int all_flags(const struct nic_module *module)
{
	unsigned int flags = flags_of(module->celsius, celsius_limits);

	for (unsigned int lane = 0; lane < MODULE_LANES; lane++)
		flags |= flags_of(module->rx_dbm[lane], dbm_limits);
	return flags;
}

bool rnic_module_alarm(const struct nic_module *module)
{
	return module->present && all_flags(module) & (BIT(HIGH_ALARM) | BIT(LOW_ALARM));
}

int rnic_module_least_dbm(const struct nic_module *module, unsigned int lanes)
{
	int least = INT8_MAX;

	for (unsigned int lane = 0; lane < lanes; lane++)
		if (module->rx_dbm[lane] < least)
			least = (int)module->rx_dbm[lane];
	return least;
}

/* In 0.1 uW. */
static int power_of(int dbm)
{
	const double one_decibel = 1.2589254117941673;
	double power = 10000;

	for (int i = 0; i < dbm; i++)
		power *= one_decibel;
	for (int i = 0; i > dbm; i--)
		power /= one_decibel;
	return (int)(2 * power + 1) / 2;
}

static void put_text(uint8_t *at, size_t size, const char *text)
{
	for (size_t i = 0; i < size; i++)
		at[i] = *text ? *text++ : ' ';
}

static void put_checksum(uint8_t *map, size_t first, size_t at)
{
	for (size_t i = first; i < at; i++)
		map[at] += map[i];
}

static void fill_lower(const struct nic_module *module, uint8_t *map)
{
	/* 800GAUI-8 to 800G-SR8, then two of 400GAUI-4 to 400G-SR4, then the end. */
	static const uint8_t applications[] = {
		0x51, 0x12, 0x88, 0x01, 0x4f, 0x11, 0x44, 0x11, 0xff
	};

	map[IDENTIFIER_AT] = QSFP_DD;
	map[REVISION_AT] = 0x50;
	map[STATE_AT] = STATE_READY | (all_flags(module) ? 0 : STATE_NO_INTERRUPT);
	map[FLAGS_AT] = flags_of(module->celsius, celsius_limits);
	put_be16(map + TEMPERATURE_AT, module->celsius * CELSIUS_UNITS);
	put_be16(map + VOLTAGE_AT, VOLTAGE);
	map[FIRMWARE_AT] = 1;
	map[MEDIA_TYPE_AT] = 0x01; /* multimode fibre */
	memcpy(map + APPLICATIONS_AT, applications, sizeof(applications));
}

static void fill_identity(const struct rnic_port *port, uint8_t *map)
{
	char serial[2 * MAC_SIZE + 1] = "";

	for (size_t i = 0; i < sizeof(serial) - 1; i++)
		serial[i] = "0123456789ABCDEF"[port->mac[i / 2] >> (i % 2 ? 0 : 4) & 0xf];
	map[HALF] = QSFP_DD;
	put_text(map + P00_VENDOR_AT, 16, "roce_nic");
	put_text(map + P00_PART_AT, 16, "QDD-800G-SR8");
	put_text(map + P00_REVISION_AT, 2, "01");
	put_text(map + P00_SERIAL_AT, 16, serial);
	put_text(map + P00_DATE_AT, 18, "260101");
	map[P00_POWER_CLASS_AT] = (7 - 1) << 5;
	map[P00_MAX_POWER_AT] = 14 * 4; /* in quarters of a watt */
	map[P00_CONNECTOR_AT] = 0x28; /* MPO 1x16 */
	put_checksum(map, HALF, P00_CHECKSUM_AT);
}

static void fill_abilities(uint8_t *map)
{
	/* On OM5, OM4 and OM3 fibre, in 2 m. */
	static const uint8_t reach[] = { 50, 50, 30 };

	memcpy(map + P01_REACH_AT, reach, sizeof(reach));
	put_be16(map + P01_WAVELENGTH_AT, 850 * 20);
	put_be16(map + P01_TOLERANCE_AT, 10 * 200);
	map[P01_OPTICS_AT] = 0x10; /* received power is an average */
	map[P01_MODULE_MONITORS_AT] = 0x03; /* temperature and voltage */
	map[P01_LANE_MONITORS_AT] = 0x07; /* bias, and power both ways */
	map[P01_MEDIA_LANES_AT] = 0x01;
	map[P01_MEDIA_LANES_AT + 1] = 0x11;
	put_checksum(map, P01_CHECKED_AT, LAST_AT);
}

static void fill_thresholds(uint8_t *map)
{
	for (size_t i = 0; i < THRESHOLDS; i++) {
		put_be16(map + P02_TEMPERATURE_AT + 2 * i, celsius_limits[i] * CELSIUS_UNITS);
		put_be16(map + P02_VOLTAGE_AT + 2 * i, voltage_limits[i]);
		put_be16(map + P02_TX_POWER_AT + 2 * i, power_of(dbm_limits[i]));
		put_be16(map + P02_BIAS_AT + 2 * i, bias_limits[i]);
		put_be16(map + P02_RX_POWER_AT + 2 * i, power_of(dbm_limits[i]));
	}
	put_checksum(map, HALF, LAST_AT);
}

static void fill_lanes(const struct rnic_port *port, uint8_t *map)
{
	memset(map + P11_PATH_STATES_AT, PATHS_ACTIVATED, MODULE_LANES / 2);
	for (size_t lane = 0; lane < MODULE_LANES; lane++) {
		int dbm = port->phy.signal && !port->phy.cut ? port->phy.module.rx_dbm[lane] :
							       INT8_MIN;

		put_be16(map + P11_TX_POWER_AT + 2 * lane, power_of(0));
		put_be16(map + P11_BIAS_AT + 2 * lane, BIAS);
		put_be16(map + P11_RX_POWER_AT + 2 * lane, power_of(dbm));
		map[P11_NO_SIGNAL_AT] |= (dbm < MODULE_LEAST_DBM) << lane;
		for (unsigned int i = 0; i < THRESHOLDS; i++)
			map[P11_RX_FLAGS_AT + i] |= (flags_of(dbm, dbm_limits) >> i & 1) << lane;
	}
}

static bool fill_page(const struct rnic_port *port, uint8_t page, uint8_t *map)
{
	if (page == 0x00)
		fill_identity(port, map);
	else if (page == 0x01)
		fill_abilities(map);
	else if (page == 0x02)
		fill_thresholds(map);
	else if (page == 0x11)
		fill_lanes(port, map);
	else
		return page == 0x10; /* the lanes' controls, all at rest */
	return true;
}

enum rnic_cmd_status rnic_module_read(struct rnic_port *port, struct nic_command *cmd)
{
	const struct rnic_cmd_read_module *in = &cmd->in.read_module;
	uint8_t map[2 * HALF] = {};

	if (in->reserved || in->upper > 1)
		return RNIC_CMD_BAD_PARAM;
	if (!port->phy.module.present)
		return RNIC_CMD_BAD_STATE;
	if (!in->upper)
		fill_lower(&port->phy.module, map);
	else if (in->bank || !fill_page(port, in->page, map))
		return RNIC_CMD_NO_OBJECT;
	memcpy(cmd->out.module.bytes, map + (in->upper ? HALF : 0), HALF);
	return RNIC_CMD_OK;
}
