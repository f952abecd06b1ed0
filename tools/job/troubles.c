// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* What lay on a job's routes: incidents whatever became of them, outages, and what the rules show. */
#include "job.h"

bool showed_in(const struct job *job, const struct symptom *s)
{
	static const struct moments never;

	if (s->began > job->window.until)
		return false;
	if (s->is_state)
		return true;
	if (s->time && s->time < job->window.since &&
	    s->cause != CAUSE_CONGESTION)
		return false;
	return moments_meet(&s->when, &job->moments) ||
	       !memcmp(&s->when, &never, sizeof(never));
}

/* Of all that a symptom touches, what bears most on the job. */
static enum where nearness_of(const struct job *job, const struct symptom *s)
{
	enum where most = s->port ? where_is(job, s->port) : NOWHERE;

	for_each_in(node, &s->also_touched)
		if (job->chosen[(*node)->index])
			return OWN;
	for_each_in(port, &s->affected)
		most = MAX(most, where_is(job, *port));
	return most;
}

/* What was wrong on the routes, but did not show while the job ran, is only information. */
static void spare_if_missed(const struct job *job, struct symptom *s)
{
	if (!showed_in(job, s))
		s->severity = s->for_its_host = INFO;
}

/* What is to be done about a fault of the job's time follows from how its incident stands today. */
static void advise_on_past(struct symptom *s, const struct incident *one)
{
	if (one->closed)
		advise(s, "Nothing; it %s at %s.",
		       one->outcome == WAS_REPAIRED ? "was closed as repaired" :
		       one->outcome == WAS_DISMISSED ? "was dismissed" :
						       "had ended by itself",
		       time_text(one->closed).s);
	else if (state_of(one) == OPEN)
		advise(s, "It is still open; see \"ibwatch diagnose\".");
	else
		advise(s, "Nothing; it has been repaired since.");
}

/* Each incident as it is today. Those of the judgement keep their places, by which its symptoms know them. */
static void list_incidents(struct job *job)
{
	const struct incidents *judged =
		&job->source.judgement->memory.incidents;

	job->incidents = (struct incidents){ COPY_LIST(judged), judged->count };
	for (size_t i = 0;
	     job->source.incidents && i < job->source.incidents->count; i++) {
		const struct incident *today = &job->source.incidents->list[i];
		const struct incident *then = find_incident(judged, today);

		*(then ? &job->incidents.list[then - judged->list] :
			 PUSH(&job->incidents)) = *today;
	}
}

/*
 * The job tells of outages itself, with their times, and of a repaired fault as it was.
 * What has no port is drain_limit, which touches no traffic.
 */
static bool is_left_out(const struct symptom *s)
{
	return !s->port || s->is_remark || s->is_folded || s->is_proving ||
	       s->wait_ms ||
	       (s->severity == INFO &&
		(s->is_drop || s->cause == CAUSE_REBOOT));
}

struct stalls_near {
	struct stall_near {
		const struct symptom *symptom;
		enum where where;
	} * list;
	size_t count;
};

static int nearest_first(const void *x, const void *y)
{
	const struct stall_near *a = x, *b = y;

	if (a->where != b->where)
		return COMPARE(b->where, a->where);
	return COMPARE(b->symptom->weight, a->symptom->weight);
}

static void copy_stalls(struct job *job, struct stalls_near *stalls)
{
	if (job->source.is_for_text && stalls->count > STALLS_IN_TEXT) {
		SORT(stalls->list, stalls->count, nearest_first);
		job->stalls_left_out = stalls->count - STALLS_IN_TEXT;
		stalls->count = STALLS_IN_TEXT;
	}
	for_each_in(stall, stalls)
		*PUSH(&job->symptoms) = symptom_copy(stall->symptom);
}

