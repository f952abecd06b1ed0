// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "command.h"

#include <math.h>

#include "tools/ingest/whole_fabric.h"

static struct node *node_of(const struct listing *l, uint64_t guid)
{
	return fabric_find(&l->call->snapshot.fabric, guid);
}

static bool has_node(const struct listing *l, uint64_t guid)
{
	const struct node *node = node_of(l, guid);

	return node && l->call->snapshot.chosen[node->index];
}

static bool is_chosen(const struct listing *l, const struct incident *one)
{
	if (l->serial)
		return texts_have(&one->serials, l->serial);
	for_each_in(node, &one->worst.nodes)
		if (has_node(l, node->guid[0]))
			return true;
	for_each_in(link, &one->links)
		if (has_node(l, link->guid[0]) || has_node(l, link->guid[1]))
			return true;
	return !l->call->n_operands || has_node(l, one->worst.port.guid) ||
	       has_node(l, one->worst.peer.guid);
}

/* The serial that the only operand is, in any letter case; or NULL. */
static const char *find_serial(const struct listing *l)
{
	for_each_in(m, &l->intake.inventory.modules)
		if (l->call->n_operands == 1 &&
		    !strcasecmp(m->label.serial, l->call->operands[0]))
			return m->label.serial;
	return NULL;
}

static void load(struct listing *l)
{
	struct call *call = l->call;
	struct window window;
	struct incidents all;
	struct fault fault;
	int64_t begin;

	if (!window_parse(&window, option(call, "since"), option(call, "until"),
			  unix_ms(), 0, &fault))
		die("%s", fault.text);
	need_past(call, &l->intake, "incidents are kept");
	all = incidents_load(&l->intake.db, window, false);
	begin = extent_load(&l->intake.db).begin;
	if (l->intake.db.failed)
		die("%s", l->intake.db.fault.text);
	intake_close(&l->intake);
	if (option(call, "since") && begin > window.since)
		note("nothing is known of the time before %s",
		     time_text(begin).s);
	call->snapshot.fabric.without_counters = true;
	add_inventory(&call->snapshot, &l->intake.inventory);
	if (!snapshot_choose(&call->snapshot, call->operands, call->n_operands,
			     &fault) &&
	    !(l->serial = find_serial(l)))
		die("%s", fault.text);
	for_each_in(one, &all) {
		if (is_chosen(l, one))
			*PUSH(&l->incidents) = *one;
		else
			incident_free(one);
	}
	free(all.list);
}

static const char *or_else(const char *text, const char *otherwise)
{
	return text ? text : otherwise;
}

static void add_row(struct libscols_table *table, const struct incident *one)
{
	const struct description *d = &one->worst;
	char steps[24];

	sprintf(steps, "%zu", one->steps.count);
	table_add(table,
		  CELLS(time_text(one->opened).s,
			one->closed ? duration_text((double)(one->closed -
							     one->opened) /
						    1000)
					      .s :
				      "-",
			or_else(outcome_names[one->outcome],
				incident_state_names[state_of(one)]),
			severity_names[d->severity], cause_names[d->cause],
			d->port.name ? subject_text(d->port).s : "-",
			d->peer.name ? end_text(d->peer).s : "-", steps,
			or_else(part_names[one->part], "-"), d->cable.serial));
}

static void print_csv_row(const struct incident *one)
{
	const struct description *d = &one->worst;

	printf("%s,%s,%s,%s", time_text(one->opened).s,
	       one->closed ? time_text(one->closed).s : "",
	       severity_names[d->severity], cause_names[d->cause]);
	put_end_cells(stdout, d->port);
	put_end_cells(stdout, d->peer);
	printf(",%zu,%.2f", one->steps.count,
	       (double)one->drained_ms / HOUR_MS);
	put_cell(stdout, d->cable.part, true);
	put_cell(stdout, d->cable.serial, true);
	put_cell(stdout, d->summary, false);
	printf(",%s,%s,%s\r\n", incident_state_names[state_of(one)],
	       or_else(outcome_names[one->outcome], ""),
	       or_else(part_names[one->part], ""));
}

