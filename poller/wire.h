/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/*
 * All packets that the poller sends. They are Gets, a few at a time and no
 * faster than allowed, and each reply is checked against its query.
 */
#ifndef IBWATCH_WIRE_H
#define IBWATCH_WIRE_H

#include <sys/queue.h>

#include "backoff.h"
#include "local_ports.h"
#include "recording.h"

#define HOP_LIMIT 63
#define REPLY_SIZE 220 /* of the largest attribute */

/* The ports by which a directed route leaves each node; hop[0] is unused. */
struct directed_route {
	uint8_t length;
	uint8_t hop[HOP_LIMIT + 1];
	uint64_t guid; /* of the port at its end; 0 stands for our own */
};

/* Where a node's agent is. A performance agent may send us elsewhere. */
struct agent_address {
	uint16_t lid;
	uint8_t service_level;
	uint32_t queue_pair, queue_key; /* 0 for the usual ones */
	uint64_t guid; /* of the port that should be there, for an SMP's M_Key */
};

/* Two kinds of SMP; counters; and NVIDIA's class, which gets only one try. */
enum query_kind { BY_PATH, BY_LID, TO_AGENT, TO_VENDOR };

struct mad_query;
/* `data` is the attribute, or NULL if no good reply came. */
typedef void reply_fn(const struct mad_query *query, const uint8_t *data);

struct mad_query {
	enum query_kind kind;
	uint16_t attribute;
	uint8_t port; /* that is asked about */
	uint16_t modifier; /* for what is not about a port */
	uint8_t request[8]; /* TO_VENDOR: the start of the register */
	bool is_adapter; /* TO_AGENT: so that its reply need not name the port */
	/* BY_PATH: a path, which must outlive the query, and one more hop or 0. */
	const struct directed_route *path;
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
	struct wire_job *first, *last;
	unsigned int in_flight;
	uint8_t silent; /* a bit for each kind of query that it is known to drop */
	bool is_ready;
	STAILQ_ENTRY(target) link;
};

struct wire;

/* It has no port until wire_open(). `recording` may be NULL. */
struct wire *wire_create(struct recording *recording);
/* Accepts NULL. */
void wire_destroy(struct wire *wire);
/* Moves an idle wire to this port. Returns NULL, or why it has no port now. */
const char *wire_open(struct wire *wire, const struct local_port *port);
/* Takes the two rates from the settings, and returns what keys_read() does. */
const char *wire_configure(struct wire *wire,
			   const struct poller_settings *settings);
/*
 * The first SMP to a node is a NodeInfo by a directed route. After one has had no answer,
 * further ones to that port fail unsent until its pause is over.
 */
struct backoff *wire_backoff(struct wire *wire);
/* Whether an SMP must name its port to get the right M_Key. */
bool wire_has_port_keys(const struct wire *wire);
/* Whether it is to have such keys, and has never been able to read them all. */
bool wire_lacks_keys(const struct wire *wire);
/* Looks up the port's P_Key anew. Returns whether it is only a limited member. */
bool wire_refresh_p_key(struct wire *wire);

void wire_ask(struct wire *wire, struct target *target, struct mad_query query);
/* Sends and receives for a few milliseconds. False once all are answered. */
bool wire_work(struct wire *wire);
/* Forgets all queries, without a call of done(). */
void wire_abandon(struct wire *wire);
/* Asks on an idle wire, and waits. The query needs no done(), and gets its status. */
bool wire_get(struct wire *wire, struct mad_query *query,
	      uint8_t reply[REPLY_SIZE]);

/* Whether the kernel has refused the last packet, as it does once a device has gone. */
bool wire_is_broken(const struct wire *wire);
/* The packets so far. */
uint64_t wire_sent(const struct wire *wire);

#endif