static void copy_symptoms(struct job *job, bool *is_told)
{
	struct stalls_near stalls = { 0 };

	for_each_in(s, &job->source.judgement->symptoms) {
		const struct incident *one =
			s->incident ? &job->incidents.list[s->incident - 1] :
				      NULL;
		bool was_open = one && (!one->closed ||
					one->closed >= job->window.since);
		bool showed = showed_in(job, s);
		struct symptom *copy;
		enum where where;

		if (is_left_out(s) || !(showed || was_open) ||
		    !(where = nearness_of(job, s)))
			continue;
		if (s->cause == CAUSE_CONGESTION && s->severity == INFO) {
			if (showed)
				*PUSH(&stalls) =
					(struct stall_near){ s, where };
			continue;
		}
		copy = PUSH(&job->symptoms);
		*copy = symptom_copy(s);
		spare_if_missed(job, copy);
		/* A state that goes on after a repair keeps its advice. */
		if (one &&
		    (one->closed || (state_of(one) != OPEN && !s->is_state)))
			advise_on_past(copy, one);
		if (one && s->severity > INFO)
			is_told[s->incident - 1] = true;
	}
	copy_stalls(job, &stalls);
	free(stalls.list);
}

/* Where an incident was at its worst, or else where it is now; or NULL. */
static const struct port *port_of_incident(const struct fabric *fabric,
					   const struct incident *one)
{
	const struct description *d = &one->worst;
	const struct port *port =
		node_port(fabric_find(fabric, d->port.guid), d->port.num);

	if (port && same_place(place_of(port), place_of_ends(d->port, d->peer)))
		return port;
	if (link_at_place(fabric, one->place))
		return link_at_place(fabric, one->place);
	for_each_in(link, &one->links)
		if (link_at_place(fabric, *link))
			return link_at_place(fabric, *link);
	return port;
}

static bool touches_job(const struct job *job, const struct incident *one,
			const struct port *port)
{
	for_each_in(place, &one->worst.nodes) {
		const struct node *node = fabric_find(
			&job->judgement.snapshot.fabric, place->guid[0]);

		if (node && job->chosen[node->index])
			return true;
	}
	return where_is(job, port);
}

static void add_incident(struct job *job, size_t number)
{
	const struct fabric *fabric = &job->judgement.snapshot.fabric;
	const struct incident *one = &job->incidents.list[number - 1];
	const struct description *d = &one->worst;
	const struct port *port = port_of_incident(fabric, one);
	struct symptom *s;

	if (!port || !d->summary || !touches_job(job, one, port))
		return;
	s = symptom_add(&job->symptoms, d->cause, d->severity, port, "");
	s->incident = number;
	s->place = one->closed ? s->place : one->place;
	s->drains = false;
	s->weight = d->weight;
	s->began = is_held(one) && one->first_event ? one->first_event :
						      one->opened;
	s->time = is_held(one) ? one->last_event : one->closed;
	s->touches_only_listed = one->shared == PART_SWITCH ||
				 d->cause == CAUSE_MANAGER;
	for_each_in(place, &d->nodes)
		if (fabric_find(fabric, place->guid[0]))
			*PUSH(&s->also_touched) =
				fabric_find(fabric, place->guid[0]);
	say(s, "%.*s", (int)strlen(d->summary) - !!*d->summary, d->summary);
	advise_on_past(s, one);
	spare_if_missed(job, s);
}

/* The outages of a link, or all that one restart explains. */
struct outage_sum {
	struct place place;
	const struct port *port;
	enum explanation explanation;
	uint32_t count; /* at the link that had the most */
	int64_t first, last;
	enum where where;
};

/* The port that stands for what an outage was of. */
static const struct port *subject_of_outage(const struct job *job,
					    const struct port *link,
					    const struct outage *o)
{
	struct node *device =
		fabric_find(&job->judgement.snapshot.fabric, o->device);
	const struct port *first = link;

	if (device && o->explanation == SWITCH_RESTART)
		return device->ports;
	if (!device || o->explanation != HOST_REBOOT)
		return link;
	for_each_adapter(adapter, device, job->judgement.survey.hosts)
		for_each_port(port, adapter)
			if (port_is_cabled(port) &&
			    job->chosen[adapter->index] &&
			    port_order(port, first->node->info.kind == HOST ?
						     first :
						     first->peer) < 0)
				first = port;
	return first->node->info.kind == HOST ? first->peer : first;
}

