// SPDX-License-Identifier: GPL-2.0-or-later
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "relay/capture.h"

#define PCAP_MAGIC_NANOSECONDS	0xa1b23c4dU
#define PCAP_LINK_ETHERNET	1
#define PCAP_SNAP_LENGTH	65535

struct pcap_header {
	uint32_t magic;
	uint16_t major, minor;
	uint32_t reserved[2];
	uint32_t snap_length;
	uint32_t link_type;
};

struct pcap_record {
	uint32_t seconds, nanoseconds;
	uint32_t captured_length, length;
};

struct capture {
	const char *path;
	FILE *file;		/* its lock keeps records whole, and guards @failed */
	bool failed;
	char buffer[256 * 1024];
};

static void fail(struct capture *capture)
{
	if (!capture->failed)
		warn("%s", capture->path);
	capture->failed = true;
}

static void put(struct capture *capture, const void *data, size_t len)
{
	if (!capture->failed && fwrite(data, 1, len, capture->file) != len)
		fail(capture);
}

struct capture *capture_open(const char *path)
{
	static const struct pcap_header header = {
		.magic = PCAP_MAGIC_NANOSECONDS,
		.major = 2,
		.minor = 4,
		.snap_length = PCAP_SNAP_LENGTH,
		.link_type = PCAP_LINK_ETHERNET,
	};
	struct capture *capture = calloc(1, sizeof(*capture));

	if (capture)
		capture->file = fopen(path, "we");
	if (!capture || !capture->file) {
		warn("%s", path);
		free(capture);
		return NULL;
	}
	capture->path = path;
	if (setvbuf(capture->file, capture->buffer, _IOFBF, sizeof(capture->buffer)))
		fail(capture);

	put(capture, &header, sizeof(header));
	capture_flush(capture);
	if (capture->failed) {
		capture_close(capture);
		return NULL;
	}
	return capture;
}

void capture_frame(struct capture *capture, const uint8_t *frame, size_t len)
{
	struct pcap_record record = { .captured_length = len, .length = len };
	struct timespec now;

	flockfile(capture->file);
	clock_gettime(CLOCK_REALTIME, &now);
	record.seconds = now.tv_sec;
	record.nanoseconds = now.tv_nsec;
	put(capture, &record, sizeof(record));
	put(capture, frame, len);
	funlockfile(capture->file);
}

void capture_flush(struct capture *capture)
{
	flockfile(capture->file);
	if (fflush(capture->file))
		fail(capture);
	funlockfile(capture->file);
}

bool capture_close(struct capture *capture)
{
	bool ok;

	if (fclose(capture->file))
		fail(capture);
	ok = !capture->failed;
	free(capture);
	return ok;
}
