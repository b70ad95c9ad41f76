/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef REST_H
#define REST_H

/*
 * Sleeps for @least_ms, or for longer if the thread has used much of the CPU since it last rested.
 * An emulated CPU on a busy host would otherwise have no time left for anything else.
 */
void rest(unsigned int least_ms);

#endif /* REST_H */
