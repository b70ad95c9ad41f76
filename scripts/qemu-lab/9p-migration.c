/*
 * Lets a guest migrate with a 9p folder mounted. Only the lab's QEMU has this.
 *
 *   -device virtio-9p-pci,id=ID,... -device 9p-migration,share=ID
 *
 * The server knows each of the guest's handles by a path, so the destination
 * can open the same files again. The BQL guards all of this.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "block/aio.h"
#include "hw/qdev-properties.h"
#include "migration/qemu-file-types.h"
#include "migration/vmstate.h"
#include "qapi/error.h"
#include "qemu/error-report.h"
#include "qemu/main-loop.h"
#include "qemu/module.h"
#include "system/runstate.h"

#include "virtio-9p.h"

#define TYPE_V9FS_MIGRATION "9p-migration"
OBJECT_DECLARE_SIMPLE_TYPE(V9fsMigration, V9FS_MIGRATION)

#define MAX_RECORDS     (1 << 20)
#define MAX_XATTR_SIZE  65536
#define ONLY_AT_FIRST   (O_CREAT | O_EXCL | O_TRUNC)

struct V9fsMigration {
    DeviceState parent_obj;

    Object *share;
    V9fsState *server;
};

static bool has_handle(const V9fsFidState *f)
{
    return (f->fid_type == P9_FID_FILE && f->fs.fd != -1) ||
           (f->fid_type == P9_FID_DIR && f->fs.dir.stream);
}

static bool opens_again(V9fsState *s, V9fsFidState *f)
{
    V9fsFidOpenState again;
    struct stat had, found;
    bool same;

    if (s->ops->open(&s->ctx, &f->path, f->open_flags & ~ONLY_AT_FIRST,
                     &again) < 0) {
        return false;
    }
    same = !fstat(f->fs.fd, &had) && !fstat(again.fd, &found) &&
           had.st_dev == found.st_dev && had.st_ino == found.st_ino;
    s->ops->close(&s->ctx, &again);
    return same;
}

/* Returns the path of an open file that a destination would not find. */
static const char *obstacle(V9fsState *s)
{
    GHashTableIter iter;
    V9fsFidState *f;

    g_hash_table_iter_init(&iter, s->fids);
    while (g_hash_table_iter_next(&iter, NULL, (gpointer *)&f)) {
        if (f->fid_type == P9_FID_FILE && has_handle(f) && !opens_again(s, f)) {
            return f->path.data;
        }
    }
    return NULL;
}

static void put_bytes(QEMUFile *file, const void *bytes, uint32_t size)
{
    qemu_put_be32(file, size);
    qemu_put_buffer(file, bytes, size);
}

/* The result ends in a further NUL. It is NULL if there are over @limit. */
static char *get_bytes(QEMUFile *file, uint32_t limit, uint64_t *size)
{
    char *bytes;

    *size = qemu_get_be32(file);
    if (*size > limit) {
        return NULL;
    }
    bytes = g_malloc0(*size + 1);
    qemu_get_buffer(file, (uint8_t *)bytes, *size);
    return bytes;
}

static void put_fid(gpointer key, gpointer value, gpointer file)
{
    V9fsFidState *f = value;
    V9fsXattr *xattr = &f->fs.xattr;

    qemu_put_be32(file, f->fid);
    qemu_put_be32(file, f->fid_type);
    qemu_put_be32(file, f->flags);
    qemu_put_be32(file, f->open_flags);
    qemu_put_be32(file, f->uid);
    put_bytes(file, f->path.data, strlen(f->path.data));
    if (f->fid_type == P9_FID_XATTR) {
        qemu_put_byte(file, xattr->xattrwalk_fid);
        qemu_put_be32(file, xattr->flags);
        qemu_put_be32(file, xattr->copied_len);
        put_bytes(file, xattr->value, xattr->len);
        put_bytes(file, xattr->name.data,
                  xattr->xattrwalk_fid ? 0 : xattr->name.size);
    }
}

/* As the local backend writes them: "." and then "/NAME" for each level. */
static bool path_is_inside(const char *path)
{
    g_auto(GStrv) names = g_strsplit(path, "/", -1);

    return !g_strcmp0(names[0], ".") &&
           !g_strv_contains((const char **)names, "") &&
           !g_strv_contains((const char **)names, "..");
}