static void sum_outages(const struct job *job, struct hash_table *sums,
			const struct port *link, struct outages outages)
{
	const struct port *previous = NULL;
	uint32_t count = 0;

	for_each_in(o, &outages) {
		const struct port *port;
		struct outage_sum *sum;

		/* One that goes on is a finding of the judgement. */
		if (o->earliest > job->window.until || o->to == ONGOING)
			continue;
		port = subject_of_outage(job, link, o);
		sum = item_at(sums, place_of(port), sizeof(*sum));
		count = (port == previous ? count : 0) + o->count;
		sum->explanation = !sum->port || sum->explanation ==
							   o->explanation ?
					   o->explanation :
					   UNEXPLAINED;
		sum->port = port;
		sum->count = MAX(sum->count, count);
		sum->first = sum->first ? earlier(sum->first, o->earliest) :
					  o->earliest;
		sum->last = later(sum->last, o->to);
		sum->where = MAX(sum->where, where_is(job, link));
		previous = port;
	}
}

static void report_outages(struct job *job, const struct outage_sum *sum)
{
	static const char *const what[] = {
		[UNEXPLAINED] = "the link went down",
		[PENDING] = "the link went down",
		[SWITCH_RESTART] = "the switch restarted",
		[HOST_REBOOT] = "the host restarted",
		[ADAPTER_RESET] = "the adapter was reset",
		[COMMAND] = "a command took the link down",
		[REPAIR] = "the link went down before or in a repair",
		[MAINTENANCE_WORK] = "the link went down in maintenance",
	};
	bool is_restart = sum->explanation > PENDING &&
			  sum->explanation < REPAIR;
	struct symptom *s = symptom_add(
		&job->symptoms, is_restart ? CAUSE_REBOOT : CAUSE_LINK_DOWN,
		sum->where > POSSIBLE ? WARNING : INFO, sum->port,
		"Nothing; it is up again. Run the job anew if it failed then.");
	const struct finding *live =
		finding_at(&job->source.judgement->findings, s->place);
	const struct port *peer = peer_of(sum->port);

	s->place = live ? live->place : s->place;
	if (sum->explanation == HOST_REBOOT && peer && is_adapter(peer->node) &&
	    has_several_cables(peer->node, job->judgement.survey.hosts))
		s->host = peer->node;
	s->drains = false;
	s->began = sum->first;
	s->time = sum->last;
	s->weight = -1; /* after an incident that tells more */
	say(s, "%s %s between %s and %s", what[sum->explanation],
	    times_text(sum->count).s, time_text(sum->first).s,
	    time_text(sum->last).s);
}

static void add_outages(struct job *job)
{
	struct hash_table sums = { PLACE_KEY_SIZE };

	for_each_in_table(struct outages, all,
			  &job->source.judgement->outages) {
		const struct outages late =
			outages_from(all, job->window.since);
		const struct port *link =
			late.count ?
				link_at_place(&job->judgement.snapshot.fabric,
					      all->place) :
				NULL;

		if (link && port_is_cabled(link) && where_is(job, link))
			sum_outages(job, &sums,
				    port_leads(link, link->peer) ? link :
								   link->peer,
				    late);
	}
	for_each_in_table(struct outage_sum, sum, &sums)
		report_outages(job, sum);
	items_free(&sums);
}

void gather_symptoms(struct job *job)
{
	bool *is_told;

	list_incidents(job);
	is_told = NEW_ARRAY(bool, job->incidents.count);
	copy_symptoms(job, is_told);
	for_each_in(one, &job->incidents) {
		size_t i = (size_t)(one - job->incidents.list);
		int64_t began = one->first_event ?
					earlier(one->first_event, one->opened) :
					one->opened;

		if (!is_told[i] && !one->is_absorbed &&
		    began <= job->window.until &&
		    (!one->closed || one->closed >= job->window.since))
			add_incident(job, i + 1);
	}
	add_outages(job);
	free(is_told);
}
