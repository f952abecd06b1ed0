/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* A file of all queries and replies, less their keys; see ibwatch-poller(8). */
#ifndef IBWATCH_RECORDING_H
#define IBWATCH_RECORDING_H

#include <stdio.h>

#include "util.h"

/* A zeroed one is closed, and ignores what it is given. */
struct recording {
	FILE *file;
	const char *path;
	int64_t start; /* monotonic */
	int64_t size;
};

/* Fails with errno. A later failure is told on standard error, and closes it. */
bool recording_open(struct recording *r, const char *path);
void recording_begin_pass(struct recording *r, uint32_t number);
/* Takes two whole packets. `reply` is NULL if none came. */
void recording_add(struct recording *r, uint16_t lid, const uint8_t *query,
		   const uint8_t *reply);
void recording_close(struct recording *r);

#endif