static void list_incidents(const struct listing *l)
{
	struct libscols_table *table = table_create(
		CELLS("OPENED", ">LASTED", "STATE", "WORST", "CAUSE", "PORT",
		      "PEER", ">REPAIRS", "PART", "SERIAL"));

	if (l->form == CSV_FORM)
		fputs("opened,closed,severity,cause,node,port,guid,peer,peer_port,peer_guid,"
		      "repairs,host_hours,part,serial,summary,state,outcome,at_fault\r\n",
		      stdout);
	for_each_in(one, &l->incidents) {
		if (l->form == JSON_FORM)
			emit(incident_json(one));
		else if (l->form == CSV_FORM)
			print_csv_row(one);
		else
			add_row(table, one);
	}
	if (l->form == TEXT_FORM && !l->incidents.count)
		puts("No incidents.");
	table_print(table);
}

static void print_stay(const struct listing *l, const struct known_module *m)
{
	const struct node *node = node_of(l, m->guid);
	const struct end port = { .guid = m->guid,
				  .name = node ? node->name : UNKNOWN_NAME,
				  .num = m->num };

	if (l->form == JSON_FORM)
		emit(json_pack("{ss so so so so}", "type", "stay", "port",
			       end_json(port), "cable", label_json(&m->label),
			       "from", time_json(m->seen.first), "to",
			       time_json(m->seen.last)));
	else if (m->seen.last)
		printf("  It was in %s from %s to %s.\n", end_text(port).s,
		       time_text(m->seen.first).s, time_text(m->seen.last).s);
	else
		printf("  It has been in %s since %s.\n", end_text(port).s,
		       time_text(m->seen.first).s);
}

static const char *verdict_on(const struct incident *one, const char *serial)
{
	const struct repair_step *cure = bad_part_of(one);

	if (cure && texts_have(&cure->left, serial))
		return one->closed ?
			       "The fault ended when this part was taken out." :
			       "The fault has not shown since this part was taken out.";
	return one->closed ?
		       "It has not been shown that this part was at fault." :
		       "It is not known yet which part is at fault.";
}

static void print_story_of(const struct incident *one, const char *serial)
{
	const struct description *d = &one->worst;

	printf("\n%s %s from %s", severity_names[d->severity],
	       cause_names[d->cause], time_text(one->opened).s);
	if (one->closed)
		printf(" to %s, %s", time_text(one->closed).s,
		       outcome_names[one->outcome]);
	printf(": %s%s%s\n  %s\n", subject_text(d->port).s,
	       d->peer.name ? " to " : "",
	       d->peer.name ? end_text(d->peer).s : "", d->summary);
	if (d->readings)
		printf("  Readings then: %s.\n", d->readings);
	for_each_in(step, &one->steps)
		print_step(stdout, step);
	printf("  %s\n", verdict_on(one, serial));
}

/* For the vendor: where a part sat, what it counted, its readings, and what was tried. */
static void tell_story(const struct listing *l)
{
	bool is_first = true;

	for_each_in(m, &l->intake.inventory.modules) {
		if (strcmp(m->label.serial, l->serial) != 0)
			continue;
		if (is_first && l->form == TEXT_FORM)
			printf("%s\n", label_text(&m->label).s);
		print_stay(l, m);
		is_first = false;
	}
	if (l->form == JSON_FORM || !l->incidents.count)
		list_incidents(l);
	else
		for_each_in(one, &l->incidents)
			print_story_of(one, l->serial);
}

static int run(struct call *call)
{
	struct listing l = { call, chosen_form(call) };

	if (l.form == REPORT_FORM)
		die("the format is text, json or csv");
	load(&l);
	if (option(call, "by"))
		sum_up_incidents(&l, option(call, "by"));
	else if (l.serial && l.form != CSV_FORM)
		tell_story(&l);
	else
		list_incidents(&l);
	incidents_free(&l.incidents);
	intake_free(&l.intake);
	return EXIT_FINE;
}

const struct command incidents_command = {
	.name = "incidents",
	.operands = "[NODE...|SERIAL]",
	.max_operands = ANY_NUMBER,
	.answers = "What broke, and for how long?",
	.example = "incidents --since 30d --by part",
	.options = {
		{ "since", 0, "WHEN", "those that were open then or later; all by default" },
		{ "until", 0, "WHEN", "those that had opened by then" },
		{ "by", 0, "WHAT", "sum them up by part, switch, host or cause" },
		{ "db", 0, "FILE", "the history that ibwatchd keeps; also $IBWATCH_DB" },
		{ "format", 0, "FORMAT", "text (the default), json or csv" },
	},
	.run = run,
};
