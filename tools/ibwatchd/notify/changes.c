// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "changes.h"

#include "tools/client/health.h"
#include "tools/report/report.h"

/* How bad a finding is, for telling whether it has become worse. */
struct grade {
	enum severity severity;
	enum cause cause;
	bool is_down;
	bool is_of_many_links; /* that have failed together */
	size_t failures; /* of its repairs */
	size_t hosts;
};

static bool is_news(struct grade now, struct grade told)
{
	if (now.is_down > told.is_down ||
	    now.is_of_many_links > told.is_of_many_links ||
	    now.failures > told.failures ||
	    (now.is_down && now.hosts > 2 * told.hosts))
		return true;
	return now.severity != told.severity ? now.severity > told.severity :
					       now.cause < told.cause;
}

static bool warns_of_a_down_link(const json_t *symptom)
{
	return severity_named(get_text(symptom, "severity")) > INFO &&
	       cause_named(get_text(symptom, "cause")) == CAUSE_LINK_DOWN &&
	       !get_bool(symptom, "proving");
}

static struct grade grade_of(const json_t *record)
{
	const json_t *also = json_object_get(record, "also"),
		     *steps = json_object_get(record, "steps");
	struct grade grade = {
		.severity = severity_named(get_text(record, "severity")),
		.cause = cause_named(get_text(record, "cause")),
		.is_down = warns_of_a_down_link(record),
		.hosts = json_array_size(json_object_get(record, "hosts")),
	};

	grade.is_of_many_links = may_be_of_a_cable(grade.cause) &&
				 !get_end(json_object_get(record, "peer")).name;
	for (size_t i = 0; i < json_array_size(also); i++)
		grade.is_down |= warns_of_a_down_link(json_array_get(also, i));
	for (size_t i = 0; i < json_array_size(steps); i++)
		grade.failures += !!get_ms(json_array_get(steps, i), "failed");
	return grade;
}

static struct told *find_told(const struct tracker *t, const char *id)
{
	for_each_in(one, &t->told)
		if (!strcmp(one->id.s, id))
			return one;
	return NULL;
}

static void add_change(json_t *changes, const json_t *record,
		       const char *change)
{
	json_t *copy = must(json_deep_copy(record));

	json_object_set_new(copy, "change", json_string(change));
	json_array_append_new(changes, copy);
}

/*
 * Takes over the record, and tells of it if it is worse than what was last told. So a
 * severity that goes up and down is told once. A fault that is back with less severity
 * than before has opened anew.
 */
