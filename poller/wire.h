/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/*
 * All packets that the poller sends. They are Gets, a few at a time and no
 * faster than allowed, and each reply is checked against its query.
 */
#ifndef IBWATCH_WIRE_H
#define IBWATCH_WIRE_H

#include <sys/queue.h>

#include "access.h"

#define HOP_LIMIT 63

/* The ports by which a directed route leaves each node; hop[0] is unused. */
struct path {
	uint8_t length;
	uint8_t hop[HOP_LIMIT + 1];
};

/* Where a node's performance agent is. It may send us elsewhere. */
struct agent_address {
	uint16_t lid;
	uint8_t service_level;
	uint32_t queue_pair, queue_key; /* 0 for the usual ones */
};

/* Two kinds of SMP; counters; and NVIDIA's registers, which get only one try. */
enum query_kind { BY_PATH, BY_LID, TO_AGENT, TO_VENDOR };

struct query;
/* `data` is the attribute, or NULL if no good reply came. */
typedef void reply_fn(const struct query *query, const uint8_t *data);

struct query {
	enum query_kind kind;
	uint16_t attribute;
	uint8_t port; /* that is asked about */
	uint16_t modifier; /* for what is not about a port */
	uint8_t request[8]; /* TO_VENDOR: the start of the register */
	/* BY_PATH: a path, which must outlive the query, and one more hop or 0. */
	const struct path *path;
	uint8_t last_hop;
	/* The others: a redirection changes this. */
	struct agent_address *address;
	reply_fn *done;
	void *owner, *subject;
	/* Set for done(). */
	bool refused; /* the node answered, but with an error */
	uint16_t status;
};

/* One node's queries. A zeroed one is ready, and it must be idle to be freed. */
struct target {
	struct job *first, *last;
	unsigned int in_flight;
	bool is_ready;
	STAILQ_ENTRY(target) link;
};

struct wire;

/* NULL, with errno, if the port cannot be opened. */
struct wire *wire_open(const struct port_access *access);
void wire_close(struct wire *wire);
/* 0 queries a second is no limit. */
void wire_configure(struct wire *wire, uint64_t m_key,
		    uint64_t queries_per_second);

void wire_ask(struct wire *wire, struct target *target, struct query query);
/* Sends and receives for a few milliseconds. False once all are answered. */
bool wire_work(struct wire *wire);
/* Forgets all queries, without a call of done(). */
void wire_abandon(struct wire *wire);

/* Whether the kernel has refused the last packet, as it does once a device has gone. */
bool wire_is_broken(const struct wire *wire);
/* The packets so far. */
uint64_t wire_sent(const struct wire *wire);

#endif
