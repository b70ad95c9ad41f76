/*
 * RoCE NIC: a port that is a QEMU netdev, or leads nowhere
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "qemu/main-loop.h"

#include "host.h"
#include "port-netdev.h"

typedef struct NetdevPort {
    NICState *nic;
    QEMUBH *bh;
    /* The peer has queued our last frame, and must send it before the next. */
    bool tx_blocked;
    /* We have refused a frame, which the net layer holds until we flush. */
    bool rx_blocked;
    uint8_t frame[NIC_MAX_FRAME];
} NetdevPort;

static void netdev_defer(RoceNicState *s)
{
    NetdevPort *port = s->port;

    qemu_bh_schedule(port->bh);
}

static void netdev_deferred(void *opaque)
{
    RoceNicState *s = opaque;
    NetdevPort *port = s->port;
    NetClientState *nc = qemu_get_queue(port->nic);

    roce_nic_set_link(s, !nc->link_down);
    if (port->rx_blocked && roce_nic_can_receive(s)) {
        port->rx_blocked = false;
        qemu_flush_queued_packets(nc);
    }
    roce_nic_run(s);
}

static uint8_t *netdev_frame_buffer(RoceNicState *s)
{
    NetdevPort *port = s->port;

    return port->tx_blocked ? NULL : port->frame;
}

static void netdev_frame_sent(NetClientState *nc, ssize_t len)
{
    RoceNicState *s = qemu_get_nic_opaque(nc);
    NetdevPort *port = s->port;

    port->tx_blocked = false;
    netdev_defer(s);
}

static void netdev_send_frame(RoceNicState *s, size_t len)
{
    NetdevPort *port = s->port;

    port->tx_blocked = !qemu_send_packet_async(qemu_get_queue(port->nic),
                                               port->frame, len,
                                               netdev_frame_sent);
}

static ssize_t netdev_receive(NetClientState *nc, const uint8_t *buf,
                              size_t size)
{
    RoceNicState *s = qemu_get_nic_opaque(nc);
    NetdevPort *port = s->port;

    if (!roce_nic_can_receive(s)) {
        port->rx_blocked = true;
        netdev_defer(s);
        return 0;
    }

    roce_nic_set_link(s, !nc->link_down);
    roce_nic_receive(s, buf, size);
    /* The model runs once for all the frames that the backend has read. */
    netdev_defer(s);
    /* Zero would mean that the frame was refused. */
    return MAX(size, 1);
}

static void netdev_link_status_changed(NetClientState *nc)
{
    RoceNicState *s = qemu_get_nic_opaque(nc);
    NetdevPort *port = s->port;

    /* A peer that is being deleted never sends the frame that it queued. */
    if (port->nic->peer_deleted) {
        qemu_purge_queued_packets(nc);
    }
    netdev_defer(s);
}

static void netdev_exit(RoceNicState *s)
{
    NetdevPort *port = s->port;

    /* A queued frame would otherwise call back into a device that is gone. */
    qemu_purge_queued_packets(qemu_get_queue(port->nic));
    qemu_del_nic(port->nic);
    qemu_bh_delete(port->bh);
    g_free(port);
}

static const RoceNicPortOps netdev_port_ops = {
    .frame_buffer = netdev_frame_buffer,
    .send_frame = netdev_send_frame,
    .defer = netdev_defer,
    .exit = netdev_exit,
};

static NetClientInfo netdev_client_info = {
    .type = NET_CLIENT_DRIVER_NIC,
    .size = sizeof(NICState),
    .receive = netdev_receive,
    .link_status_changed = netdev_link_status_changed,
};

void roce_nic_netdev_init(RoceNicState *s)
{
    NetdevPort *port = g_new0(NetdevPort, 1);

    s->port = port;
    s->port_ops = &netdev_port_ops;
    port->bh = qemu_bh_new_guarded(netdev_deferred, s, roce_nic_guard(s));
    port->nic = qemu_new_nic(&netdev_client_info, &s->conf, TYPE_ROCE_NIC,
                             DEVICE(s)->id, roce_nic_guard(s), s);
    qemu_format_nic_info_str(qemu_get_queue(port->nic), s->conf.macaddr.a);
}
