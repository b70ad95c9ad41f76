// SPDX-License-Identifier: GPL-2.0-only
/* The IEEE 802.1Qaz operations of dcbnl. DCBX itself is left to an agent on the host. */

#include <net/dcbnl.h>
#include <rdma/ib_verbs.h>

#include "eth.h"

/* An APP entry, as an index. */
#define RNIC_APP_SELECTOR	GENMASK(31, 24)
#define RNIC_APP_PRIORITY	GENMASK(23, 16)
#define RNIC_APP_PROTOCOL	GENMASK(15, 0)

#define RNIC_DCBX_MODE	(DCB_CAP_DCBX_HOST | DCB_CAP_DCBX_VER_IEEE)

static int rnic_getets(struct net_device *netdev, struct ieee_ets *ets)
{
	*ets = rnic_netdev_dcb(netdev)->ets;
	ets->ets_cap = RNIC_CLASSES;
	ets->cbs = 0;
	return 0;
}

/* The willing bit and the recommendation are kept only for the agent to read. */
static int rnic_setets(struct net_device *netdev, struct ieee_ets *ets)
{
	struct rnic_dcb_config draft = *rnic_netdev_dcb(netdev);

	draft.ets = *ets;
	return rnic_eth_apply(netdev, &draft);
}

static int rnic_getmaxrate(struct net_device *netdev, struct ieee_maxrate *maxrate)
{
	*maxrate = rnic_netdev_dcb(netdev)->maxrate;
	return 0;
}

static int rnic_setmaxrate(struct net_device *netdev, struct ieee_maxrate *maxrate)
{
	struct rnic_dcb_config draft = *rnic_netdev_dcb(netdev);

	draft.maxrate = *maxrate;
	return rnic_eth_apply(netdev, &draft);
}

static int rnic_getpfc(struct net_device *netdev, struct ieee_pfc *pfc)
{
	const struct rnic_dcb_config *config = rnic_netdev_dcb(netdev);
	struct rnic_eth *eth = netdev_priv(netdev);

	pfc->pfc_cap = RNIC_CLASSES;
	pfc->pfc_en = config->pfc;
	pfc->delay = config->pfc_delay;
	for (u32 prio = 0; prio < RNIC_PRIORITIES; prio++) {
		pfc->requests[prio] =
			rnic_read_counter(eth->dev, RNIC_CNT_PRIORITY(prio, RNIC_PRIO_TX_PAUSE));
		pfc->indications[prio] =
			rnic_read_counter(eth->dev, RNIC_CNT_PRIORITY(prio, RNIC_PRIO_RX_PAUSE));
	}
	return 0;
}

/* MACsec bypass is a capability. lldpad passes the peer's on, so it is not refused. */
static int rnic_setpfc(struct net_device *netdev, struct ieee_pfc *pfc)
{
	struct rnic_dcb_config draft = *rnic_netdev_dcb(netdev);

	draft.pfc = pfc->pfc_en;
	draft.pfc_delay = pfc->delay;
	return rnic_eth_apply(netdev, &draft);
}

static int rnic_getbuffer(struct net_device *netdev, struct dcbnl_buffer *buffer)
{
	*buffer = rnic_netdev_dcb(netdev)->buffer;
	buffer->total_size = rnic_netdev_dev(netdev)->dcb.memory;
	return 0;
}

static int rnic_setbuffer(struct net_device *netdev, struct dcbnl_buffer *buffer)
{
	struct rnic_dcb_config draft = *rnic_netdev_dcb(netdev);

	draft.buffer = *buffer;
	return rnic_eth_apply(netdev, &draft);
}

static u8 rnic_app_priority(struct net_device *netdev, u8 selector, u16 protocol, u8 otherwise)
{
	struct dcb_app app = { .selector = selector, .protocol = protocol };
	u8 priorities = dcb_ieee_getapp_mask(netdev, &app);

	return priorities ? __fls(priorities) : otherwise;
}

