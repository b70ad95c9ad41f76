/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the control socket can be asked. */
#ifndef VFIO_USER_REQUESTS_H
#define VFIO_USER_REQUESTS_H

#include "live/control.h"

/* Its context is the server. */
control_answer_fn request_answer;

#endif /* VFIO_USER_REQUESTS_H */
