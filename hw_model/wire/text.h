/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Addresses and opcodes as people read them. */
#ifndef HW_MODEL_TEXT_H
#define HW_MODEL_TEXT_H

#include "wire/packet.h"

/* Returned by value, so that several can be arguments of one call. */
struct wire_text {
	char s[48];
};

struct wire_text rnic_mac_text(const uint8_t mac[MAC_SIZE]);
struct wire_text rnic_gid_text(const uint8_t gid[ROCE_GID_SIZE]);
/* Such as "write-first", whatever the service; or the number, if it is not known. */
struct wire_text rnic_opcode_text(uint8_t opcode);

#endif /* HW_MODEL_TEXT_H */