/* Makes the classifier follow the APP table. Its other entries are for programs to read. */
static int rnic_app_sync(struct net_device *netdev)
{
	struct rnic_dcb_config draft = *rnic_netdev_dcb(netdev);
	struct rnic_classifier *rules = &draft.classifier;

	for (u32 dscp = 0; dscp < RNIC_DSCP_VALUES; dscp++)
		rules->by_dscp[dscp] = rnic_app_priority(netdev, IEEE_8021QAZ_APP_SEL_DSCP, dscp,
							 RNIC_NO_PRIORITY);
	for (u32 pcp = 0; pcp < RNIC_PCP_VALUES; pcp++)
		rules->by_pcp[pcp] = rnic_app_priority(netdev, DCB_APP_SEL_PCP, pcp,
						       pcp % RNIC_PRIORITIES);

	rules->roce_v1 = rnic_app_priority(netdev, IEEE_8021QAZ_APP_SEL_ETHERTYPE, ETH_P_IBOE,
					   RNIC_NO_PRIORITY);
	rules->roce_v2 = rnic_app_priority(netdev, IEEE_8021QAZ_APP_SEL_ANY, ROCE_V2_UDP_DPORT,
					   RNIC_NO_PRIORITY);
	rules->roce_v2 = rnic_app_priority(netdev, IEEE_8021QAZ_APP_SEL_DGRAM, ROCE_V2_UDP_DPORT,
					   rules->roce_v2);
	rules->fallback = rnic_app_priority(netdev, IEEE_8021QAZ_APP_SEL_ETHERTYPE, 0, 0);

	if (!memcmp(rules, &rnic_netdev_dcb(netdev)->classifier, sizeof(*rules)))
		return 0;
	return rnic_eth_apply(netdev, &draft);
}

static unsigned long rnic_app_key(const struct dcb_app *app)
{
	return FIELD_PREP(RNIC_APP_SELECTOR, app->selector) |
	       FIELD_PREP(RNIC_APP_PRIORITY, app->priority) |
	       FIELD_PREP(RNIC_APP_PROTOCOL, app->protocol);
}

static int rnic_app_add(struct net_device *netdev, struct dcb_app *app)
{
	struct rnic_eth *eth = netdev_priv(netdev);
	int err;

	err = dcb_ieee_setapp(netdev, app);
	if (err)
		return err;

	err = xa_err(xa_store(&eth->apps, rnic_app_key(app), xa_mk_value(0), GFP_KERNEL));
	if (err)
		dcb_ieee_delapp(netdev, app);
	return err;
}

static int rnic_app_del(struct net_device *netdev, struct dcb_app *app)
{
	struct rnic_eth *eth = netdev_priv(netdev);

	xa_erase(&eth->apps, rnic_app_key(app));
	return dcb_ieee_delapp(netdev, app);
}

static int rnic_setapp(struct net_device *netdev, struct dcb_app *app)
{
	int err;

	if (app->priority >= RNIC_PRIORITIES ||
	    (app->selector == IEEE_8021QAZ_APP_SEL_DSCP && app->protocol >= RNIC_DSCP_VALUES) ||
	    (app->selector == DCB_APP_SEL_PCP && app->protocol >= RNIC_PCP_VALUES)) {
		netdev_err(netdev, "setting refused: a priority, DSCP or PCP is out of range\n");
		return -EINVAL;
	}

	err = rnic_app_add(netdev, app);
	if (err)
		return err;

	err = rnic_app_sync(netdev);
	if (err)
		rnic_app_del(netdev, app);
	return err;
}

static int rnic_delapp(struct net_device *netdev, struct dcb_app *app)
{
	int err;

	err = rnic_app_del(netdev, app);
	if (err)
		return err;

	err = rnic_app_sync(netdev);
	if (err)
		rnic_app_add(netdev, app);
	return err;
}

#ifndef COMPAT_NO_APPTRUST
static int rnic_getapptrust(struct net_device *netdev, u8 *selectors, int *count)
{
	u8 trust = rnic_netdev_dcb(netdev)->classifier.trust;

	*count = 0;
	if (trust & RNIC_TRUST_DSCP)
		selectors[(*count)++] = IEEE_8021QAZ_APP_SEL_DSCP;
	if (trust & RNIC_TRUST_PCP)
		selectors[(*count)++] = DCB_APP_SEL_PCP;
	if (trust & RNIC_TRUST_PCP_FIRST)
		swap(selectors[0], selectors[1]);
	return 0;
}

