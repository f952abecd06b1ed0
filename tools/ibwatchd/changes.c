// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "changes.h"

#include "tools/client/health.h"

#define BLIND_ID "collector"

static void tell(json_t *changes, const json_t *record, const char *change)
{
	json_t *copy = must(json_deep_copy(record));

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

/* A poller names the master, and a plugin says whether its own OpenSM is. */
static const char *manager_of(const json_t *status)
{
	const char *state = get_text(status, "sm_state");

	if (is_poller(status))
		return get_text(status, "manager");
	return !strcmp(state, "master") || !strcmp(state, "standby") ? state :
								       "";
}

static json_t *takeover_summary(const json_t *status)
{
	if (is_poller(status))
		return json_sprintf(
			"The subnet manager on port %s has taken over.",
			manager_of(status));
	return json_sprintf(
		strcmp(manager_of(status), "master") ?
			"Another subnet manager has taken over from the one on \"%s\"." :
			"The subnet manager on \"%s\" has taken over as master.",
		get_text(status, "host"));
}

static void find_takeovers(json_t *managers, const struct judgement *j,
			   json_t *changes)
{
	const char *socket;
	json_t *status;

	json_object_foreach(j->snapshot.statuses, socket, status) {
		const char *was = get_text(managers, socket),
			   *is = manager_of(status);

		if (!*is || !strcmp(was, is))
			continue;
		if (*was && (*was == '0') == (*is == '0')) {
			json_t *record = own_record(
				"takeover", WARNING, takeover_summary(status),
				"Check the former master, and that both have the same configuration.",
				j->snapshot.now);

			tell(changes, record, "opened");
			json_decref(record);
		}
		json_object_set_new(managers, socket, json_string(is));
	}
}

/* Whether a collector is lost. One that is only starting is not. */
static bool has_lost_a_collector(const struct judgement *j, size_t n_sockets)
{
	const char *socket;
	json_t *status;

	json_object_foreach(j->snapshot.statuses, socket, status)
		n_sockets -= !is_stale(status) &&
			     get_count(status, "nodes") != 1;
	return n_sockets;
}

static void open_blindness(json_t *open, const struct judgement *j,
			   json_t *changes)
{
	const char *trouble =
		json_string_value(json_array_get(j->snapshot.troubles, 0));
	bool partly = j->sight == SEES_ALL;
	json_t *record, *before = json_object_get(open, BLIND_ID);

	if (before && (partly || record_severity(before) == CRITICAL))
		return;
	record = own_record(
		BLIND_ID, partly ? WARNING : CRITICAL,
		partly ? json_sprintf("One of the collectors is lost: %s.",
				      trouble ? trouble : "") :
			 json_sprintf("The fabric is not being watched: %s.",
				      j->why.text),
		"Run \"ibwatch status\" on the collector's host.",
		j->snapshot.now);
	tell(changes, record, before ? "worsened" : "opened");
	json_object_set_new(open, BLIND_ID, record);
}

static bool is_down(const json_t *record)
{
	const json_t *also = json_object_get(record, "also");

	for (size_t i = 0; i <= json_array_size(also); i++) {
		const json_t *part = i ? json_array_get(also, i - 1) : record;

		if (record_severity(part) > INFO &&
		    !strcmp(get_text(part, "cause"),
			    cause_names[CAUSE_LINK_DOWN]))
			return true;
	}
	return false;
}

static bool is_worse(const json_t *now, const json_t *then)
{
	if (is_down(now) && !is_down(then))
		return true;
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
		const json_t *record = json_object_get(entry, "record");
		const json_t *before = json_object_get(open, id);

		if (record_severity(record) == INFO ||
		    record_is_marked(record, KNOWN) ||
		    record_is_marked(record, MAINTENANCE) ||
		    (before && !is_worse(record, before)))
			continue;
		tell(changes, record, before ? "worsened" : "opened");
		json_object_set_new(open, id, must(json_deep_copy(record)));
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
		    is_out_of_sight(j, before) ||
		    (!strcmp(id, BLIND_ID) &&
		     json_array_size(j->snapshot.troubles)))
			json_object_set(still, id, before);
		else
			tell(changes, before, "closed");
	}
	json_object_clear(open);
	json_object_update(open, still);
	json_decref(still);
}

static json_t *member_object(json_t *parent, const char *key)
{
	if (!json_is_object(json_object_get(parent, key)))
		json_object_set_new(parent, key, json_object());
	return json_object_get(parent, key);
}

void find_changes(json_t *told, const struct judgement *j, size_t n_sockets,
		  json_t *changes)
{
	json_t *open = member_object(told, "open");

	find_takeovers(member_object(told, "managers"), j, changes);
	if (has_lost_a_collector(j, n_sockets))
		open_blindness(open, j, changes);
	if (j->sight != SEES_ALL)
		return;
	find_worse(open, j, changes);
	if (!j->forgetful)
		find_closed(open, j, changes);
}
