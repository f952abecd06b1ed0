/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* Which local port to use, and with which key: as set, or as infiniband-diags would. */
#ifndef IBWATCH_ACCESS_H
#define IBWATCH_ACCESS_H

#include "collector/settings/settings.h"

#define DEVICE_NAME_SIZE 20

struct local_port {
	char device[DEVICE_NAME_SIZE];
	int num;
};

/* Some adapters have one device for SMPs, and another for all other packets. */
struct port_access {
	struct local_port smi, gsi;
	uint64_t guid; /* which the two share */
};

/*
 * These return NULL, or what is wrong, in a text that the next call replaces.
 * The port with the GUID `liked` is taken if there is one, whatever is set.
 */
const char *access_find(struct port_access *access,
			const struct poller_settings *settings, uint64_t liked);
const char *access_key(uint64_t *m_key, const struct poller_settings *settings);

/* Reads a small text file, and fails with errno. */
bool read_file(const char *path, struct buf *text);

#endif
