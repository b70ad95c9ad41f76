/* SPDX-License-Identifier: GPL-2.0-or-later */
/* From a frame's marks to its priority. */
#ifndef HW_MODEL_CLASSIFY_H
#define HW_MODEL_CLASSIFY_H

#include "wire/marks.h"

#define DCB_DSCP_VALUES		64
#define DCB_PCP_VALUES		16	/* the priority code point, plus 8 with DEI */
#define DCB_NO_PRIORITY		0xff

struct classifier {
	bool trust_dscp;
	bool trust_pcp;
	bool pcp_first;
	uint8_t by_dscp[DCB_DSCP_VALUES];	/* may be DCB_NO_PRIORITY, as may the last two */
	uint8_t by_pcp[DCB_PCP_VALUES];
	uint8_t roce_v1;
	uint8_t roce_v2;
};

/* Tries the trusted marks in order, then the RoCE version. May give DCB_NO_PRIORITY. */
uint8_t rnic_classify(const struct classifier *rules, const struct frame_marks *marks);

#endif /* HW_MODEL_CLASSIFY_H */
