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
	struct place place;
	const char *place_text; /* says which part that is, or NULL */
	/* If it is about a whole host: one of its adapters. `port` is then only one of its links. */
	const struct node *host;
	size_t incident; /* its place among the incidents, counted from 1; or 0 */
	enum part part; /* to act on, if that is not a cable which it blames or moves */
	struct buf summary, action;
	size_t repairs_from; /* where the summary begins to tell of its repairs, or 0 */
	double weight; /* orders the symptoms of one cause */
	int64_t began; /* as far as the evidence tells, or 0 */
	int64_t time; /* when it was last seen or began; 0 for now */

	/* For one that is made of events. */
	int64_t first_event; /* at which it was over its limit */
	int64_t longest_gap;
	struct moments when; /* empty if that is not known */
	int64_t wait_ms; /* that a proof takes, or that is left of a probation */
	bool needs_traffic; /* an idle link would not show it */
	bool is_drop; /* it tells of unexplained ones, however few */

	bool is_state; /* it tells how things are, not what happened */
	bool blames_cable; /* or another part of its link; advice.c then says which */
	bool is_summary; /* of its incident, and so the first of its finding */
	bool is_recalled; /* the evidence for it has left the window */
	bool is_remark; /* on firmware, which harms no job */
	bool is_proving; /* it is only a repair that has yet to be proven, or is on probation */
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

/* Whether it shows a fault that comes and goes, and so is held until it is mended. */
static inline bool is_held_fault(const struct symptom *s)
{
	return s->severity > INFO && s->first_event &&
	       (s->cause == CAUSE_PHYSICAL || s->cause == CAUSE_FLAPPING);
}

/* Its summary as a sentence. The caller frees it. */
char *summary_sentence(const struct symptom *symptom);

/* A limit that is reached is a warning, and ten times that is critical. */
enum severity severity_of(double amount, double limit);

/* For qsort(). */
int worst_first(const void *a, const void *b);
struct symptom symptom_copy(const struct symptom *symptom);
/* Appends those of `from`, which is then empty. */
void symptoms_move(struct symptoms *to, struct symptoms *from);
void symptoms_free(struct symptoms *symptoms);

/* "s", unless there is one. */
static inline const char *plural(uint64_t n)
{
	return n == 1 ? "" : "s";
}

/* Adds the nodes that a symptom touches. Returns whether a host is among them. */
bool add_touched(struct nodes *nodes, const struct symptom *symptom);

#endif
