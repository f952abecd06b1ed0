// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "command.h"

#include <inttypes.h>
#include <math.h>

enum grouping { BY_PART, BY_SWITCH, BY_HOST, BY_CAUSE, N_GROUPINGS };

static const char *const grouping_names[N_GROUPINGS] = { "part", "switch",
							 "host", "cause" };

/* One incident under one of its headings. */
struct entry {
	char *heading;
	const struct incident *incident;
	double hours; /* for which it drained hosts; under a host, that one's share */
};

struct entries {
	struct entry *list;
	size_t count;
};

static void add_entry(struct entries *entries, const struct incident *one,
		      char *heading, size_t sharers)
{
	*PUSH(entries) = (struct entry){ heading, one,
					 (double)one->drained_ms / HOUR_MS /
						 (double)sharers };
}

/* An incident of routing or congestion also has the label of the cable at its port. */
static bool may_be_of_its_cable(const struct incident *one)
{
	return may_be_of_a_cable(one->worst.cause) && one->worst.peer.name &&
	       one->outcome != WAS_DISMISSED &&
	       !(one->closed && one->part > PART_MODULE);
}

static void add_switch(struct entries *entries, const struct listing *l,
		       const struct incident *one, uint64_t guid)
{
	const struct node *node = fabric_find(&l->call->snapshot.fabric, guid);

	if (node && node->info.kind == SWITCH)
		add_entry(entries, one,
			  node->has_namesake ?
				  format("%s 0x%016" PRIx64, short_name(node).s,
					 guid) :
				  copy_text(short_name(node).s),
			  1);
}

static void add_entries(struct entries *entries, const struct listing *l,
			enum grouping by, const struct incident *one)
{
	const struct description *d = &one->worst;

	if (by == BY_CAUSE)
		add_entry(entries, one, copy_text(cause_names[d->cause]), 1);
	if (by == BY_PART && may_be_of_its_cable(one))
		add_entry(entries, one,
			  copy_text(*d->cable.part ? d->cable.part : "unknown"),
			  1);
	for (size_t i = 0; by == BY_HOST && i < d->hosts.count; i++)
		add_entry(entries, one, copy_text(d->hosts.list[i]),
			  d->hosts.count);
	/* A trunk's incident is listed under both of its switches. */
	if (by == BY_SWITCH)
		add_switch(entries, l, one, d->port.guid);
	if (by == BY_SWITCH && d->peer.guid != d->port.guid)
		add_switch(entries, l, one, d->peer.guid);
}

/* Up to the proof of the last step, as the hosts are back then. It is ONGOING for what was not repaired. */
static int64_t time_to_repair(const struct entry *e)
{
	const struct incident *one = e->incident;

	if (!one->steps.count ||
	    (one->outcome != WAS_REPAIRED && state_of(one) != PROBATION))
		return ONGOING;
	return (last_step(one)->proven ? last_step(one)->proven : one->closed) -
	       one->opened;
}

static int by_heading(const void *x, const void *y)
{
	const struct entry *a = x, *b = y;
	int order = strverscmp(a->heading, b->heading);

	return order ? order : COMPARE(time_to_repair(a), time_to_repair(b));
}

struct sums {
	size_t open;
	double hours, median; /* the second in seconds, or NaN */
	size_t installed, failed; /* serials of that part number */
};

/* Both ends of a cable can have one serial. */
static void count_serials(struct sums *sums, const struct listing *l,
			  const char *part)
{
	struct texts bad = { 0 }, in_use = { 0 }, failed = { 0 };

	for_each_in(one, &l->incidents)
		if (one->closed && bad_part_of(one))
			texts_add_all(&bad, &bad_part_of(one)->left);
	for_each_in(m, &l->intake.inventory.modules) {
		if (strcmp(m->label.part, part) != 0)
			continue;
		if (!m->seen.last)
			texts_add(&in_use, "%s", m->label.serial);
		if (m->seen.last && texts_have(&bad, m->label.serial))
			texts_add_once(&failed, m->label.serial);
	}
	sort_unique(&in_use);
	sums->installed = in_use.count;
	sums->failed = failed.count;
	texts_free(&bad);
	texts_free(&in_use);
	texts_free(&failed);
}

