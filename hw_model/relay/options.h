/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The command line of roce-wire. */
#ifndef HW_MODEL_RELAY_OPTIONS_H
#define HW_MODEL_RELAY_OPTIONS_H

#include "relay/relay.h"

enum options_result {
	OPTIONS_RUN,
	OPTIONS_HELP,	/* it has been printed */
	OPTIONS_BAD,	/* one line has said why */
};

enum options_result options_parse(struct relay_config *config, int argc, char **argv);

#endif /* HW_MODEL_RELAY_OPTIONS_H */
