/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* What one rule concludes about one link or switch. */
#ifndef IBWATCH_SYMPTOM_H
#define IBWATCH_SYMPTOM_H

#include "evidence.h"
#include "tools/util/phrases.h"

struct symptom {
	enum cause cause;
	enum severity severity;
	enum severity for_its_host; /* to whoever asks about that; never less */
	/* Port 0 stands for a whole switch, and NULL for the whole fabric. */
	const struct port *port;
	/* The place of its finding: its own, or that of a link of the same part. */
	struct place part;
	const char *part_text; /* says which part that is, or NULL */
	struct buf summary, action;
	double weight; /* orders the symptoms of one cause */
	int64_t began; /* as far as the evidence tells, or 0 */
	int64_t time; /* when it was last seen or began; 0 for now */

	bool is_state; /* it tells how things are, not what happened */
	bool blames_cable; /* so that a failed repair changes the advice */
	bool is_proving; /* it is only a repair that has yet to be proven */
	bool is_folded; /* another tells of it, except to who asks about its nodes */
	bool moves_cable; /* its advice is to plug a sound cable in elsewhere */
	bool is_absence; /* a rail or uplink was never seen; `port` only stands for its owner */
	bool drains; /* the hosts that it touches, from a warning on */
	struct buf doubt; /* why nobody can vouch for those hosts, or empty */

	/* It touches its own link's nodes or its switch's peers, and these. */
	struct nodes also_touched;
	bool touches_only_listed; /* and its port's own node */
	/* Ports that suffer from it and are not to blame, or hosts cut off. */
	struct ports affected;
	const struct port *planned_peer; /* in the plan's layout, or NULL */
	const struct mark *mark; /* or NULL */
	uint8_t down_code; /* the link's last, or 0 */
	/* On a trunk whose routes are known: what is routed across it, of how many. */
	uint64_t pairs, all_pairs;
	const char *pairs_unit;
};

struct symptoms {
	struct symptom *list;
	size_t count;
};

/* It drains if its cause usually does. The address is valid until the next is added. */
struct symptom *symptom_add(struct symptoms *symptoms, enum cause cause,
			    enum severity severity, const struct port *port,
			    const char *action);
/* Appends to the summary. */
void say(struct symptom *symptom, const char *format, ...) PRINTF(2, 3);
/* "at least 17 symbol errors". Its times become the symptom's. */
void say_tally(struct symptom *symptom, struct tally tally, const char *what);
/* Makes the hosts that it touches unknown, for this reason, and drains none. */
void doubt_hosts(struct symptom *symptom, const char *format, ...) PRINTF(2, 3);
/* Replaces the action. */
void advise(struct symptom *symptom, const char *format, ...) PRINTF(2, 3);

/*
 * Whether it is the cable's own doing. A link that is down is no such evidence,
 * as its cable may have been unplugged.
 */
static inline bool is_failure(const struct symptom *s)
{
	return s->blames_cable && port_is_cabled(s->port) &&
	       (s->cause == CAUSE_PHYSICAL || s->cause == CAUSE_FLAPPING);
}

/* A limit that is reached is a warning, and ten times that is critical. */
enum severity severity_of(double amount, double limit);

/* For qsort(). */
int worst_first(const void *a, const void *b);
void symptoms_free(struct symptoms *symptoms);

/* "s", unless there is one. */
static inline const char *plural(uint64_t n)
{
	return n == 1 ? "" : "s";
}

/* Adds the nodes that a symptom touches. Returns whether a host is among them. */
bool add_touched(struct nodes *nodes, const struct symptom *symptom);

#endif
