/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef ROCE_GUEST_OOM_H
#define ROCE_GUEST_OOM_H

void oom_probe_start(void);

#endif /* ROCE_GUEST_OOM_H */
