// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "changes.h"

#include "tools/client/health.h"

#define BLIND_ID "collector"

static void tell(json_t *changes, const json_t *record, const char *change)
{
	json_t *copy = must(json_copy((json_t *)record));

	json_object_set_new(copy, "change", json_string(change));
	json_array_append_new(changes, copy);
}

/* News of the watching itself, in the shape of a finding. */
static json_t *own_record(const char *id, enum severity severity,
			  json_t *summary, const char *action, int64_t time)
{
	return json_pack("{ss ss ss sn sn so ss so s[] s[] ss so sb sn s[]}",
			 "type", "finding", "severity",
			 severity_names[severity], "cause", id, "port", "peer",
			 "summary", summary, "action", action, "time",
			 time_json(time), "affected", "also", "id", id,
			 "opened", time_json(time), "drain", false, "mark",
			 "repairs");
}

static void find_takeover(json_t *told, const struct judgement *j,
			  json_t *changes)
{
	const json_t *status = j->snapshot.status;
	const char *was = get_text(told, "manager"),
		   *is = get_text(status, "sm_state");
	bool master = !strcmp(is, "master");

	if ((!master && strcmp(is, "standby") != 0) || !strcmp(was, is))
		return;
	if (*was) {
		json_t *record = own_record(
			"takeover", WARNING,
			json_sprintf(
				master ?
					"The subnet manager on \"%s\" has taken over as master." :
					"Another subnet manager has taken over from the one on \"%s\".",
				get_text(status, "host")),
			"Check the former master, and that both have the same configuration.",
			j->snapshot.now);

		tell(changes, record, "opened");
		json_decref(record);
	}
	json_object_set_new(told, "manager", json_string(is));
}

static void find_blindness(json_t *open, const struct judgement *j,
			   json_t *changes)
{
	const json_t *status = j->snapshot.status;
	bool starting = status && !is_stale(status) && j->sight != SEES_ITSELF;
	json_t *record;

	if (starting || json_object_get(open, BLIND_ID))
		return;
	record = own_record(
		BLIND_ID, CRITICAL,
		json_sprintf("The fabric is not being watched: %s.",
			     j->why.text),
		"Run \"ibwatch status\" on the subnet manager's host.",
		j->snapshot.now);
	tell(changes, record, "opened");
	json_object_set_new(open, BLIND_ID, record);
}

static bool is_worse(const json_t *now, const json_t *then)
{
	if (record_severity(now) != record_severity(then))
		return record_severity(now) > record_severity(then);
	return FIND_WORD(cause_names, get_text(now, "cause")) <
	       FIND_WORD(cause_names, get_text(then, "cause"));
}

/* `open` keeps each finding at its worst, so that wavering is told only once. */
static void find_worse(json_t *open, const struct judgement *j, json_t *changes)
{
	const char *id;
	json_t *entry;

	json_object_foreach(j->findings, id, entry) {
		json_t *record = json_object_get(entry, "record");
		const json_t *before = json_object_get(open, id);

		if (record_severity(record) == INFO ||
		    record_is_marked(record, KNOWN) ||
		    record_is_marked(record, MAINTENANCE) ||
		    (before && !is_worse(record, before)))
			continue;
		tell(changes, record, before ? "worsened" : "opened");
		json_object_set(open, id, record);
	}
}

/* Whether a cable is where it cannot be seen, and so cannot be called mended. */
static bool is_out_of_sight(const struct judgement *j, const json_t *record)
{
	struct end end = get_end(json_object_get(record, "port"));
	const struct port *port =
		node_port(fabric_find(&j->snapshot.fabric, end.guid), end.num);

	if (!port)
		return false;
	return port->num ? port_is_cabled(port) && port->state != LINK_UP :
			   !port->node->present;
}

static void find_closed(json_t *open, const struct judgement *j,
			json_t *changes)
{
	json_t *before, *still = json_object();
	const char *id;

	json_object_foreach(open, id, before) {
		const json_t *record = json_object_get(
			json_object_get(j->findings, id), "record");

		if (record_severity(record) > INFO ||
		    record_is_marked(record, MAINTENANCE) ||
		    is_out_of_sight(j, before))
			json_object_set(still, id, before);
		else
			tell(changes, before, "closed");
	}
	json_object_clear(open);
	json_object_update(open, still);
	json_decref(still);
}

void find_changes(json_t *told, const struct judgement *j, json_t *changes)
{
	json_t *open = json_object_get(told, "open");

	if (!json_is_object(open))
		json_object_set_new(told, "open", open = json_object());
	find_takeover(told, j, changes);
	if (j->sight != SEES_ALL) {
		find_blindness(open, j, changes);
		return;
	}
	find_worse(open, j, changes);
	if (!j->forgetful)
		find_closed(open, j, changes);
}
