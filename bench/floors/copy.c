// SPDX-License-Identifier: GPL-2.0-only
/*
 * The least work for a byte, on one core: it is copied into the cable and checksummed,
 * then copied out and checksummed again. The buffers are as large as the benchmark's.
 */
#include <libdeflate.h>
#include <string.h>

#include "cable/cable.h"
#include "check.h"
#include "measure.h"

#define BLOCK		4096
#define MESSAGE		65536
#define DURATION	0.25

int main(void)
{
	static _Alignas(BLOCK) uint8_t source[MESSAGE], ring[CABLE_RING_SIZE], sink[MESSAGE];
	double start, elapsed;
	size_t bytes = 0;

	for (size_t i = 0; i < MESSAGE; i++)
		source[i] = i % 251;
	start = seconds();
	do {
		for (size_t at = 0; at < sizeof(ring); at += BLOCK) {
			uint32_t crc;

			memcpy(ring + at, source + at % MESSAGE, BLOCK);
			crc = libdeflate_crc32(0, ring + at, BLOCK);
			memcpy(sink + at % MESSAGE, ring + at, BLOCK);
			CHECK(libdeflate_crc32(0, sink + at % MESSAGE, BLOCK) == crc);
		}
		bytes += sizeof(ring);
		elapsed = seconds() - start;
	} while (elapsed < DURATION);
	report("bandwidth", bytes / MIB / elapsed);
	return 0;
}