static void tell_if_news(struct tracker *t, const struct incident *one,
			 json_t *record, json_t *changes)
{
	struct told *told = find_told(t, one->id.s);
	const struct grade now = grade_of(record),
			   before = told ? grade_of(told->record) : now;

	if (told && (get_bool(record, "proving") || !is_news(now, before))) {
		json_decref(record);
		return;
	}
	add_change(changes, record,
		   told && now.severity >= before.severity ? "worsened" :
							     "opened");
	told = told ? told : PUSH(&t->told);
	json_decref(told->record);
	*told = (struct told){ one->id, one->opened, record };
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

static struct master *master_at(struct tracker *t, const char *socket)
{
	for_each_in(master, &t->masters)
		if (!strcmp(master->socket, socket))
			return master;
	*PUSH(&t->masters) =
		(struct master){ copy_text(socket), copy_text("") };
	return &t->masters.list[t->masters.count - 1];
}

/* A poller may take over a plugin's socket. It names the master by GUID, and that is no takeover. */
static bool is_a_guid(const char *name)
{
	return !strncmp(name, "0x", 2);
}

static void look_for_takeover(struct tracker *t, const char *socket,
			      const struct status *s, json_t *changes)
{
	struct master *was = master_at(t, socket);
	const char *is = manager_of(s);

	if (!*is || !strcmp(was->name, is))
		return;
	if (*was->name && is_a_guid(was->name) == is_a_guid(is)) {
		json_t *record = watching_json(
			"takeover", WARNING, takeover_summary(s),
			"Check the former master, and that both have the same configuration.",
			s->time);

		add_change(changes, record, "opened");
		json_decref(record);
	}
	free(was->name);
	was->name = copy_text(is);
	t->is_unsaved = true;
}

/* NULL if it has been forgotten, or has become a part of another. */
static const struct incident *incident_of(const struct told *told,
					  const struct memory *memory)
{
	for_each_in(one, &memory->incidents)
		if (one->opened == told->opened && !one->is_absorbed &&
		    !strcmp(one->id.s, told->id.s))
			return one;
	return NULL;
}

/* On probation its hosts are back, and its finding is only information. */
static bool is_over(const struct incident *one, const struct published *p)
{
	const struct finding *f;

	if (!one || one->closed)
		return p->knows_history;
	f = finding_at(&p->judgement.findings, one->place);
	return state_of(one) == PROBATION && p->judgement.sight == SEES_ALL &&
	       (!f || f->symptoms.list->severity == INFO);
}

static void tell_closings(struct tracker *t, const struct published *p,
			  json_t *changes)
{
	size_t kept = 0;

	for_each_in(told, &t->told) {
		const struct incident *one = incident_of(told, &p->memory);

		if (!is_over(one, p)) {
			t->told.list[kept++] = *told;
			continue;
		}
		set_incident_members(told->record, one);
		add_change(changes, told->record, "closed");
		json_decref(told->record);
	}
	t->told.count = kept;
}

static void tell_of_collectors(struct tracker *t, const struct memory *memory,
			       json_t *changes)
{
	for_each_in(one, &memory->incidents)
		if (!one->closed && one->worst.cause == CAUSE_COLLECTOR)
			tell_if_news(t, one, collector_json(one), changes);
}

static void tell_of_findings(struct tracker *t, const struct judgement *j,
			     json_t *changes)
{
	for_each_in(f, &j->findings)
		if (f->incident && !f->incident->closed &&
		    f->symptoms.list->severity > INFO && !is_marked(f, KNOWN) &&
		    !is_marked(f, MAINTENANCE))
			tell_if_news(t, f->incident,
				     finding_json((struct view){ f }), changes);
}

void tracker_look(struct tracker *t, const struct published *p,
		  const char *const *sockets, size_t n_sockets, json_t *changes)
{
	const struct judgement *j = &p->judgement;

	for (size_t i = 0; i < n_sockets; i++)
		if (j->snapshot.sources[i])
			look_for_takeover(t, sockets[i], j->snapshot.sources[i],
					  changes);
	tell_closings(t, p, changes);
	tell_of_collectors(t, &p->memory, changes);
	if (sees_enough_to_remember(j))
		tell_of_findings(t, j, changes);
	t->is_unsaved |= json_array_size(changes);
}

void tracker_load(struct tracker *t, const json_t *note)
{
	const char *key;
	json_t *value;

	json_object_foreach(json_object_get(note, "told"), key, value) {
		struct told *told = find_told(t, key) ? NULL : PUSH(&t->told);

		if (!told)
			continue;
		*told = (struct told){ .opened = get_ms(value, "opened"),
				       .record = json_incref(value) };
		snprintf(told->id.s, sizeof(told->id.s), "%s", key);
	}
	json_object_foreach(json_object_get(note, "managers"), key, value) {
		struct master *master = master_at(t, key);

		if (*master->name || !json_is_string(value))
			continue;
		free(master->name);
		master->name = copy_text(json_string_value(value));
	}
}

void tracker_save(const struct tracker *t, json_t *note)
{
	json_t *told = json_object(), *masters = json_object();

	for_each_in(one, &t->told)
		json_object_set(told, one->id.s, one->record);
	for_each_in(master, &t->masters)
		json_object_set_new(masters, master->socket,
				    json_string(master->name));
	json_object_set_new(note, "told", told);
	json_object_set_new(note, "managers", masters);
}

void tracker_free(struct tracker *t)
{
	for_each_in(one, &t->told)
		json_decref(one->record);
	for_each_in(master, &t->masters) {
		free(master->socket);
		free(master->name);
	}
	free(t->told.list);
	free(t->masters.list);
}
