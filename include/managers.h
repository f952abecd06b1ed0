/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* What `status` says of the subnet managers; see ibwatch-protocol(7). */
#ifndef IBWATCH_MANAGERS_H
#define IBWATCH_MANAGERS_H

#include "json_reader.h"

#define MANAGER_LIMIT 32
#define DUPLICATE_LIMIT 16
#define MANAGER_NAME_SIZE 256

/* The first four have the values of SMInfo's SMState. */
enum manager_state {
	MANAGER_INACTIVE,
	MANAGER_DISCOVERING,
	MANAGER_STANDBY,
	MANAGER_MASTER,
	MANAGER_SILENT, /* its port says that it runs one, which does not answer */
	MANAGER_LOST, /* it was a standby or the master, and is gone */
	N_MANAGER_STATES
};

enum duplicate_kind { DUPLICATE_GUID, DUPLICATE_LID, N_DUPLICATE_KINDS };

extern const char *const manager_state_names[N_MANAGER_STATES];
extern const char *const duplicate_kind_names[N_DUPLICATE_KINDS];

/* Times are Unix time in ms. */
struct manager {
	uint64_t guid; /* of its port */
	uint64_t node; /* that port's node, by GUID, and its number there */
	uint8_t num;
	uint8_t state, priority;
	int64_t since; /* when it was first seen in this state */
	char name[MANAGER_NAME_SIZE]; /* of the node */
};

struct duplicate {
	uint8_t kind;
	uint64_t value; /* the GUID or LID that is used twice */
	/* A port that has it, or whose cable leads to one that does. */
	uint64_t node;
	uint8_t num;
	char name[MANAGER_NAME_SIZE];
};

/* It holds no pointer, so it can be copied. Zeroed, it says that nothing is known. */
struct managers {
	bool known; /* or else the list is empty for lack of knowledge */
	size_t count;
	struct manager list[MANAGER_LIMIT];
	struct takeover {
		int64_t time; /* or 0 if the master has not changed */
		uint64_t from, to; /* port GUIDs */
	} takeover;
	bool counts_heavy_sweeps;
	uint64_t heavy_sweeps; /* in the last ten minutes */
	size_t n_duplicates;
	struct duplicate duplicates[DUPLICATE_LIMIT];
};

/* Appends its members to a `status` record. */
void managers_write(struct buf *b, const struct managers *managers);
/*
 * For each member of a `status` record, into a struct that began zeroed. If the
 * key is one that managers_write() writes, passes the value and returns true.
 */
bool managers_read_member(struct json_reader *r, const char *key,
			  struct managers *managers);

#endif
