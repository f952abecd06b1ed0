/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* What the rules judge: each cable as it is now, and what has happened to it. */
#ifndef IBWATCH_EVIDENCE_H
#define IBWATCH_EVIDENCE_H

#include "tolerance.h"
#include "tools/client/snapshot.h"

/* Errors rose at one end between two times, or the link was down then. */
struct incident {
	int64_t from, to; /* Unix time in ms */
	uint32_t amount[N_COUNTERS];
	uint8_t end; /* an index into the cable's ends */
	uint8_t flags;
	bool outage;
	bool restart; /* it is put down to the restart of a switch */
};

struct cable {
	const struct port *ends[2]; /* the leading one; the other, or NULL */
	struct incident *incidents; /* oldest first */
	size_t n_incidents;
};

struct evidence {
	const struct snapshot *snapshot;
	bool scoped; /* the user named nodes */
	int64_t since;
	const double *limit; /* the snapshot's */
	struct cable *cables; /* one for each port, used at leading ends */
	size_t n_cables;
	size_t *first_cable; /* of each node */
};

#define for_each_incident(i, cable)                   \
	for (struct incident *i = (cable)->incidents; \
	     i && i < (cable)->incidents + (cable)->n_incidents; i++)

void evidence_init(struct evidence *evidence, const struct snapshot *snapshot);
/* An event_fn. */
void evidence_add(const struct event *event, void *evidence);
void evidence_free(struct evidence *evidence);

size_t port_index(const struct evidence *evidence, const struct port *port);
struct cable *cable_at(const struct evidence *evidence,
		       const struct port *port);

/* Whether the user asked about it. */
bool node_is_chosen(const struct evidence *evidence, const struct node *node);
bool cable_is_chosen(const struct evidence *evidence,
		     const struct cable *cable);
bool cable_has_host(const struct cable *cable);

/* A set of counters at one end, over the window. */
struct tally {
	uint64_t sum;
	int64_t last;
	unsigned int flags;
};

void tally_add(struct tally *tally, const struct incident *incident,
	       uint64_t amount);
uint64_t incident_sum(const struct incident *incident, counter_set set);
struct tally tally_at(const struct cable *cable, const struct port *port,
		      counter_set set);

/* How often the link went down, by each witness, restarts of switches aside. */
struct drops {
	uint64_t events, counted[2], most;
	int64_t last;
};

struct drops drops_of(const struct cable *cable);

#endif
