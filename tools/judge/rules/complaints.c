// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* What only a file of ibdiagnet tells: its own verdicts, FEC's failures, and LIDs. */
#include <inttypes.h>

#include "tools/judge/marks_of_link.h"
#include "rules.h"

/* How many times its limit it is, which is at least 1 only if it is over that. */
static double excess(const struct evidence *e, const struct complaint *c)
{
	const struct limit limit = { .events = c->allowed, .period = HOUR_MS };
	const struct count count = {
		.events =
			(double)c->blocks - NOISE_OF_A_DROP * (double)c->drops,
		.exposure = c->interval_ms,
	};

	if (!c->blocks)
		return 1;
	/* As for other counts of unknown age, a burst's worth is too many. */
	if (!c->interval_ms || c->allowed <= 0)
		return count.events / e->limit[ERROR_BURST];
	return test_count(count, limit) == OVER ?
		       fmax(1, times_limit(count, limit)) :
		       0;
}

static void say_blocks(struct symptom *s, const struct complaint *c)
{
	const struct phrase age = duration_text((double)c->interval_ms / 1000);

	say(s, "%s %s %" PRIu64 " uncorrectable FEC blocks",
	    port_text(s->port).s, c->kind == OLD_BLOCKS ? "held" : "counted",
	    c->blocks);
	if (!c->interval_ms)
		say(s, " of unknown age");
	else
		say(s, " %s %s, where its limit allows %.0f in an hour",
		    c->kind == OLD_BLOCKS ? "after at most" : "in", age.s,
		    c->allowed);
}

static void report(const struct evidence *e, const struct complaint *c,
		   const struct port *port, struct symptoms *symptoms)
{
	/* As in the other rules, a raw rate and old counts drain no host. */
	bool is_proof = c->kind == FLAGGED_RATE || c->kind == NEW_BLOCKS;
	enum severity severity = is_proof ? severity_of(excess(e, c), 1) :
				 c->kind == OLD_BLOCKS ? WARNING :
							 INFO;
	struct symptom *s = symptom_add(
		symptoms, CAUSE_PHYSICAL, severity, port,
		is_proof ?
			RESEAT :
			"Clean or reseat the cable when the link can be spared.");

	s->drains = is_proof;
	s->blames_cable = true;
	s->first_event = is_proof ? c->time : 0;
	s->weight = is_proof ? excess(e, c) : 0;
	s->began = s->time = c->time;
	if (c->blocks)
		say_blocks(s, c);
	else
		say(s,
		    "the error rate of %s is flagged by ibdiagnet itself: \"%s\"",
		    port_text(port).s, c->text);
}

static const struct port *port_of(const struct evidence *e,
				  const struct complaint *c)
{
	return node_port(fabric_find(&e->snapshot->fabric, c->guid), c->num);
}

static bool counts(const struct evidence *e, const struct complaint *c,
		   const struct port *port)
{
	return port && port_is_cabled(port) && c->time >= e->scope.since &&
	       c->time <= e->scope.until && excess(e, c) >= 1 &&
	       !marks_cover(link_at(e, port)->marks, (struct stamp){ c->time },
			    NULL);
}

/* A port has one symptom of each kind, from the worst of its runs. */
static void judge_kind(const struct evidence *e, enum complaint_kind kind,
		       struct symptoms *symptoms)
{
	const struct complaint **worst =
		NEW_ARRAY(const struct complaint *, e->n_ports);

	for_each_in(c, &e->scope.status->complaints) {
		const struct complaint **at;

		if (c->kind != kind || !counts(e, c, port_of(e, c)))
			continue;
		at = &worst[port_index(e, port_of(e, c))];
		if (!*at || excess(e, c) > excess(e, *at))
			*at = c;
	}
	for (size_t i = 0; i < e->n_ports; i++)
		if (worst[i])
			report(e, worst[i], port_of(e, worst[i]), symptoms);
	free(worst);
}

/* They have one cause, the subnet manager, and so are one symptom. */
static void judge_lids(const struct evidence *e, struct symptoms *symptoms)
{
	struct ports ports = { 0 };
	struct symptom *s;

	for_each_in(c, &e->scope.status->complaints)
		if (c->kind == INVALID_LID && c->time <= e->scope.until &&
		    port_of(e, c))
			*PUSH(&ports) = port_of(e, c);
	if (!ports.count)
		return;
	s = symptom_add(
		symptoms, CAUSE_MANAGER, WARNING, ports.list[0],
		"Leave the cable; look at the subnet manager's log, and have it assign LIDs anew.");
	s->is_state = s->touches_only_listed = true;
	say(s, "%s is Active with the LID %u, which no port may have",
	    port_text(s->port).s, s->port->info.lid);
	for (size_t i = 0; ports.count > 1 && i < ports.count; i++) {
		*PUSH(&s->affected) = ports.list[i];
		*PUSH(&s->also_touched) = ports.list[i]->node;
	}
	if (ports.count > 1)
		say(s, "; %zu ports have such a LID", ports.count);
	free(ports.list);
}

void judge_complaints(const struct evidence *e, struct symptoms *symptoms)
{
	if (!e->scope.status->complaints.count)
		return;
	for (enum complaint_kind kind = 0; kind < INVALID_LID; kind++)
		judge_kind(e, kind, symptoms);
	judge_lids(e, symptoms);
}
