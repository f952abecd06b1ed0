// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "changes.h"

#include <strings.h>

#include "tools/client/health.h"
#include "tools/report/report.h"

#define BLIND_ID "collector"
#define SAVE_PERIOD_MS \
	300000 /* of the time for which hosts have been drained */

static bool is_worse(struct grade now, struct grade then)
{
	if (now.is_down && !then.is_down)
		return true;
	if (now.severity != then.severity)
		return now.severity > then.severity;
	return now.cause < then.cause;
}

static bool has_warning(const struct finding *f, enum cause cause)
{
	for_each_in(s, &f->symptoms)
		if (s->severity > INFO && s->cause == cause)
			return true;
	return false;
}

static struct grade grade_of(const struct finding *f)
{
	return (struct grade){ f->symptoms.list->severity,
			       f->symptoms.list->cause,
			       has_warning(f, CAUSE_LINK_DOWN) };
}

static struct grade stored_grade(struct finding_record r)
{
	return (struct grade){ r.severity, r.cause,
			       r.warnings & BIT(CAUSE_LINK_DOWN) };
}

/* Among the first `count`, the one of this finding; or NULL. */
static struct tracked *find_tracked(const struct tracker *t, size_t count,
				    struct finding_id id)
{
	for (size_t i = 0; i < count; i++)
		if (!strcmp(t->incidents.list[i].incident.id.s, id.s))
			return &t->incidents.list[i];
	return NULL;
}

void tracker_resume(struct tracker *t, struct incidents stored)
{
	size_t known = t->incidents.count;

	for_each_in(one, &stored) {
		struct tracked *same = find_tracked(t, known, one->id);
		const struct finding_record r = read_finding(one->record);

		if (same) {
			same->incident.opened = one->opened;
			same->incident.drained_ms += one->drained_ms;
			incident_free(one);
			continue;
		}
		*PUSH(&t->incidents) = (struct tracked){
			*one, place_of_ends(r.port, r.peer), stored_grade(r),
			stored_grade(read_finding(one->told))
		};
	}
	free(stored.list);
}

static void tell(json_t *changes, const json_t *record, const char *change)
{
	json_t *copy = must(json_deep_copy(record));

	json_object_set_new(copy, "change", json_string(change));
	json_array_append_new(changes, copy);
}

static void tell_if_worse(struct tracked *one, struct grade grade,
			  json_t *record, json_t *changes)
{
	if (one->incident.told && !is_worse(grade, one->told))
		return;
	tell(changes, record, one->incident.told ? "worsened" : "opened");
	json_decref(one->incident.told);
	one->incident.told = json_deep_copy(record);
	one->told = grade;
	one->is_unsaved = true;
}

/* Returns whether it is. */
static bool keep_if_worse(struct tracked *one, struct grade grade,
			  json_t *record)
{
	if (one->incident.record && !is_worse(grade, one->worst))
		return false;
	json_decref(one->incident.record);
	one->incident.record = json_deep_copy(record);
	one->worst = grade;
	one->is_unsaved = true;
	return true;
}

static void close_incident(struct tracked *one, int64_t time, json_t *changes)
{
	if (one->incident.told)
		tell(changes, one->incident.told, "closed");
	one->incident.closed = later(time, one->incident.opened);
	one->is_unsaved = true;
}

/* News of the watching itself, in the shape of a finding. */
static json_t *own_record(const char *id, enum severity severity,
			  json_t *summary, const char *action, int64_t time)
{
	return json_pack(
		"{ss ss ss sn sn so ss so s[] s[] ss so sb sn s[] s[]}", "type",
		"finding", "severity", severity_names[severity], "cause", id,
		"port", "peer", "summary", summary, "action", action, "time",
		time_json(time), "affected", "also", "id", id, "opened",
		time_json(time), "drain", false, "mark", "repairs", "hosts");
}

/* A poller names the master, and a plugin says whether its own OpenSM is. */
static const char *manager_of(const struct status *s)
{
	if (s->collector == POLLER)
		return s->master;
	return !strcmp(s->sm_state, "master") ||
			       !strcmp(s->sm_state, "standby") ?
		       s->sm_state :
		       "";
}

static json_t *takeover_summary(const struct status *s)
{
	if (s->collector == POLLER)
		return json_sprintf(
			"The subnet manager on port %s has taken over.",
			s->master);
	return json_sprintf(
		strcmp(s->sm_state, "master") ?
			"Another subnet manager has taken over from the one on \"%s\"." :
			"The subnet manager on \"%s\" has taken over as master.",
		s->host);
}