static bool get_xattr(QEMUFile *file, V9fsState *s, V9fsXattr *xattr)
{
    uint64_t size;
    char *name;

    xattr->xattrwalk_fid = qemu_get_byte(file);
    xattr->flags = qemu_get_be32(file);
    xattr->copied_len = qemu_get_be32(file);
    xattr->value = get_bytes(file, MAX_XATTR_SIZE, &xattr->len);
    name = get_bytes(file, NAME_MAX, &size);
    v9fs_string_init(&xattr->name);
    s->ctx.xattr_fid_count++;
    if (!name) {
        return false;
    }
    if (!xattr->xattrwalk_fid) {
        v9fs_string_sprintf(&xattr->name, "%s", name);
    }
    g_free(name);
    return xattr->value;
}

static bool get_fid(QEMUFile *file, V9fsState *s)
{
    V9fsFidState *f = g_new0(V9fsFidState, 1);
    uint64_t size;
    char *path;

    f->fid = qemu_get_be32(file);
    f->fid_type = qemu_get_be32(file);
    f->flags = qemu_get_be32(file);
    f->open_flags = qemu_get_be32(file) & ~ONLY_AT_FIRST;
    f->uid = qemu_get_be32(file);
    path = get_bytes(file, UINT16_MAX, &size);
    if (!path || !path_is_inside(path) || f->fid_type < P9_FID_NONE ||
        f->fid_type > P9_FID_XATTR ||
        g_hash_table_contains(s->fids, GINT_TO_POINTER(f->fid))) {
        g_free(path);
        g_free(f);
        return false;
    }
    v9fs_path_sprintf(&f->path, "%s", path);
    g_free(path);
    v9fs_readdir_init(s->proto_version, &f->fs.dir);
    v9fs_readdir_init(s->proto_version, &f->fs_reclaim.dir);
    g_hash_table_insert(s->fids, GINT_TO_POINTER(f->fid), f);

    /* If a file has gone since, the guest gets an error when it uses it. */
    switch (f->fid_type) {
    case P9_FID_FILE:
        f->fs.fd = -1;
        s->ops->open(&s->ctx, &f->path, f->open_flags, &f->fs);
        break;
    case P9_FID_DIR:
        s->ops->opendir(&s->ctx, &f->path, &f->fs);
        break;
    case P9_FID_XATTR:
        return get_xattr(file, s, &f->fs.xattr);
    }
    total_open_fd += has_handle(f);
    return true;
}

/* These two tables make the inode numbers that the guest has seen. */
static void put_device(void *entry, uint32_t hash, void *file)
{
    QpdEntry *device = entry;

    qemu_put_byte(file, true);
    qemu_put_be32(file, hash);
    qemu_put_be64(file, device->dev);
    qemu_put_byte(file, device->prefix_bits);
}

static bool get_device(QEMUFile *file, V9fsState *s)
{
    uint32_t hash = qemu_get_be32(file);
    QpdEntry *device = g_new0(QpdEntry, 1);

    device->dev = qemu_get_be64(file);
    device->prefix_bits = qemu_get_byte(file);
    s->qp_ndevices++;
    return qht_insert(&s->qpd_table, device, hash, NULL) &&
           device->prefix_bits > 0 && device->prefix_bits < 64;
}

static void put_suffix(void *entry, uint32_t hash, void *file)
{
    QppEntry *suffix = entry;

    qemu_put_byte(file, true);
    qemu_put_be32(file, hash);
    qemu_put_be64(file, suffix->dev);
    qemu_put_be16(file, suffix->ino_prefix);
    qemu_put_be32(file, suffix->qp_affix_index);
    qemu_put_be64(file, suffix->qp_affix.value);
    qemu_put_byte(file, suffix->qp_affix.bits);
}

static bool get_suffix(QEMUFile *file, V9fsState *s)
{
    uint32_t hash = qemu_get_be32(file);
    QppEntry *suffix = g_new0(QppEntry, 1);

    suffix->dev = qemu_get_be64(file);
    suffix->ino_prefix = qemu_get_be16(file);
    suffix->qp_affix_index = qemu_get_be32(file);
    suffix->qp_affix.type = AffixType_Suffix;
    suffix->qp_affix.value = qemu_get_be64(file);
    suffix->qp_affix.bits = qemu_get_byte(file);
    return qht_insert(&s->qpp_table, suffix, hash, NULL) &&
           suffix->qp_affix.bits < 64;
}

