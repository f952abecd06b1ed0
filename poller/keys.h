/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* The M_Keys: one for each port from OpenSM's files, and one for all others. */
#ifndef IBWATCH_KEYS_H
#define IBWATCH_KEYS_H

#include "collector/settings/settings.h"
#include "hash_table.h"

/*
 * Whom an SMP is for: the port with this GUID or, unless `hop` is 0, whatever is
 * behind that port number of its node. It has no padding, so tables take it as a key.
 */
struct addressee {
	uint64_t guid, hop;
};

/* A zeroed one has the key 0 for all. */
struct keys {
	uint64_t common;
	char *directory; /* that the two tables are from, or NULL */
	struct hash_table by_port, neighbours;
	bool is_complete; /* all of them have once been read without a fault */
};

/*
 * Reads them anew, and returns NULL or the first thing that is wrong, which never
 * shows a key. What cannot be read, as while a file is being copied, stays as it was.
 */
const char *keys_read(struct keys *keys,
		      const struct poller_settings *settings);
uint64_t keys_find(const struct keys *keys, struct addressee to);
void keys_free(struct keys *keys);

#endif
