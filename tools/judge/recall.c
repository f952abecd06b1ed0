// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* An incident keeps the words of its finding, and adds symptoms for what the rules cannot see. */
#include "incidents.h"

#include <math.h>

static struct ports ports_of(const struct evidence *e,
			     const struct incident *one)
{
	struct ports ports = { 0 };

	for_each_in(place, &one->links) {
		const struct link *link = link_in(e, *place);

		/* The end that counted, if that is still there. */
		if (link)
			*PUSH(&ports) =
				link->ends[link->ends[1] &&
					   link->ends[1]->node->info.guid ==
						   one->worst.port.guid];
	}
	return ports;
}

/* A symptom of a whole incident: on its link, or on the switch or host that its links share. */
static struct symptom *add_for(const struct evidence *e,
			       const struct incident *one,
			       const struct ports *links,
			       enum severity severity,
			       struct symptoms *symptoms)
{
	struct node *node =
		one->shared == PART_SWITCH ?
			fabric_find(&e->snapshot->fabric, one->place.guid[0]) :
			NULL;
	const struct port *first = links->list[0];
	struct symptom *s =
		symptom_add(symptoms,
			    is_held(one) && one->worst.cause != CAUSE_PHYSICAL ?
				    one->held_for :
				    one->worst.cause,
			    severity, node ? node->ports : first, "");

	s->place = one->place;
	s->began = one->opened;
	s->is_summary = links->count > 1 || one->shared >= PART_SWITCH;
	s->touches_only_listed = node;
	if (one->shared == PART_HOST && port_is_cabled(first))
		s->host = (first->node->info.kind == HOST ? first : first->peer)
				  ->node;
	for_each_in(port, links) {
		if (!s->is_summary || !port_is_cabled(*port))
			continue;
		*PUSH(&s->also_touched) = (*port)->node;
		*PUSH(&s->also_touched) = (*port)->peer->node;
		if (node || s->host)
			*PUSH(&s->affected) =
				(*port)->node == node ||
						(s->host &&
						 (*port)->node->info.kind ==
							 HOST) ?
					*port :
					(*port)->peer;
	}
	return s;
}

static void say_failure(struct symptom *s, const struct incident *one)
{
	const struct repair_step *step = last_step(one);

	if (!step || !step->failed)
		return;
	s->repairs_from = s->summary.len;
	say(s, "; it %s since it was repaired at %s",
	    s->is_state && s->began <= step->time ? "has not recovered" :
						    "has failed again",
	    time_text(step->time).s);
	if (one->steps.count > 1)
		say(s, ", the last of %zu repairs", one->steps.count);
}

static void say_recalled(struct symptom *s, const struct incident *one)
{
	const char *summary = one->worst.summary ? one->worst.summary : ".";

	s->is_recalled = true;
	s->blames_cable = s->port->num || s->affected.count;
	s->time = one->last_event;
	s->part = s->blames_cable ? NO_PART : PART_SWITCH;
	advise(s,
	       "Check the switch's power, temperature and log, and mark it repaired.");
	say(s, "%.*s; it last showed at %s", (int)strlen(summary) - 1, summary,
	    time_text(one->last_event).s);
	if (one->steps.count)
		say_failure(s, one);
	else if (one->critical_since || one->is_second_fault)
		say(s, ", and nobody has acted since%s",
		    one->is_second_fault ?
			    "; it is its second fault within a month" :
			    "");
	else
		say(s, ", and ends after %s more of being watched",
		    duration_text((double)later(0, DAY_MS - one->clean_ms) /
				  1000)
			    .s);
}

static void say_together(struct symptom *s, const struct incident *one)
{
	size_t links = 0;

	for_each_in(link, &one->links)
		links += link->num[0] != 0;
	s->blames_cable = true;
	s->time = one->last_event;
	s->weight = (double)links;
	say(s,
	    one->shared == PART_SWITCH ?
		    "%zu links of this switch began to fail together, at %s" :
		    "all %zu rails of this host began to fail together, at %s",
	    links, time_text(one->first_event).s);
	say_failure(s, one);
}

static void say_proving(const struct evidence *e, struct symptom *s,
			const struct incident *one)
{
	const struct repair_step *step = last_step(one);
	bool needs_registers;

	s->is_proving = true;
	s->began = step->time;
	s->wait_ms = length_of_proof(e, one, later(step->time, one->last_event),
				     &needs_registers);
	advise(s, "Wait; this ends by itself if the link stays clean.");
	say(s,
	    "the repair at %s is not proven yet: the link must be read clean for %s and a whole sweep%s",
	    time_text(step->time).s, duration_text((double)s->wait_ms / 1000).s,
	    needs_registers ? ", and in a whole reading of its error rates" :
			      "");
}

static void say_probation(struct symptom *s, const struct incident *one)
{
	s->is_proving = s->drains = s->severity > INFO;
	s->is_recalled = true;
	s->began = last_step(one)->proven;
	s->wait_ms = later(0, length_of_probation(one) - one->clean_ms);
	advise(s, "Wait; this ends by itself if the link stays clean.");
	say(s, "the repair at %s is on probation for %s more%s",
	    time_text(last_step(one)->time).s,
	    duration_text((double)s->wait_ms / 1000).s,
	    one->needs_traffic ? " with traffic" : "");
	if (s->drains)
		say(s,
		    ", and takes no job meanwhile, since %zu repairs have failed",
		    count_failures(one));
}

