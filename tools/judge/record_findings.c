// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "record_findings.h"

#include "text.h"
#include "tools/client/health.h"
#include "tools/store/finding_record.h"
#include "tools/model/inventory.h"
#include "tools/store/store.h"

static void remember_openings(struct openings *openings,
			      const struct judgement *j)
{
	openings->count = 0;
	for_each_in(f, &j->findings)
		*PUSH(openings) =
			(struct opening){ id_of_place(f->place), f->opened,
					  f->symptoms.list->severity > INFO ||
						  is_marked(f, MAINTENANCE),
					  f->symptoms.list->cause,
					  f->drains_since };
	SORT(openings->list, openings->count, by_finding_id);
}

static bool has_link(const struct ports *ports, struct place place)
{
	for_each_in(port, ports)
		if (same_place(place_of(*port), place))
			return true;
	return false;
}

static void blame_modules(struct inventory *inv, const struct judgement *j,
			  const struct port *port)
{
	const struct finding *f = finding_at(&j->findings, place_of(port));
	const struct port *ends[] = { port, port->peer };
	int64_t time = 0;

	for_each_in(s, &f->symptoms)
		if (is_failure(s))
			time = later(time, s->time);
	for (int end = 0; end < 2; end++) {
		struct known_module *m =
			last_module(modules_at(inv, ends[end], PRESENT));

		if (m && time >= m->seen.first && time > m->failed)
			module_set_failed(inv, m, f->place, time);
	}
}

/* Whether a link still has both modules that it had at a time. */
static bool has_same_modules(const struct inventory *inv,
			     const struct port *port, int64_t time)
{
	return modules_at(inv, port, time).count ==
		       modules_at(inv, port, PRESENT).count &&
	       modules_at(inv, port->peer, time).count ==
		       modules_at(inv, port->peer, PRESENT).count;
}

static bool is_repaired_since(const struct marks *marks, struct place place,
			      int64_t time)
{
	struct marks here = marks_at(marks, place);

	for_each_in(m, &here)
		if (m->kind == REPAIRED && m->time >= time)
			return true;
	return false;
}

/*
 * A module is cleared if it is still in its link, and that is sound although the
 * failure has not aged out: it has been explained since, or reseating has cured it.
 */
static bool is_cleared(const struct inventory *inv, const struct judgement *j,
		       const struct known_module *m)
{
	const struct port *port =
		port_at_place(&j->snapshot.fabric, &m->failed_at, 0);
	const struct finding *f = finding_at(&j->findings, m->failed_at);

	return port && same_place(place_of(port), m->failed_at) &&
	       port_is_up(port) && !m->seen.last &&
	       has_same_modules(inv, port, m->failed) &&
	       (m->failed >= j->begin ||
		is_repaired_since(&j->marks, m->failed_at, m->failed)) &&
	       (!f || f->worst_for_host->for_its_host == INFO) &&
	       !has_link(&j->unsettled, m->failed_at);
}

void learn_from_judgement(struct intake *in, const struct judgement *j)
{
	if (j->sight <= SEES_CABLING)
		remember_openings(&in->openings, j);
	if (j->sight != SEES_ALL)
		return;
	for_each_in(port, &j->failing)
		blame_modules(&in->inventory, j, *port);
	for_each_in(m, &in->inventory.modules)
		if (m->failed && is_cleared(&in->inventory, j, m))
			module_set_failed(&in->inventory, m,
					  (struct place){ 0 }, 0);
}

/* Whether a node is an adapter of a host that the judgement still has. */
static bool is_of_known_host(const struct judgement *j,
			     const struct known_node *node)
{
	char host[NAME_LIMIT + 1];

	if (!node || node->info.kind != HOST || name_is_factory_set(node->name))
		return false;
	name_host(node->name, host);
	return search_name(&(struct search){ &j->names }, host) != NO_MATCH;
}

/* Whether what stays of the fabric would seem to lack a cable. */
static bool is_missed(const struct inventory *inv, const struct judgement *j,
		      const struct place *cable)
{
	return (port_at_place(&j->snapshot.fabric, cable, 0) &&
		port_at_place(&j->snapshot.fabric, cable, 1)) ||
	       is_of_known_host(j, inventory_node(inv, cable->guid[0])) ||
	       is_of_known_host(j, inventory_node(inv, cable->guid[1]));
}

void end_retired_cables(struct inventory *inv, const struct judgement *j,
			int64_t before)
{
	/* A collector would tell us again of what it has seen in its run. */
	for (size_t i = 0; i < SOURCE_LIMIT; i++)
		if (j->snapshot.sources[i])
			before = earlier(before,
					 run_start(j->snapshot.sources[i]));
	for_each_in(c, &inv->cables) {
		const struct mark *m =
			c->seen.last && !c->seen.ended ?
				retirement_of(&j->marks, c->place, PRESENT) :
				NULL;

		if (m && m->time < before && j->sight == SEES_ALL &&
		    !is_missed(inv, j, &c->place))
			inventory_end(inv, &c->seen);
	}
}

void openings_load(struct openings *openings, struct database *db)
{
	json_t *note = note_load(db, "findings"), *entry;
	const char *id;

	database_recover(db);
	openings->count = 0;
	json_object_foreach(note, id, entry) {
		const struct finding_record r =
			read_finding(json_object_get(entry, "record"));
		struct opening *one = PUSH(openings);

		*one = (struct opening){ .time = r.opened,
					 r.severity > INFO ||
						 r.is_in_maintenance,
					 r.cause,
					 get_ms(entry, "drains_since") };
		snprintf(one->id.s, sizeof(one->id.s), "%s", id);
	}
	SORT(openings->list, openings->count, by_finding_id);
	json_decref(note);
}
