/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/*
 * The verdict on the whole fabric at one moment. Every question is answered by
 * filtering one. It owns all that it points to and never changes, so threads may
 * share it.
 */
#ifndef IBWATCH_JUDGEMENT_H
#define IBWATCH_JUDGEMENT_H

#include "tools/judge/rules/routing.h"
#include "host_table.h"
#include "tools/judge/rules/miscabled.h"
#include "tools/ingest/intake.h"
#include "tools/names/selection.h"
#include "marks_of_link.h"

struct judgement {
	/* The fabric that is judged, and what follows from its cabling alone. */
	struct snapshot snapshot; /* without a status if there is no collector */
	const struct port **ends; /* see ports_of_ends() */
	struct name_index names;
	struct survey survey;
	struct plan_check plan_check;

	int64_t sweep_time; /* of its collector */
	int64_t time; /* of the findings */
	int64_t begin; /* of the time that the evidence covers, or 0 */
	struct texts caveats; /* on what it does not cover */

	enum sight {
		SEES_ALL,
		SEES_CABLING, /* but the counters are not current */
		SEES_NO_PAST, /* the history cannot be read */
		SEES_ITSELF, /* the collector's own link is down */
		SEES_NOTHING, /* the findings are of when it last saw the fabric */
	} sight;
	struct fault why; /* it sees less than all */

	struct findings findings;
	struct host_table hosts;
	/* One end of each link that is in doubt, whatever its findings. */
	struct ports unseen, half_read, not_counting;
	size_t n_links; /* in doubt or not */
	/* The links of which marks have set evidence aside. */
	struct {
		struct set_aside {
			const struct port *port;
			const struct mark *mark;
			uint64_t errors;
		} * list;
		size_t count;
	} set_aside;

	struct memory memory; /* with its incidents, for the next judgement */
	struct hash_table outages; /* see explain_outages() */
	/* For the owner of the history to end. */
	struct {
		const struct mark **list;
		size_t count;
	} lapsed;

	/* What the findings point into. */
	struct symptoms symptoms;
	struct marks marks;
};

struct question {
	int64_t since, until; /* `until` is PRESENT for now */
	const char *counters; /* that the snapshot is to have, as in a query */
	bool wants_raw; /* readings, which only the owner of the history needs */
	struct checked_routes *routes; /* kept from one judgement to the next */
};

/*
 * Looks at the collectors through the intake, and judges what that then holds.
 * Without any of them it judges the fabric as it was last seen.
 */
void look_and_judge(struct judgement *j, struct intake *in,
		    const struct question *question);
/* The repairs of any link, with or without a finding. The inventory is the judgement's. */
struct repairs repairs_at(const struct judgement *j,
			  const struct inventory *inventory,
			  const struct port *port);
/* The evidence of a judgement once more, for a caller that still has its intake. */
void evidence_of(struct evidence *evidence, const struct judgement *j,
		 const struct intake *in, const struct question *question);

/* A judgement of nothing, in place of one that cannot be made. */
void judgement_fail(struct judgement *j, const struct fault *why);
void judgement_free(struct judgement *j);

/* marking.c: what a new mark records of the moment at which it is made. */

/* Sets its time, by the collector's clock and seq. It lasts `length_ms`, unless that is 0. */
void stamp_mark(struct mark *mark, const struct judgement *j,
		int64_t length_ms);
/* Sets its place, and the severity and cause of the finding that it answers there. */
void place_mark(struct mark *mark, const struct judgement *j,
		struct place place);

#endif
