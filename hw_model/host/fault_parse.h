/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Reads a fault from the words in which a person names it. */
#ifndef HW_MODEL_HOST_FAULT_PARSE_H
#define HW_MODEL_HOST_FAULT_PARSE_H

#include "nic/card/card.h"

#define RNIC_FAULT_COMPLAINT_SIZE	400

/* For a @text such as "module dim 3". On failure, @complaint tells its writer what is wrong. */
bool rnic_fault_parse(const char *text, struct rnic_fault *fault,
		      char complaint[RNIC_FAULT_COMPLAINT_SIZE]);
/* Makes @fault match the opcodes that a @name such as "write" or "write-last" stands for. */
bool rnic_fault_parse_opcodes(const char *name, struct packet_fault *fault,
			      char complaint[RNIC_FAULT_COMPLAINT_SIZE]);
/* Fills in a flap's period and count where they are 0, as for words that leave them out. */
void rnic_fault_default_flap(struct flap_fault *flap);

#endif /* HW_MODEL_HOST_FAULT_PARSE_H */
