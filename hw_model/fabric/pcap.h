/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The records of pcap and pcapng files, in the host's byte order. Each function returns its size. */
#ifndef HW_MODEL_FABRIC_PCAP_H
#define HW_MODEL_FABRIC_PCAP_H

#include <time.h>

#include "fabric/capture.h"

/* No record has more bytes than this, apart from its frame. */
#define PCAP_MAX_OVERHEAD	64

size_t pcap_put_header(uint8_t *out, bool pcapng);
/* In pcapng, these follow the header, in the order of their numbers. */
size_t pcap_put_interface(uint8_t *out, uint8_t node, uint8_t interface);
/* With a @point it is for pcapng. */
size_t pcap_put_frame(uint8_t *out, const struct capture_point *point, const struct timespec *time,
		      const uint8_t *frame, size_t len);

#endif /* HW_MODEL_FABRIC_PCAP_H */