static void look_for_takeover(struct tracker *t, const char *socket,
			      const struct status *s, json_t *changes)
{
	const char *was = get_text(t->managers, socket), *is = manager_of(s);

	if (!*is || !strcmp(was, is))
		return;
	if (*was && (*was == '0') == (*is == '0')) {
		json_t *record = own_record(
			"takeover", WARNING, takeover_summary(s),
			"Check the former master, and that both have the same configuration.",
			s->time);

		tell(changes, record, "opened");
		json_decref(record);
	}
	json_object_set_new(t->managers, socket, json_string(is));
}

/* One that is only starting is not lost. */
static bool is_lost(const struct status *s)
{
	return !s || is_stale(s) || s->nodes == 1;
}

static void open_blindness(struct tracker *t, const struct judgement *j,
			   json_t *changes)
{
	const struct texts *troubles = &j->snapshot.troubles;
	bool partly = j->sight == SEES_ALL;
	const struct grade grade = { partly ? WARNING : CRITICAL, NO_CAUSE };
	json_t *record = own_record(
		BLIND_ID, grade.severity,
		partly ?
			json_sprintf("One of the collectors is lost: %s.",
				     troubles->count ? troubles->list[0] : "") :
			json_sprintf("The fabric is not being watched: %s.",
				     j->why.text),
		"Run \"ibwatch status\" on the collector's host.",
		j->snapshot.now);
	struct tracked *open = NULL;

	for_each_in(one, &t->incidents)
		if (!one->incident.closed &&
		    !strcmp(one->incident.id.s, BLIND_ID))
			open = one;
	if (!open) {
		open = PUSH(&t->incidents);
		open->incident =
			(struct incident){ { BLIND_ID }, j->snapshot.now };
	}
	keep_if_worse(open, grade, record);
	tell_if_worse(open, grade, record, changes);
	json_decref(record);
}

/* Those of its link's repairs that were made since it opened. */
static json_t *own_repairs(const struct tracked *one, struct repairs repairs)
{
	while (repairs.count && repairs.list->time < one->incident.opened) {
		repairs.list++;
		repairs.count--;
	}
	return repairs_json(&repairs);
}

static void keep_repairs(struct tracked *one, struct repairs repairs)
{
	json_t *own = own_repairs(one, repairs);

	one->is_unsaved |= !json_equal(
		own, json_object_get(one->incident.record, "repairs"));
	json_object_set_new(one->incident.record, "repairs", own);
}

/* A repair and its proof can both fall between two looks. */
static void keep_last_repairs(struct tracked *one, const struct judgement *j,
			      const struct inventory *inventory,
			      struct place place)
{
	const struct port *port = port_at_place(&j->snapshot.fabric, &place, 0);
	struct repairs repairs;

	if (!port || !same_place(place_of(port), place))
		return;
	repairs = repairs_at(j, inventory, port);
	keep_repairs(one, repairs);
	free(repairs.list);
}

/* It keeps each finding at its worst, so that wavering is told only once. */
static void follow(struct tracked *one, const struct finding *f,
		   json_t *changes)
{
	const struct grade grade = grade_of(f);
	bool is_quiet = is_marked(f, KNOWN) || is_marked(f, MAINTENANCE);
	json_t *record;

	/* If the repair then fails, that is news again. */
	if (f->symptoms.list->is_proving)
		one->told = (struct grade){ WARNING, NO_CAUSE };
	is_quiet |= f->symptoms.list->is_proving && one->incident.told;
	if (one->incident.record && !is_worse(grade, one->worst) &&
	    !f->repairs.count &&
	    (is_quiet || (one->incident.told && !is_worse(grade, one->told))))
		return;
	record = finding_json((struct view){ f });
	if (keep_if_worse(one, grade, record))
		one->place = place_of(f->symptoms.list->port);
	keep_repairs(one, f->repairs);
	if (!is_quiet)
		tell_if_worse(one, grade, record, changes);
	json_decref(record);
}

/* Whether a link or switch is where it cannot be seen, and so cannot be called mended. */
static bool is_out_of_sight(const struct judgement *j, struct place place,
			    int end)
{
	const struct port *port =
		port_at_place(&j->snapshot.fabric, &place, end);

	if (!port)
		return false;
	return port->num ? port_is_cabled(port) && port->state != LINK_UP :
			   !port->node->present;
}

/* Returns the finding that goes on with it, or NULL. */
static const struct finding *close_if_over(struct tracked *one,
					   const struct judgement *j,
					   const struct inventory *inventory,
					   json_t *changes)
{
	const struct place place = one->place;
	const struct finding *f = strcmp(one->incident.id.s, BLIND_ID) ?
					  finding_at(&j->findings, place) :
					  NULL;
	bool is_serious = f && f->symptoms.list->severity > INFO;

	/* A switch that has come back has a new fault, if it is flapping. */
	if (is_serious && (one->worst.cause != CAUSE_SWITCH_DOWN ||
			   has_warning(f, CAUSE_SWITCH_DOWN)))
		return f;
	if (j->sight == SEES_ALL && !(f && is_marked(f, MAINTENANCE)) &&
	    !is_out_of_sight(j, place, 0) && !is_out_of_sight(j, place, 1) &&
	    (place.guid[0] || !j->snapshot.troubles.count)) {
		keep_last_repairs(one, j, inventory, place);
		close_incident(one, j->time, changes);
	}
	return is_serious && !one->incident.closed ? f : NULL;
}

