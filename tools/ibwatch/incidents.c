// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include <inttypes.h>

#include "command.h"
#include "tools/report/report.h"
#include "tools/judge/symptom.h"
#include "tools/model/inventory.h"
#include "tools/ingest/whole_fabric.h"
#include "tools/util/phrases.h"

enum grouping { BY_PART, BY_SWITCH, BY_CAUSE, N_GROUPINGS };

static const char *const grouping_names[N_GROUPINGS] = { "part", "switch",
							 "cause" };

/* Every finding names the cable at its port, but only these causes are about it. */
#define CABLE_CAUSES                                                     \
	(BIT(CAUSE_MODULE) | BIT(CAUSE_PHYSICAL) | BIT(CAUSE_FLAPPING) | \
	 BIT(CAUSE_LINK_DOWN) | BIT(CAUSE_DEGRADED))

struct listing {
	struct call *call;
	enum form form;
	struct inventory inventory;
	struct incidents incidents; /* the chosen ones */
	struct libscols_table *table;
};

/* One incident under one of its headings. */
struct entry {
	char *heading;
	const struct incident *incident;
};

struct entries {
	struct entry *list;
	size_t count;
};

static const char *or_empty(const char *text)
{
	return text ? text : "";
}

static struct node *node_of(const struct listing *l, struct end end)
{
	return fabric_find(&l->call->snapshot.fabric, end.guid);
}

static bool has_node(const struct listing *l, struct end end)
{
	const struct node *node = node_of(l, end);

	return node && l->call->snapshot.chosen[node->index];
}

static bool is_chosen(const struct listing *l, const struct finding_record *r)
{
	for (size_t i = 0; i < r->n_affected; i++)
		if (has_node(l, affected_port(r, i)))
			return true;
	return !l->call->n_operands || has_node(l, r->port) ||
	       has_node(l, r->peer);
}

static void load(struct listing *l, bool only_cables)
{
	struct call *call = l->call;
	bool is_optional;
	const char *path = usual_db(call, &is_optional);
	struct window window;
	struct incidents all;
	struct database db;
	struct fault fault;

	if (!window_parse(&window, option(call, "since"), NULL, unix_ms(), 0,
			  &fault))
		die("%s", fault.text);
	if (!path)
		die("incidents are kept in the database of ibwatchd; name it with --db");
	if (!database_open(&db, path, READER))
		die("%s", db.fault.text);
	database_begin(&db, READER);
	inventory_load(&l->inventory, &db, PRESENT);
	all = incidents_load(&db, window.since);
	if (db.failed)
		die("%s", db.fault.text);
	database_close(&db);
	call->snapshot.fabric.without_counters = true;
	add_inventory(&call->snapshot, &l->inventory);
	if (!snapshot_choose(&call->snapshot, call->operands, call->n_operands,
			     &fault))
		die("%s", fault.text);
	for_each_in(one, &all) {
		const struct finding_record r = read_finding(one->record);

		if (is_chosen(l, &r) &&
		    (!only_cables || (r.warnings & CABLE_CAUSES)))
			*PUSH(&l->incidents) = *one;
		else
			incident_free(one);
	}
	free(all.list);
}

static double host_hours(const struct incident *one)
{
	return (double)one->drained_ms / HOUR_MS;
}

static void print_incident(const struct listing *l, const struct incident *one)
{
	const struct finding_record r = read_finding(one->record);
	const char *severity = severity_names[r.severity],
		   *cause = r.cause_name;
	struct end port = r.port, peer = r.peer;
	char repairs[24];

	sprintf(repairs, "%zu", r.n_repairs);
	if (l->form == JSON_FORM) {
		emit(incident_json(one));
	} else if (l->form == TEXT_FORM) {
		table_add(l->table,
			  CELLS(time_text(one->opened).s,
				one->closed ?
					duration_text((double)(one->closed -
							       one->opened) /
						      1000)
						.s :
					"open",
				severity, cause,
				port.name ? end_text(port).s : "-",
				peer.name ? end_text(peer).s : "-", repairs,
				or_empty(r.cable.serial)));
	} else {
		printf("%s,%s", time_text(one->opened).s,
		       one->closed ? time_text(one->closed).s : "");
		put_cell(stdout, severity, false);
		put_cell(stdout, cause, false);
		put_end_cells(stdout, port);
		put_end_cells(stdout, peer);
		printf(",%s,%.2f", repairs, host_hours(one));
		put_cell(stdout, or_empty(r.cable.part), true);
		put_cell(stdout, or_empty(r.cable.serial), true);
		put_cell(stdout, r.summary, false);
		fputs("\r\n", stdout);
	}
}

