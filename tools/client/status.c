// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "status.h"

#include "text.h"
#include "tools/util/json_tree.h"

const char *const loss_names[N_LOSSES] = {
	"readings", "events", "clients", "log_lines", "log_lines_held_back",
	"nodes",
};

enum kind { COUNT, COUNT_OR_NONE, MILLISECONDS, AGE, YES, TEXT };

#define MEMBER(name, kind)                                 \
	{                                                  \
#name, offsetof(struct status, name), kind \
	}
#define RENAMED(key, name, kind)                         \
	{                                                \
		key, offsetof(struct status, name), kind \
	}

static const struct member {
	const char *key;
	size_t offset;
	enum kind kind;
} members[] = {
	MEMBER(seq, COUNT),
	MEMBER(time, MILLISECONDS),
	MEMBER(uptime, MILLISECONDS),
	MEMBER(host, TEXT),
	MEMBER(kernel, TEXT),
	MEMBER(version, TEXT),
	MEMBER(clients, COUNT),
	MEMBER(log_lines_waiting, COUNT),
	RENAMED("perfmgr", sweeping_on, YES),
	RENAMED("perfmgr_ignore_cas", skips_hosts, YES),
	MEMBER(sweeps, COUNT),
	MEMBER(sweep_time, MILLISECONDS),
	MEMBER(sweep_duration, MILLISECONDS),
	MEMBER(sweep_age, AGE),
	MEMBER(topology_age, AGE),
	MEMBER(routes, COUNT),
	MEMBER(routings, COUNT),
	MEMBER(nodes, COUNT),
	MEMBER(nodes_absent, COUNT),
	MEMBER(links_degraded, COUNT),
	MEMBER(ports_up, COUNT),
	MEMBER(ports_down, COUNT),
	MEMBER(ports_unreachable, COUNT),
	MEMBER(ports_read, COUNT),
	MEMBER(ports_missing, COUNT),
	MEMBER(ports_silent, COUNT),
	MEMBER(ports_never_read, COUNT),
	MEMBER(ports_full, COUNT),
	MEMBER(source, TEXT),
	MEMBER(opensm_version, TEXT),
	MEMBER(sm_state, TEXT),
	RENAMED("perfmgr_log_errors", opensm_logs_errors, YES),
	MEMBER(local_port, TEXT),
	RENAMED("manager", master, TEXT),
	MEMBER(trouble, TEXT),
	MEMBER(answered_before, YES),
	MEMBER(key_error, TEXT),
	RENAMED("scan", is_scan, YES),
	MEMBER(limited_member, YES),
	MEMBER(routes_off, YES),
	MEMBER(routes_stale, YES),
	MEMBER(routes_age, AGE),
	MEMBER(ports_barred, COUNT),
	MEMBER(handovers, COUNT),
	MEMBER(silent_peers, COUNT),
	MEMBER(queries, COUNT),
	MEMBER(phy_answering, COUNT_OR_NONE),
	MEMBER(phy_waiting, COUNT),
	MEMBER(phy_other_vendor, COUNT),
	MEMBER(phy_unsupported, COUNT),
	MEMBER(phy_refusing, COUNT),
	MEMBER(phy_slow, COUNT),
};

static void read_member(struct status *s, const struct member *m,
			const json_t *record)
{
	bool is_number = json_is_number(json_object_get(record, m->key));
	void *at = (char *)s + m->offset;

	if (m->kind == TEXT)
		*(char **)at = text_clean(copy_text(get_text(record, m->key)));
	else if (m->kind == YES)
		*(bool *)at = get_bool(record, m->key);
	else if (m->kind == AGE && !is_number)
		*(int64_t *)at = NO_AGE;
	else if (m->kind == AGE || m->kind == MILLISECONDS)
		*(int64_t *)at = get_ms(record, m->key);
	else if (m->kind == COUNT_OR_NONE && !is_number)
		*(uint64_t *)at = NO_COUNT;
	else
		*(uint64_t *)at = get_count(record, m->key);
}

static void read_losses(struct status *s, const json_t *record)
{
	const json_t *ever = json_object_get(record, "dropped");
	const json_t *lately = json_object_get(record, "dropped_lately");

	for (int i = 0; i < N_LOSSES; i++) {
		s->lost[i] = get_count(ever, loss_names[i]);
		/* The first dumps had only the one set of counts. */
		s->lost_lately[i] =
			get_count(lately ? lately : ever, loss_names[i]);
	}
}