/* A host that an incident keeps drained. */
struct drained_host {
	const char *name;
	const struct finding *finding;
	struct tracked *tracked;
};

/* Within a host, its worst finding comes first. */
static int by_host(const void *x, const void *y)
{
	const struct drained_host *a = x, *b = y;
	int order = strcasecmp(a->name, b->name);

	return order ? order : COMPARE(a->finding, b->finding);
}

static void add_drained_time(struct tracked *one, int64_t from, int64_t to)
{
	one->incident.drained_ms += to - from;
	one->is_unsaved |= from / SAVE_PERIOD_MS != to / SAVE_PERIOD_MS;
}

/* Gives each host's time since the last look to the worst incident that drains it. */
static void count_drained_time(struct tracker *t, const struct judgement *j,
			       const size_t *tracked)
{
	struct {
		struct drained_host *list;
		size_t count;
	} hosts = { 0 };

	for_each_in(f, &j->findings) {
		size_t n = tracked[f - j->findings.list];
		struct tracked *one;

		if (!n || !f->drain)
			continue;
		one = &t->incidents.list[n - 1];
		/* Its adapter does not say which host it is in. */
		if (!f->hosts.count)
			add_drained_time(one, t->last_look, j->time);
		for_each_in(name, &f->hosts)
			*PUSH(&hosts) = (struct drained_host){ *name, f, one };
	}
	SORT(hosts.list, hosts.count, by_host);
	for_each_in(host, &hosts)
		if (host == hosts.list ||
		    strcasecmp(host[-1].name, host->name) != 0)
			add_drained_time(host->tracked, t->last_look, j->time);
	free(hosts.list);
}

static void follow_findings(struct tracker *t, const struct judgement *j,
			    const struct inventory *inventory, json_t *changes)
{
	size_t *tracked = NEW_ARRAY(size_t, j->findings.count); /* from 1 */

	for_each_in(one, &t->incidents) {
		const struct finding *f =
			one->incident.closed ?
				NULL :
				close_if_over(one, j, inventory, changes);

		if (f)
			tracked[f - j->findings.list] =
				(size_t)(one - t->incidents.list) + 1;
	}
	if (t->saw_all && j->sight == SEES_ALL && j->time > t->last_look)
		count_drained_time(t, j, tracked);
	for_each_in(f, &j->findings) {
		size_t n = tracked[f - j->findings.list];
		struct tracked *one;

		if (f->symptoms.list->severity == INFO)
			continue;
		one = n ? &t->incidents.list[n - 1] : PUSH(&t->incidents);
		/* It may have been mere information at the last look. */
		if (!n)
			one->incident = (struct incident){
				id_of_place(f->place),
				later(f->opened, t->last_look)
			};
		follow(one, f, changes);
	}
	t->last_look = j->time;
	free(tracked);
}

void tracker_look(struct tracker *t, const struct judgement *j,
		  const struct inventory *inventory, const char *const *sockets,
		  size_t n_sockets, json_t *changes)
{
	bool any_lost = j->sight == SEES_NO_PAST;

	for (size_t i = 0; i < n_sockets; i++) {
		if (j->snapshot.sources[i])
			look_for_takeover(t, sockets[i], j->snapshot.sources[i],
					  changes);
		any_lost |= is_lost(j->snapshot.sources[i]);
	}
	if (any_lost)
		open_blindness(t, j, changes);
	/*
	 * A collector that is starting will soon see all. One that has stopped reading
	 * counters may not, and so what it does see must be told.
	 */
	if (j->sight == SEES_ALL ||
	    (j->sight == SEES_CABLING && is_stale(j->snapshot.status)))
		follow_findings(t, j, inventory, changes);
	t->saw_all = j->sight == SEES_ALL;
}

void tracker_saved(struct tracker *t)
{
	size_t kept = 0;

	for_each_in(one, &t->incidents) {
		one->is_unsaved = false;
		if (one->incident.closed)
			incident_free(&one->incident);
		else
			t->incidents.list[kept++] = *one;
	}
	t->incidents.count = kept;
}

void tracker_free(struct tracker *t)
{
	for_each_in(one, &t->incidents)
		incident_free(&one->incident);
	free(t->incidents.list);
}
