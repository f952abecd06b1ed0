/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* What the rules judge: each cable as it is now, and what has happened to it. */
#ifndef IBWATCH_EVIDENCE_H
#define IBWATCH_EVIDENCE_H

#include "past.h"
#include "tools/history/memory.h"
#include "tools/history/window.h"
#include "tools/names/hosts.h"

/* Who can tell that a link went down: the counter at each end, and link events. */
enum { LEADING_END, OTHER_END, LINK_EVENTS, N_WITNESSES };

/* Between two times, the link went down so often. */
struct drop {
	int64_t from, to;
	uint32_t count; /* less those that a restart explains */
	struct rise *reading; /* that counted it, or NULL for a link event */
};

/* One witness's, oldest first. */
struct drops {
	struct drop *list;
	size_t count;
};

struct cable {
	const struct port *ends[2]; /* the leading one; the other, or NULL */
	struct rises rises[2]; /* of the window */
	struct drops drops[N_WITNESSES];
	struct cable_past *past; /* or NULL */
};

struct evidence {
	const struct snapshot *snapshot;
	const struct memory *memory;
	const double *limit; /* the snapshot's */
	int64_t since, until; /* `until` is INT64_MAX for the present */
	struct node **hosts; /* see group_hosts() */
	const struct digest *digest;
	bool *dead; /* by a node's index; see switch_is_dead() */
	struct cable *cables; /* one for each port, used at leading ends */
	size_t n_cables;
	size_t *first_cable; /* of each node */
};

#define for_each_cable(c, evidence)                              \
	for (struct cable *c = (evidence)->cables;               \
	     c < (evidence)->cables + (evidence)->n_cables; c++) \
		if (c->ends[0])
#define for_each_drop(d, drops)              \
	for (struct drop *d = (drops)->list; \
	     d && d < (drops)->list + (drops)->count; d++)

void evidence_init(struct evidence *evidence, const struct snapshot *snapshot,
		   const struct memory *memory, const struct past *past,
		   int64_t since, int64_t until);
void evidence_free(struct evidence *evidence);

size_t port_index(const struct evidence *evidence, const struct port *port);
struct cable *cable_at(const struct evidence *evidence,
		       const struct port *port);
bool cable_has_host(const struct cable *cable);
/* The rises at one of a cable's ends. */
const struct rises *rises_at(const struct evidence *evidence,
			     const struct port *port);

const struct port *signal_port(const struct cable *cable,
			       const struct signal *signal);

/* The drops that are not over before a time. They stay in the list. */
struct drops drops_from(const struct drops *drops, int64_t time);
/* Whether any witness saw the link go down between two times, for any reason. */
bool dropped_during(const struct cable *cable, int64_t from, int64_t to);

/* Some amounts, summed. */
struct tally {
	uint64_t sum;
	int64_t first, last;
	unsigned int flags;
};

/* These leave out what has been excused. */
struct tally tally_of(const struct rises *rises, counter_set set);
/* The most in any stretch of time of this length. */
double peak_of(const struct rises *rises, counter_set set, int64_t span);

/* An absent switch next to what is in sight. */
bool switch_is_frontier(const struct evidence *evidence, struct node *node);
/* One of those, or one behind them. Others are in a subnet that nobody sees. */
static inline bool switch_is_dead(const struct evidence *e,
				  const struct node *node)
{
	return e->dead[node->index];
}

/* Whether the port's counters are being read. */
bool is_watched(const struct port *port);
/* Whether the subnet manager can see nothing but its own node. */
bool manager_is_cut_off(const struct evidence *evidence);

#endif