static void read_settings(struct status *s, const json_t *settings)
{
	const json_t *limits = json_object_get(settings, "diagnose");
	const json_t *rules = json_object_get(settings, "expect");
	const json_t *phy = json_object_get(settings, "phy");
	const json_t *drain = json_object_get(settings, "drain_limit");

	s->settings = settings ? must(json_dumps(settings, JSON_ENCODE_ANY)) :
				 copy_text("{}");
	s->settings_file = copy_text(get_text(settings, "file"));
	s->settings_error = copy_text(get_text(settings, "file_error"));
	s->settings_lines_skipped = get_count(settings, "lines_skipped");
	s->reads_phy = !strcmp(get_text(phy, "read"), "on");
	for (size_t i = 0; i < json_array_size(rules); i++)
		texts_add(&s->expect, "%s",
			  get_text(json_array_get(rules, i), "glob"));
	for (int i = 0; i < N_TOLERANCES; i++) {
		double limit = get_real(limits, tolerances[i].name);

		s->limit[i] = limit > 0 ? limit : tolerances[i].standard;
	}
	s->drain_limit = USUAL_DRAIN_LIMIT;
	if (drain)
		s->drain_limit = (struct drain_limit){
			.hosts = fmin(fmax(get_real(drain, "hosts"), 0), 1e6),
			.percent =
				fmin(fmax(get_real(drain, "percent"), 0), 100)
		};
	if (!get_bool(settings, "bit_error_rate_set") &&
	    s->limit[BIT_ERROR_RATE] == tolerances[BIT_ERROR_RATE].standard)
		s->limit[BIT_ERROR_RATE] = 0;
}

static void read_managers(struct status *s)
{
	struct json_reader r = { 0 };

	json_reader_start(&r, s->record);
	for_each_member(key, &r)
		if (!managers_read_member(&r, key, &s->managers))
			skip_value(&r);
	json_reader_free(&r);
}

static void read_unwatched(struct status *s, const json_t *list)
{
	for (size_t i = 0; i < json_array_size(list); i++)
		*PUSH(&s->unwatched) = (struct time_range){
			get_ms(json_array_get(list, i), "from"),
			get_ms(json_array_get(list, i), "to")
		};
}

struct status *status_read(const char *line)
{
	static const char *const collectors[] = { "plugin", "poller", "file" };
	json_t *record = json_loads(line, 0, NULL);
	struct status *s = NULL;

	if (is_type(record, "status")) {
		int kind = FIND_WORD(collectors, get_text(record, "collector"));

		s = must(calloc(1, sizeof(*s)));
		s->record = copy_text(line);
		s->collector = kind < 0 ? PLUGIN : (enum collector_kind)kind;
		snprintf(s->run, sizeof(s->run), "%s", get_text(record, "run"));
		s->own_port = get_guid(record, "sm_guid");
		s->skips_capabilities = json_is_false(
			json_object_get(record, "perfmgr_query_cpi"));
		for (size_t i = 0; i < ARRAY_SIZE(members); i++)
			read_member(s, &members[i], record);
		read_losses(s, record);
		read_settings(s, json_object_get(record, "settings"));
		read_managers(s);
		s->remarks = get_texts(json_object_get(record, "remarks"));
		s->complaints = complaints_read(record);
		read_unwatched(s, json_object_get(record, "unwatched"));
	}
	json_decref(record);
	return s;
}

static char **text_member(struct status *s, size_t i)
{
	return (char **)((char *)s + members[i].offset);
}

struct status *status_copy(const struct status *s)
{
	struct status *copy;

	if (!s)
		return NULL;
	copy = must(malloc(sizeof(*copy)));
	*copy = *s;
	for (size_t i = 0; i < ARRAY_SIZE(members); i++)
		if (members[i].kind == TEXT)
			*text_member(copy, i) =
				copy_text(*text_member(copy, i));
	copy->record = copy_text(s->record);
	copy->settings = copy_text(s->settings);
	copy->settings_file = copy_text(s->settings_file);
	copy->settings_error = copy_text(s->settings_error);
	copy->expect = copy->remarks = (struct texts){ 0 };
	texts_add_all(&copy->expect, &s->expect);
	texts_add_all(&copy->remarks, &s->remarks);
	copy->complaints.list = COPY_LIST(&s->complaints);
	copy->unwatched.list = COPY_LIST(&s->unwatched);
	return copy;
}

void status_free(struct status *s)
{
	if (!s)
		return;
	for (size_t i = 0; i < ARRAY_SIZE(members); i++)
		if (members[i].kind == TEXT)
			free(*text_member(s, i));
	free(s->record);
	free(s->settings);
	free(s->settings_file);
	free(s->settings_error);
	texts_free(&s->expect);
	texts_free(&s->remarks);
	free(s->complaints.list);
	free(s->unwatched.list);
	free(s);
}