/* dcbnl has checked that no selector comes twice. */
static int rnic_setapptrust(struct net_device *netdev, u8 *selectors, int count)
{
	struct rnic_dcb_config draft = *rnic_netdev_dcb(netdev);
	u8 trust = 0;

	for (int i = 0; i < count; i++) {
		switch (selectors[i]) {
		case IEEE_8021QAZ_APP_SEL_DSCP:
			if (trust & RNIC_TRUST_PCP)
				trust |= RNIC_TRUST_PCP_FIRST;
			trust |= RNIC_TRUST_DSCP;
			break;
		case DCB_APP_SEL_PCP:
			trust |= RNIC_TRUST_PCP;
			break;
		default:
			netdev_err(netdev, "setting refused: only DSCP and PCP can be trusted\n");
			return -EOPNOTSUPP;
		}
	}

	draft.classifier.trust = trust;
	return rnic_eth_apply(netdev, &draft);
}
#endif

#ifndef COMPAT_NO_REWRITE
/* Without this, dcbnl would store and show an entry that does nothing. */
static int rnic_setrewr(struct net_device *netdev, struct dcb_app *app)
{
	netdev_err(netdev, "setting refused: the device cannot rewrite DSCP or PCP\n");
	return -EOPNOTSUPP;
}
#endif

static u8 rnic_getdcbx(struct net_device *netdev)
{
	return RNIC_DCBX_MODE;
}

static u8 rnic_setdcbx(struct net_device *netdev, u8 mode)
{
	if (mode == RNIC_DCBX_MODE)
		return 0;

	netdev_err(netdev, "setting refused: DCBX must be IEEE, and run by the host\n");
	return 1;
}

static const struct dcbnl_rtnl_ops rnic_dcbnl_ops = {
	.ieee_getets		= rnic_getets,
	.ieee_setets		= rnic_setets,
	.ieee_getmaxrate	= rnic_getmaxrate,
	.ieee_setmaxrate	= rnic_setmaxrate,
	.ieee_getpfc		= rnic_getpfc,
	.ieee_setpfc		= rnic_setpfc,
	.ieee_setapp		= rnic_setapp,
	.ieee_delapp		= rnic_delapp,
	.getdcbx		= rnic_getdcbx,
	.setdcbx		= rnic_setdcbx,
	.dcbnl_getbuffer	= rnic_getbuffer,
	.dcbnl_setbuffer	= rnic_setbuffer,
#ifndef COMPAT_NO_APPTRUST
	.dcbnl_getapptrust	= rnic_getapptrust,
	.dcbnl_setapptrust	= rnic_setapptrust,
#endif
#ifndef COMPAT_NO_REWRITE
	.dcbnl_setrewr		= rnic_setrewr,
#endif
};

void rnic_dcbnl_setup(struct net_device *netdev)
{
	netdev->dcbnl_ops = &rnic_dcbnl_ops;
}

/* When a netdev moves to another namespace, dcbnl empties its APP table. It is filled again. */
static int rnic_dcbnl_event(struct notifier_block *nb, unsigned long event, void *info)
{
	struct rnic_eth *eth = container_of(nb, struct rnic_eth, netdev_events);
	unsigned long key;
	void *entry;

	if (event != NETDEV_REGISTER || netdev_notifier_info_to_dev(info) != eth->netdev ||
	    eth->dev->is_vf)
		return NOTIFY_DONE;

	xa_for_each(&eth->apps, key, entry) {
		struct dcb_app app = {
			.selector = FIELD_GET(RNIC_APP_SELECTOR, key),
			.priority = FIELD_GET(RNIC_APP_PRIORITY, key),
			.protocol = FIELD_GET(RNIC_APP_PROTOCOL, key),
		};

		if (dcb_ieee_setapp(eth->netdev, &app) == -ENOMEM)
			netdev_warn(eth->netdev, "an APP entry was lost for want of memory\n");
	}
	rnic_app_sync(eth->netdev);
	return NOTIFY_OK;
}

int rnic_dcbnl_start(struct rnic_eth *eth)
{
	eth->netdev_events.notifier_call = rnic_dcbnl_event;
	return register_netdevice_notifier_dev_net(eth->netdev, &eth->netdev_events,
						   &eth->netdev_events_net);
}

void rnic_dcbnl_stop(struct rnic_eth *eth)
{
	unregister_netdevice_notifier_dev_net(eth->netdev, &eth->netdev_events,
					      &eth->netdev_events_net);
}
