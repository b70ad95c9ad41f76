/*
 * RoCE NIC qtest: a machine with one card, and just enough of a driver
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef TESTS_QTEST_ROCE_NIC_CARD_H
#define TESTS_QTEST_ROCE_NIC_CARD_H

#include "libqos/pci.h"
#include "libqtest.h"

#include "roce_nic/cmd.h"
#include "roce_nic/regs.h"

#define CARD_MAC "\x02\x00\x00\x00\x00\x2a"

typedef struct Card {
    const char *properties;
    QTestState *qts;
    QPCIBus *bus;
    QPCIDevice *dev;
    QPCIBar regs;
    /* The other end of the card's netdev */
    int socket;
    uint64_t next_page;
    /* The page that MSI-X messages are written to, one word for each vector */
    uint64_t messages;
    uint64_t command_queue;
    uint32_t commands_posted;
} Card;

/*
 * @properties are further members of the JSON for -device, each after a comma.
 * The card's id is "nic", and "bay" is an empty root port.
 */
Card *card_start(const char *properties);
void card_stop(Card *card);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Card, card_stop)

/* Migrates the machine to a new file, and returns its path. */
char *card_save(Card *card);
/*
 * Loads that file into a new machine in place of the old, and deletes it.
 * Returns NULL, or what QEMU printed if it refused.
 */
char *card_load(Card *card, const char *path);
/* Does both, which must work. */
void card_migrate(Card *card);

/* Sets up what a function-level reset undoes: BARs, MSI-X, the command queue */
void card_enable(Card *card);
void card_function_reset(Card *card);
uint16_t card_express_register(Card *card, uint8_t offset);

uint32_t card_read(Card *card, uint64_t reg);
void card_write(Card *card, uint64_t reg, uint32_t value);

/* Returns a zeroed page of guest RAM. */
uint64_t card_page(Card *card);

/* Whether @vector's message has come since the last call */
bool card_take_interrupt(Card *card, unsigned vector);
void card_await_interrupt(Card *card, unsigned vector);

void card_post_command(Card *card, uint16_t opcode, const void *in, size_t len);
/* The slot of the last command posted, as it is now */
struct rnic_cmd_slot card_last_command(Card *card);
/* Posts a command, awaits its interrupt, and returns its status. */
uint8_t card_command(Card *card, uint16_t opcode, const void *in, size_t len);

/* Checks that a QMP @response is an error with @part in it, and frees it. */
void card_assert_refusal(QDict *response, const char *part);
/* Checks that a second card with @properties is refused, in the same way. */
void card_assert_not_realized(Card *card, const char *properties,
                              const char *part);

#endif
