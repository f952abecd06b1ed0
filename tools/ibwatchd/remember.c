// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB

/* What the daemon keeps of a judgement for later ones. Judging itself writes nothing. */
#include "daemon.h"

#include "text.h"
#include "tools/client/health.h"
#include "tools/report/report.h"
#include "tools/judge/incidents.h"

/* Times that only go on are stored once in so long. */
#define SAVE_PERIOD_MS (5 * MINUTE_MS)

/* It differs if the incident is to be stored again. */
static uint64_t fingerprint_of(const struct incident *one)
{
	static const struct repair_step none;
	const struct repair_step *step = one->steps.count ? last_step(one) :
							    &none;
	const int64_t values[] = {
		one->closed,
		one->outcome,
		one->held_for,
		one->part,
		one->advised.work,
		one->worst.severity,
		one->worst.cause,
		(int64_t)one->links.count,
		(int64_t)one->serials.count,
		(int64_t)one->steps.count,
		step->time,
		step->did.work,
		step->mark,
		step->parts_changed,
		step->unplugged,
		step->proven,
		step->failed,
		one->critical_since,
		one->drains_since,
		one->worst.time / SAVE_PERIOD_MS,
		one->last_event / SAVE_PERIOD_MS,
		one->counted_until / SAVE_PERIOD_MS,
		one->drained_ms / SAVE_PERIOD_MS,
	};

	return hash_bytes(HASH_SEED, values, sizeof(values));
}

void number_changes(struct memory *memory, uint64_t change)
{
	for_each_in(one, &memory->incidents) {
		if (one->fingerprint != fingerprint_of(one))
			one->change = change;
		one->fingerprint = fingerprint_of(one);
	}
}

/* Takes over the record. */
static void keep_record(struct incident *one, json_t *record)
{
	one->worst.record =
		json_dumps(record, JSON_COMPACT | JSON_REAL_PRECISION(15));
	json_decref(record);
}

static void keep_records(struct memory *memory, const struct judgement *j)
{
	for_each_in(f, &j->findings) {
		struct incident *one =
			f->incident ? &memory->incidents
					       .list[f->incident -
						     j->memory.incidents.list] :
				      NULL;
		if (one && one->worst.time == j->time && !one->worst.record)
			keep_record(one, finding_json((struct view){ f }));
	}
}

/*
 * A collector that is starting will soon see all. One that has stopped reading
 * counters may not, and so what it does see must be kept.
 */
bool sees_enough_to_remember(const struct judgement *j)
{
	return j->sight == SEES_ALL ||
	       (j->sight == SEES_CABLING && is_stale(j->snapshot.status));
}

void adopt_memory(struct memory *memory, const struct judgement *j,
		  int64_t keep_ms, uint64_t first_unsaved)
{
	size_t kept = 0;

	if (!sees_enough_to_remember(j)) {
		memory->saw_all = false;
		return;
	}
	memory_free(memory);
	*memory = memory_as_of(&j->memory, PRESENT);
	keep_records(memory, j);
	for_each_in(one, &memory->incidents) {
		if (is_remembered(one, j->time, keep_ms) ||
		    (one->change >= first_unsaved &&
		     j->time - one->closed <= keep_ms))
			memory->incidents.list[kept++] = *one;
		else
			incident_free(one);
	}
	memory->incidents.count = kept;
}

void end_lapsed_marks(struct marks *marks, struct marks *lapsed,
		      const struct judgement *j)
{
	for_each_in(judged, &j->lapsed) {
		struct mark *m = &marks->list[*judged - j->marks.list];

		m->ended = j->time;
		*PUSH(lapsed) = (struct mark){ m->place, m->row, m->id,
					       .ended = m->ended };
	}
}

/* One that is only starting is not lost. */
static bool is_lost(const struct status *s)
{
	return !s || is_stale(s) || s->nodes == 1;
}

void follow_collectors(struct memory *memory, const struct judgement *j,
		       size_t n_sockets)
{
	const struct texts *troubles = &j->snapshot.troubles;
	enum severity severity = j->sight == SEES_ALL ? WARNING : CRITICAL;
	bool any_lost = j->sight == SEES_NO_PAST;
	struct incident *one;

	for (size_t i = 0; i < n_sockets; i++)
		any_lost |= is_lost(j->snapshot.sources[i]);
	if (!any_lost && (j->sight != SEES_ALL || troubles->count))
		return;
	one = open_or_close(&memory->incidents,
			    (struct finding_id){ "collector" }, any_lost,
			    j->snapshot.now);
	if (!one || severity <= one->worst.severity)
		return;
	description_free(&one->worst);
	one->worst = (struct description){
		.severity = severity,
		.cause = CAUSE_COLLECTOR,
		.summary =
			severity == WARNING ?
				format("One of the collectors is lost: %s.",
				       troubles->count ? troubles->list[0] :
							 "") :
				format("The fabric is not being watched: %s.",
				       j->why.text),
		.time = j->snapshot.now,
	};
	keep_record(one, collector_json(one));
}

/* Whether a node is an adapter of a host that the judgement still has. */
static bool is_of_known_host(const struct judgement *j,
			     const struct known_node *node)
{
	char host[NAME_LIMIT + 1];

	if (!node || node->info.kind != HOST || name_is_factory_set(node->name))
		return false;
	name_host(node->name, host);
	return search_name(&(struct search){ &j->names }, host) != NO_MATCH;
}

/* Whether what stays of the fabric would seem to lack a cable. */
static bool is_missed(const struct inventory *inv, const struct judgement *j,
		      const struct place *cable)
{
	return (port_at_place(&j->snapshot.fabric, cable, 0) &&
		port_at_place(&j->snapshot.fabric, cable, 1)) ||
	       is_of_known_host(j, inventory_node(inv, cable->guid[0])) ||
	       is_of_known_host(j, inventory_node(inv, cable->guid[1]));
}

void end_retired_cables(struct inventory *inv, const struct judgement *j,
			int64_t before)
{
	/* A collector would tell us again of what it has seen in its run. */
	for (size_t i = 0; i < SOURCE_LIMIT; i++)
		if (j->snapshot.sources[i])
			before = earlier(before,
					 run_start(j->snapshot.sources[i]));
	for_each_in(c, &inv->cables) {
		const struct mark *m =
			c->seen.last && !c->seen.ended ?
				retirement_of(&j->marks, c->place, PRESENT) :
				NULL;

		if (m && m->time < before && j->sight == SEES_ALL &&
		    !is_missed(inv, j, &c->place))
			inventory_end(inv, &c->seen);
	}
}