/* The worst that the rules show of it: of its held fault, and of whatever drains. */
static void look_at_symptoms(const struct incident *one,
			     const struct assigned *own, enum severity *fault,
			     enum severity *any)
{
	*fault = *any = INFO;
	for_each_in(each, own) {
		struct symptom *s = *each;

		if (is_held_fault(s))
			*fault = MAX(*fault, s->severity);
		if (s->drains)
			*any = MAX(*any, s->severity);
		if (s->blames_cable && s->severity > INFO &&
		    one->shared < PART_SWITCH)
			say_failure(s, one);
	}
}

void tell_of_incident(const struct evidence *e, const struct incidents *all,
		      size_t number, const struct assigned *own,
		      struct symptoms *symptoms)
{
	const struct incident *one = &all->list[number - 1];
	enum severity fault, any,
		held = one->critical_since ? CRITICAL : WARNING;
	enum incident_state state = state_of(one);
	struct ports links;
	struct symptom *s = NULL;

	if (!is_held(one) && !one->steps.count)
		return;
	links = ports_of(e, one);
	look_at_symptoms(one, own, &fault, &any);
	if (!links.count)
		return;
	if (state == OPEN && is_held(one) && fault < held)
		say_recalled(s = add_for(e, one, &links, held, symptoms), one);
	else if (fault && one->shared >= PART_SWITCH)
		say_together(s = add_for(e, one, &links, fault, symptoms), one);
	else if (state == PROVING && !any && calls_for_proof(one->worst.cause))
		say_proving(e, s = add_for(e, one, &links, WARNING, symptoms),
			    one);
	else if (state == PROBATION && is_held(one))
		say_probation(s = add_for(e, one, &links,
					  drains_on_probation(one) ? WARNING :
								     INFO,
					  symptoms),
			      one);
	if (s) {
		s->incident = number;
		mark_symptom(e, s);
	}
	free(links.list);
}

static void add_reading(struct buf *b, const char *what, float value)
{
	if (!isnan(value))
		buf_printf(b, "%s %s %.2g",
			   b->data[b->len - 1] == ':' ? "" : ",", what, value);
}

/* What the modules at both ends told, for the vendor; or NULL. */
static char *readings_of(const struct port *port)
{
	const struct port *ends[] = { port, peer_of(port) };
	struct buf b = { 0 };

	for (int end = 0; end < 2 && ends[end]; end++) {
		const struct phy *phy = ends[end]->phy;

		if (!phy || (isnan(phy->ber[RAW_BER]) &&
			     isnan(phy->ber[EFFECTIVE_BER]) &&
			     isnan(lowest_power(phy->module.rx_power)) &&
			     isnan(phy->module.temperature)))
			continue;
		buf_printf(&b, "%s%s:", b.len ? "; " : "",
			   port_text(ends[end]).s);
		add_reading(&b, "raw BER", phy->ber[RAW_BER]);
		add_reading(&b, "effective BER", phy->ber[EFFECTIVE_BER]);
		add_reading(&b, "dBm sent", lowest_power(phy->module.tx_power));
		add_reading(&b, "dBm received",
			    lowest_power(phy->module.rx_power));
		add_reading(&b, "degrees C", phy->module.temperature);
	}
	return b.len ? buf_text(&b) : NULL;
}

static bool is_as_bad(const struct symptom *s, const struct description *worst)
{
	if (s->severity != worst->severity)
		return s->severity > worst->severity;
	return s->cause != worst->cause ? s->cause < worst->cause :
					  s->weight >= worst->weight;
}

void describe_incident(const struct evidence *e, const struct finding *f)
{
	struct description *worst = &f->incident->worst;
	const struct symptom *s = f->symptoms.list,
			     *end = s + f->symptoms.count;
	char *summary;

	while (s < end && (s->is_proving || s->is_recalled))
		s++;
	if (s == end || s->severity == INFO || !is_as_bad(s, worst))
		return;
	summary = summary_sentence(s);
	if (s->repairs_from)
		memcpy(summary + s->repairs_from, ".", 2);
	/* A state that only goes on is no news. */
	if (worst->summary && s->severity == worst->severity &&
	    !strcmp(summary, worst->summary)) {
		free(summary);
		return;
	}
	description_free(worst);
	*worst = (struct description){
		.severity = s->severity,
		.cause = s->cause,
		.weight = s->weight,
		.port = end_copy(subject_of(s, 0)),
		.peer = end_copy(subject_of(s, 1)),
		.summary = summary,
		.readings = s->port ? readings_of(s->port) : NULL,
		.cable = f->cable,
		.hosts = texts_copy(&f->hosts),
		.time = e->now,
	};
	for_each_in(port, &s->affected)
		*PUSH(&worst->nodes) = place_of_node((*port)->node->info.guid);
	for_each_in(port, &s->affected)
		if (s->is_summary && port_is_cabled(*port))
			*PUSH(&worst->nodes) =
				place_of_node((*port)->peer->node->info.guid);
}
