// SPDX-License-Identifier: GPL-2.0-or-later
#include <endian.h>
#include <err.h>
#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/socket.h>

#include <roce_nic/regs.h>

#include "client.h"
#include "util/base.h"

/* More than a socket holds, so that a batch has all that was posted before it began */
#define MESSAGE_BATCH		512
/* What the protocol lets a client assume */
#define MAX_DMA_MAPPINGS	65535

static struct client *client_of(vfu_ctx_t *context)
{
	return vfu_get_private(context);
}

/* Accesses that a CPU can make reach the model as they are, for it to judge. */
static ssize_t access_model(struct client *client, int bar, char *buf, size_t size, loff_t offset,
			    bool is_write)
{
	struct rnic_function *function = rnic_card_function(client->host->card);
	uint64_t value = 0;

	if (size > sizeof(value) || size & (size - 1)) {
		errno = EINVAL;
		return -1;
	}
	if (is_write) {
		memcpy(&value, buf, size);
		if (bar == RNIC_BAR_DOORBELLS)
			rnic_doorbell_write(function, offset, le64toh(value), size);
		else
			rnic_reg_write(function, offset, le64toh(value), size);
		client->written = true;
		return size;
	}

	/* A read passes no write, and its answer passes no interrupt message. */
	if (client->written)
		client->more |= host_run(client->host);
	client->written = false;
	value = htole64(bar == RNIC_BAR_DOORBELLS ? rnic_doorbell_read(function, offset, size) :
						    rnic_reg_read(function, offset, size));
	memcpy(buf, &value, size);
	client_interrupt(client);
	return size;
}

static ssize_t access_regs(vfu_ctx_t *context, char *buf, size_t size, loff_t offset, bool is_write)
{
	return access_model(client_of(context), RNIC_BAR_REGS, buf, size, offset, is_write);
}

static ssize_t access_doorbells(vfu_ctx_t *context, char *buf, size_t size, loff_t offset,
				bool is_write)
{
	return access_model(client_of(context), RNIC_BAR_DOORBELLS, buf, size, offset, is_write);
}

/* The client keeps the table of vectors, and asks only for the pending bits. */
static ssize_t access_msix(vfu_ctx_t *context, char *buf, size_t size, loff_t offset, bool is_write)
{
	uint32_t pending = client_of(context)->pending;

	for (size_t i = 0; i < size && !is_write; i++) {
		size_t byte = offset + i - MSIX_PBA_OFFSET;

		buf[i] = byte < sizeof(pending) ? pending >> 8 * byte : 0;
	}
	return size;
}

static int reset(vfu_ctx_t *context, vfu_reset_type_t type __attribute__((unused)))
{
	struct client *client = client_of(context);

	host_reset(client->host);
	client->pending = 0;
	return 0;
}

static ssize_t access_config(vfu_ctx_t *context, char *buf, size_t size, loff_t offset,
			     bool is_write)
{
	struct config_space *config = &client_of(context)->host->config;

	if (!is_write)
		memcpy(buf, config->bytes + offset, size);
	else if (config_write(config, offset, (uint8_t *)buf, size))
		reset(context, VFU_RESET_PCI_FLR);
	return size;
}

static void map(vfu_ctx_t *context, vfu_dma_info_t *info)
{
	dma_add(&client_of(context)->host->dma, info);
}

static void unmap(vfu_ctx_t *context, vfu_dma_info_t *info)
{
	dma_remove(&client_of(context)->host->dma, info);
}

static void complain(vfu_ctx_t *context, int level __attribute__((unused)), const char *text)
{
	if (!client_of(context)->quiet)
		warnx("%s", text);
}

static bool add_bar(vfu_ctx_t *context, int bar, size_t size, vfu_region_access_cb_t *access)
{
	return !vfu_setup_region(context, VFU_PCI_DEV_BAR0_REGION_IDX + bar, size, access,
				 VFU_REGION_FLAG_RW | VFU_REGION_FLAG_MEM, NULL, 0, -1, 0);
}

void client_listen(struct client *client, struct host *host, const char *path)
{
	vfu_ctx_t *context = vfu_create_ctx(VFU_TRANS_SOCK, path, LIBVFIO_USER_FLAG_ATTACH_NB,
					    client, VFU_DEV_TYPE_PCI);

	if (!context)
		err(EXIT_FAILURE, "%s", path);
	*client = (struct client){
		.context = context, .host = host, .listen_fd = vfu_get_poll_fd(context), .fd = -1,
	};

	/* With any BAR mapped into the guest, QEMU would wait for an answer to each doorbell. */
	if (vfu_setup_log(context, complain, LOG_ERR) ||
	    vfu_pci_init(context, VFU_PCI_TYPE_EXPRESS, PCI_HEADER_TYPE_NORMAL, 0) ||
	    vfu_setup_region(context, VFU_PCI_DEV_CFG_REGION_IDX, sizeof(host->config.bytes),
			     access_config, VFU_REGION_FLAG_RW | VFU_REGION_FLAG_ALWAYS_CB, NULL, 0,
			     -1, 0) ||
	    !add_bar(context, RNIC_BAR_REGS, RNIC_REGS_SIZE, access_regs) ||
	    !add_bar(context, RNIC_BAR_DOORBELLS, NIC_DOORBELL_BAR_SIZE, access_doorbells) ||
	    !add_bar(context, RNIC_BAR_MSIX, MSIX_BAR_SIZE, access_msix) ||
	    vfu_setup_device_nr_irqs(context, VFU_DEV_MSIX_IRQ, NIC_VECTORS) ||
	    vfu_setup_device_dma(context, MAX_DMA_MAPPINGS, map, unmap) ||
	    vfu_setup_device_reset_cb(context, reset) || vfu_realize_ctx(context))
		err(EXIT_FAILURE, "cannot describe the card to libvfio-user");
}

int client_accept(struct client *client)
{
	struct pollfd listener = { .fd = client->listen_fd, .events = POLLIN };
	int fd;

	do
		poll(&listener, 1, -1);
	while (vfu_attach_ctx(client->context));
	/* Another thread may have the library close its own while the caller waits on this. */
	fd = dup(vfu_get_poll_fd(client->context));
	if (fd < 0)
		err(EXIT_FAILURE, "cannot accept a client");
	return fd;
}

void client_attach(struct client *client, int fd)
{
	client->fd = fd;
	host_plug(client->host);
}

/* The library lets go of a client only at the end of its messages, so this ends them. */
static void drop(struct client *client)
{
	shutdown(client->fd, SHUT_RDWR);
}

bool client_serve(struct client *client)
{
	unsigned int count = 0;

	client->written = false;
	client->more = false;
	for (; client->fd >= 0 && count < MESSAGE_BATCH; count++) {
		int handled = vfu_run_ctx(client->context);

		if (!handled)
			break;
		if (handled > 0)
			continue;
		drop(client);
		if (vfu_get_poll_fd(client->context) == client->listen_fd) {
			client->fd = -1;
			host_unplug(client->host);
		}
	}
	/* One of the messages may have brought their eventfds. */
	if (count)
		client->host->raised |= client->pending;
	return client->more || count == MESSAGE_BATCH;
}

void client_interrupt(struct client *client)
{
	struct host *host = client->host;

	for (; host->raised; host->raised &= host->raised - 1) {
		unsigned int vector = __builtin_ctz(host->raised);

		client->pending &= ~BIT(vector);
		client->quiet = true;
		if (vfu_irq_trigger(client->context, vector)) {
			if (errno == ENOENT)
				client->pending |= BIT(vector);
			else
				drop(client);
		}
		client->quiet = false;
	}
}