static void list_incidents(struct listing *l)
{
	l->table = table_create(CELLS("OPENED", ">LASTED", "WORST", "CAUSE",
				      "PORT", "PEER", ">REPAIRS", "SERIAL"));
	if (l->form == CSV_FORM)
		fputs("opened,closed,severity,cause,node,port,guid,peer,peer_port,peer_guid,"
		      "repairs,host_hours,part,serial,summary\r\n",
		      stdout);
	for_each_in(one, &l->incidents)
		print_incident(l, one);
}

/* A trunk's incident is listed under both of its switches. */
static void add_entries(struct entries *entries, const struct listing *l,
			enum grouping by, const struct incident *one)
{
	const struct finding_record r = read_finding(one->record);
	const struct node *ends[] = { node_of(l, r.port), node_of(l, r.peer) };
	const char *heading = by == BY_CAUSE ? r.cause_name :
					       or_empty(r.cable.part);

	if (by != BY_SWITCH)
		*PUSH(entries) = (struct entry){
			copy_text(*heading ? heading : "unknown"), one
		};
	for (int end = 0; by == BY_SWITCH && end < 2; end++)
		if (ends[end] && ends[end]->info.kind == SWITCH &&
		    (!end || ends[0] != ends[1]))
			*PUSH(entries) = (struct entry){
				ends[end]->has_namesake ?
					format("%s 0x%016" PRIx64,
					       short_name(ends[end]).s,
					       ends[end]->info.guid) :
					copy_text(short_name(ends[end]).s),
				one
			};
}

static int64_t length_of(const struct entry *e)
{
	return e->incident->closed ? e->incident->closed - e->incident->opened :
				     ONGOING;
}

/* Within a heading the closed ones come first, by how long they lasted. */
static int by_heading(const void *x, const void *y)
{
	const struct entry *a = x, *b = y;
	int order = strverscmp(a->heading, b->heading);

	return order ? order : COMPARE(length_of(a), length_of(b));
}

/* Both ends of a cable, and several incidents, can have one serial. */
static void count_serials(const struct listing *l, struct entries group,
			  size_t *installed, size_t *failed)
{
	json_t *in_use = json_object(), *with_incident = json_object();

	for_each_in(m, &l->inventory.modules)
		if (!m->seen.last &&
		    !strcmp(m->label.part, group.list->heading))
			json_object_set_new(in_use, m->label.serial,
					    json_true());
	for_each_in(e, &group) {
		const char *serial =
			read_finding(e->incident->record).cable.serial;

		if (serial && *serial)
			json_object_set_new(with_incident, serial, json_true());
	}
	*installed = json_object_size(in_use);
	*failed = json_object_size(with_incident);
	json_decref(in_use);
	json_decref(with_incident);
}

static void print_group(const struct listing *l, enum grouping by,
			struct entries group)
{
	size_t closed = 0, installed = 0, failed = 0;
	double hours = 0, median = NAN;
	char cells[5][32] = { "" };

