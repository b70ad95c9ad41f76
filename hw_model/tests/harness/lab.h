/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A running fabric in a folder of its own, with cables on hosts 0 to 2 and a stream on host 3. */
#ifndef HW_MODEL_TESTS_HARNESS_LAB_H
#define HW_MODEL_TESTS_HARNESS_LAB_H

#include "cable/cable.h"
#include "live/live.h"
#include "net.h"

/* Far longer than any wait that a working fabric ends. */
#define TIMEOUT_MS	60000
#define CABLES		3
#define PAYLOAD		1024
#define MANY		3000

#define LIVE_TEST(name)	cmocka_unit_test_setup_teardown(name, lab_setup, lab_teardown)

struct lab {
	char folder[32];
	struct live_config config;
	struct live *live;
	struct cable *cables[CABLES];
	char answer[1 << 17];
};

extern struct lab lab;

/* A guest that sends numbered frames, and obeys pauses. */
struct lab_guest {
	unsigned int number, to;
	uint32_t count, sent, received[CABLES + 1];
	bool paused;
};

int lab_setup(void **state);
void lab_stop(void);
int lab_teardown(void **state);
int lab_connect(const char *path);
const char *lab_ask(const char *request);
void lab_do(const char *request);
/* The sum of all of show's values for a key. */
uint64_t lab_total(const char *key);
void lab_await(const char *text);
void lab_start(const char *text);
/* As a saved lab is brought back: every process is new, and the cables are copies. */
void lab_start_from_state(const char *plan);
size_t lab_frame(uint8_t *frame, unsigned int from, unsigned int to, uint32_t psn);
void lab_receive(struct lab_guest *guest);
void lab_send(struct lab_guest *guest);
/* Runs the first @count guests until *@progress reaches @goal. */
void lab_run(struct lab_guest *guests, unsigned int count, const uint32_t *progress, uint32_t goal);

#endif /* HW_MODEL_TESTS_HARNESS_LAB_H */