static struct sums sum_up(const struct listing *l, enum grouping by,
			  struct entries group)
{
	struct sums sums = { .median = NAN };
	size_t repaired = 0;

	for_each_in(e, &group) {
		sums.open += !e->incident->closed;
		sums.hours += e->hours;
		repaired += time_to_repair(e) != ONGOING;
	}
	if (repaired)
		sums.median =
			(double)(time_to_repair(
					 &group.list[(repaired - 1) / 2]) +
				 time_to_repair(&group.list[repaired / 2])) /
			2000;
	if (by == BY_PART)
		count_serials(&sums, l, group.list->heading);
	return sums;
}

static void print_group(const struct listing *l, enum grouping by,
			struct entries group, struct libscols_table *table)
{
	const struct sums s = sum_up(l, by, group);
	bool has_serials = s.installed || s.failed;
	char cells[5][32] = { "" };

	sprintf(cells[0], "%zu", group.count);
	sprintf(cells[1], "%zu", s.open);
	snprintf(cells[2], sizeof(cells[2]), "%.2f", s.hours);
	if (has_serials) {
		sprintf(cells[3], "%zu", s.installed);
		sprintf(cells[4], "%zu", s.failed);
	}
	if (l->form == JSON_FORM) {
		emit(json_pack(
			"{ss ss sI sI so sf so* so*}", "type", "incidents",
			grouping_names[by], group.list->heading, "count",
			(json_int_t)group.count, "open", (json_int_t)s.open,
			"median_seconds",
			isnan(s.median) ? json_null() : json_real(s.median),
			"host_hours", s.hours, "installed",
			has_serials ? json_integer((json_int_t)s.installed) :
				      NULL,
			"failed",
			has_serials ? json_integer((json_int_t)s.failed) :
				      NULL));
	} else if (l->form == TEXT_FORM) {
		table_add(table,
			  CELLS(group.list->heading, cells[0], cells[1],
				isnan(s.median) ? "-" :
						  duration_text(s.median).s,
				cells[2], by == BY_PART ? cells[3] : NULL,
				cells[4]));
	} else {
		fputs(grouping_names[by], stdout);
		put_cell(stdout, group.list->heading, true);
		printf(",%s,%s,", cells[0], cells[1]);
		if (!isnan(s.median))
			printf("%.0f", s.median);
		printf(",%s,%s,%s\r\n", cells[2], cells[3], cells[4]);
	}
}

void sum_up_incidents(const struct listing *l, const char *word)
{
	static const char *const headings[N_GROUPINGS] = { "PART", "SWITCH",
							   "HOST", "CAUSE" };
	int by = FIND_WORD(grouping_names, word);
	struct libscols_table *table;
	struct entries all = { 0 };

	if (by < 0)
		die("--by takes part, switch, host or cause");
	table = table_create(CELLS(
		headings[by], ">INCIDENTS", ">OPEN", ">MEDIAN TO REPAIR",
		">HOST-HOURS", by == BY_PART ? ">INSTALLED" : NULL, ">FAILED"));
	if (l->form == CSV_FORM)
		fputs("by,name,count,open,median_seconds,host_hours,installed,failed\r\n",
		      stdout);
	for_each_in(one, &l->incidents)
		add_entries(&all, l, (enum grouping)by, one);
	SORT(all.list, all.count, by_heading);
	for (size_t first = 0, end = 0; first < all.count; first = end) {
		while (end < all.count &&
		       !strcmp(all.list[end].heading, all.list[first].heading))
			end++;
		print_group(l, (enum grouping)by,
			    (struct entries){ all.list + first, end - first },
			    table);
	}
	if (l->form == TEXT_FORM && !all.count)
		puts(by == BY_PART ? "No incidents of cables or modules." :
				     "No incidents.");
	table_print(table);
	for_each_in(e, &all)
		free(e->heading);
	free(all.list);
}