	for_each_in(e, &group) {
		closed += !!e->incident->closed;
		hours += host_hours(e->incident);
	}
	if (closed)
		median = (double)(length_of(&group.list[(closed - 1) / 2]) +
				  length_of(&group.list[closed / 2])) /
			 2000;
	if (by == BY_PART)
		count_serials(l, group, &installed, &failed);
	sprintf(cells[0], "%zu", group.count);
	sprintf(cells[1], "%zu", group.count - closed);
	snprintf(cells[2], sizeof(cells[2]), "%.2f", hours);
	if (failed) {
		sprintf(cells[3], "%zu", installed);
		sprintf(cells[4], "%zu", failed);
	}
	if (l->form == JSON_FORM) {
		emit(json_pack(
			"{ss ss sI sI so sf so* so*}", "type", "incidents",
			grouping_names[by], group.list->heading, "count",
			(json_int_t)group.count, "open",
			(json_int_t)(group.count - closed), "median_seconds",
			closed ? json_real(median) : json_null(), "host_hours",
			hours, "installed",
			failed ? json_integer((json_int_t)installed) : NULL,
			"failed",
			failed ? json_integer((json_int_t)failed) : NULL));
	} else if (l->form == TEXT_FORM) {
		table_add(l->table,
			  CELLS(group.list->heading, cells[0], cells[1],
				closed ? duration_text(median).s : "-",
				cells[2], by == BY_PART ? cells[3] : NULL,
				cells[4]));
	} else {
		fputs(grouping_names[by], stdout);
		put_cell(stdout, group.list->heading, true);
		printf(",%s,%s,", cells[0], cells[1]);
		if (closed)
			printf("%.0f", median);
		printf(",%s,%s,%s\r\n", cells[2], cells[3], cells[4]);
	}
}

static void list_groups(struct listing *l, enum grouping by)
{
	static const char *const headings[N_GROUPINGS] = { "PART", "SWITCH",
							   "CAUSE" };
	struct entries all = { 0 };

	l->table = table_create(CELLS(
		headings[by], ">INCIDENTS", ">OPEN", ">MEDIAN TO REPAIR",
		">HOST-HOURS", by == BY_PART ? ">INSTALLED" : NULL, ">FAILED"));
	if (l->form == CSV_FORM)
		fputs("by,name,count,open,median_seconds,host_hours,installed,failed\r\n",
		      stdout);
	for_each_in(one, &l->incidents)
		add_entries(&all, l, by, one);
	SORT(all.list, all.count, by_heading);
	for (size_t first = 0, end = 0; first < all.count; first = end) {
		while (end < all.count &&
		       !strcmp(all.list[end].heading, all.list[first].heading))
			end++;
		print_group(l, by,
			    (struct entries){ all.list + first, end - first });
	}
	for_each_in(e, &all)
		free(e->heading);
	free(all.list);
}

static int run(struct call *call)
{
	struct listing l = { call, chosen_form(call) };
	int by = FIND_WORD(grouping_names, option(call, "by"));

	if (l.form == REPORT_FORM)
		die("the format is text, json or csv");
	if (option(call, "by") && by < 0)
		die("--by takes part, switch or cause");
	load(&l, by == BY_PART);
	if (by < 0)
		list_incidents(&l);
	else
		list_groups(&l, (enum grouping)by);
	if (l.form == TEXT_FORM && !l.incidents.count)
		puts(by == BY_PART ? "No incidents of cables or modules." :
				     "No incidents.");
	table_print(l.table);
	for_each_in(one, &l.incidents)
		incident_free(one);
	free(l.incidents.list);
	inventory_free(&l.inventory);
	return EXIT_FINE;
}

const struct command incidents_command = {
	.name = "incidents",
	.operands = "[NODE...]",
	.max_operands = ANY_NUMBER,
	.answers = "What broke, and for how long?",
	.example = "incidents --since 30d --by part",
	.options = {
		{ "since", 0, "WHEN", "those that were open then or later; all by default" },
		{ "by", 0, "WHAT", "sum them up by part, switch or cause" },
		{ "db", 0, "FILE", "the history that ibwatchd keeps; also $IBWATCH_DB" },
		{ "format", 0, "FORMAT", "text (the default), json or csv" },
	},
	.run = run,
};