static int put_server(QEMUFile *file, void *opaque, size_t size,
                      const VMStateField *field, JSONWriter *description)
{
    V9fsState *s = V9FS_MIGRATION(opaque)->server;

    if (obstacle(s)) {
        return -EBUSY;
    }
    qemu_put_byte(file, s->proto_version);
    qemu_put_be32(file, s->msize);
    qemu_put_be16(file, s->qp_affix_next);
    qht_iter(&s->qpd_table, put_device, file);
    qemu_put_byte(file, false);
    qht_iter(&s->qpp_table, put_suffix, file);
    qemu_put_byte(file, false);
    qemu_put_be32(file, g_hash_table_size(s->fids));
    g_hash_table_foreach(s->fids, put_fid, file);
    return 0;
}

static int get_server(QEMUFile *file, void *opaque, size_t size,
                      const VMStateField *field)
{
    V9fsState *s = V9FS_MIGRATION(opaque)->server;
    V9fsPath root = { .data = (char *)".", .size = sizeof(".") };
    bool good = !s->ops->lstat(&s->ctx, &root, &s->root_st);
    uint32_t fids;

    s->proto_version = qemu_get_byte(file);
    s->msize = qemu_get_be32(file);
    s->qp_affix_next = qemu_get_be16(file);
    while (good && qemu_get_byte(file)) {
        good = get_device(file, s);
    }
    while (good && qemu_get_byte(file)) {
        good = get_suffix(file, s);
    }
    fids = qemu_get_be32(file);
    good = good && fids <= MAX_RECORDS && (!fids || s->msize >= P9_MIN_MSIZE);
    while (good && fids--) {
        good = get_fid(file, s);
    }
    if (!good) {
        error_report("the state of the shared folder '%s' is damaged", s->tag);
    }
    return good ? 0 : -EINVAL;
}

static const VMStateInfo server_info = {
    .name = "9p-server",
    .get = get_server,
    .put = put_server,
};

static const VMStateDescription migration_vmstate = {
    .name = TYPE_V9FS_MIGRATION,
    .version_id = 1,
    .minimum_version_id = 1,
    .fields = (const VMStateField[]) {
        { .name = "server", .info = &server_info, .flags = VMS_SINGLE },
        VMSTATE_END_OF_LIST()
    },
};

/* This runs after the virtio device has taken its last request. */
static void vm_state_changed(void *opaque, bool running, RunState state)
{
    V9fsState *s = opaque;

    while (!running && !QLIST_EMPTY(&s->active_list)) {
        aio_poll(qemu_get_aio_context(), true);
    }
}

static char *get_obstacle(Object *obj, Error **errp)
{
    V9fsState *s = V9FS_MIGRATION(obj)->server;

    return g_utf8_make_valid((s ? obstacle(s) : NULL) ?: "", -1);
}

static void migration_realize(DeviceState *dev, Error **errp)
{
    V9fsMigration *m = V9FS_MIGRATION(dev);
    Object *backend = m->share ?
        object_resolve_path_component(m->share, "virtio-backend") : NULL;

    if (!object_dynamic_cast(backend, TYPE_VIRTIO_9P)) {
        error_setg(errp, "'share' must name a virtio-9p-pci device");
        return;
    }
    m->server = &VIRTIO_9P(backend)->state;

    /* The server registers no blocker at a mount if it thinks it has one. */
    error_setg(&m->server->migration_blocker, "not registered");
    m->server->root_fid = P9_NOFID;
    qemu_add_vm_change_state_handler(vm_state_changed, m->server);
}

static const Property migration_properties[] = {
    DEFINE_PROP_LINK("share", V9fsMigration, share, TYPE_DEVICE, Object *),
};

static void migration_class_init(ObjectClass *klass, void *data)
{
    DeviceClass *dc = DEVICE_CLASS(klass);

    dc->desc = "Migrates the open files of a virtio-9p device";
    dc->realize = migration_realize;
    dc->vmsd = &migration_vmstate;
    dc->hotpluggable = false;
    device_class_set_props(dc, migration_properties);
    object_class_property_add_str(klass, "obstacle", get_obstacle, NULL);
}

static const TypeInfo migration_types[] = {
    {
        .name = TYPE_V9FS_MIGRATION,
        .parent = TYPE_DEVICE,
        .instance_size = sizeof(V9fsMigration),
        .class_init = migration_class_init,
    },
};

DEFINE_TYPES(migration_types)
