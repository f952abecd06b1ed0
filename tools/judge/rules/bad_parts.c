// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* A port or a cable that was found bad is remembered after its incident has ended. */
#include "rules.h"

#include "tools/judge/marks_of_link.h"

/* Whether a mark has since said that what is at this port is sound. */
static bool is_acquitted(const struct evidence *e, const struct port *port,
			 int64_t since)
{
	const struct end end = port_end(port);

	for_each_in(m, e->marks) {
		int at = end_of_place(&m->place, end);

		if (m->kind == DISMISSED && m->time > since &&
		    m->time <= e->scope.until &&
		    m->place.guid[at] == end.guid &&
		    m->place.num[at] == end.num)
			return true;
	}
	return false;
}

/* A held fault may yet be back, until its probation has ended. */
static bool is_certain(const struct incident *one)
{
	return one->closed || !is_held(one);
}

static const char *fate_of_fault(const struct incident *one)
{
	return is_certain(one) ? "ended when" : "has not shown since";
}

static void report_port(const struct evidence *e, const struct incident *one,
			const struct repair_step *cure,
			struct symptoms *symptoms)
{
	const struct port *port =
		port_named(&e->snapshot->fabric, cure->left.list[0]);
	bool is_used = port && port_is_cabled(port) && port->state == LINK_UP;
	struct symptom *s;

	if (!port || port->node->info.kind != SWITCH ||
	    is_acquitted(e, port, cure->time))
		return;
	s = symptom_add(
		symptoms, CAUSE_PHYSICAL, is_used ? WARNING : INFO, port,
		is_used ?
			"Move the cable to another port; or if this one is sound after all, mark it dismissed." :
			"Leave it empty; or if it is sound after all, mark it dismissed.");
	s->part = is_used ? PART_PORT : NO_PART;
	s->is_state = s->touches_only_listed = true;
	s->drains = false;
	s->began =
		is_used ?
			inventory_cable(e->scope.inventory, port)->seen.first :
			cure->time;
	if (is_used)
		*PUSH(&s->also_touched) = port->peer->node;
	say(s,
	    "%s %s bad: a fault %s its cable was moved to another port at %s",
	    port_text(port).s, is_certain(one) ? "is probably" : "may be",
	    fate_of_fault(one), time_text(cure->time).s);
}

/* A serial that was taken out with a fault. */
struct bad_serial {
	const char *serial;
	const struct incident *incident;
	const struct repair_step *cure;
};

static int by_serial(const void *a, const void *b)
{
	return strcmp(((const struct bad_serial *)a)->serial,
		      ((const struct bad_serial *)b)->serial);
}

static void report_serial(const struct evidence *e,
			  const struct known_module *stay,
			  const struct bad_serial *bad,
			  struct symptoms *symptoms)
{
	const struct port *port = node_port(
		fabric_find(&e->snapshot->fabric, stay->guid), stay->num);
	const struct module_label *far =
		port && port_is_cabled(port) ? label_at(e, port->peer) : NULL;
	bool is_module = stay->label.medium == TRANSCEIVER;
	struct symptom *s;

	/* The other legs of a split cable share its serial, and were there all along. */
	if (!port || !port_is_cabled(port) || !port_is_up(port) ||
	    stay->seen.first < bad->cure->time ||
	    stay->seen.first > e->scope.until ||
	    is_acquitted(e, port, stay->seen.first))
		return;
	if (far && is_same_module(far, &stay->label) &&
	    !port_leads(port, port->peer))
		return;
	s = symptom_add(
		symptoms, CAUSE_PHYSICAL, WARNING, port,
		"Replace it; or if it is sound after all, mark this link dismissed.");
	s->part = is_module ? PART_MODULE : PART_CABLE;
	s->is_state = true;
	s->drains = is_certain(bad->incident);
	s->began = stay->seen.first;
	say(s,
	    "the %s with serial %s %s bad: a fault at %s %s it was taken out at %s",
	    is_module ? "module" : "cable", bad->serial,
	    is_certain(bad->incident) ? "was found" : "may be",
	    end_text(bad->incident->worst.port).s, fate_of_fault(bad->incident),
	    time_text(bad->cure->time).s);
}

void find_bad_parts(const struct evidence *e, struct symptoms *symptoms)
{
	struct {
		struct bad_serial *list;
		size_t count;
	} serials = { 0 };

	for_each_in(one, e->incidents) {
		const struct repair_step *cure = bad_part_of(one);

		if (!cure)
			continue;
		if (cure->did.work == NEW_PORT && cure->left.count)
			report_port(e, one, cure, symptoms);
		else if (cure->did.work <= NEW_MODULE)
			for_each_in(serial, &cure->left)
				*PUSH(&serials) = (struct bad_serial){ *serial,
								       one,
								       cure };
	}
	SORT(serials.list, serials.count, by_serial);
	for (size_t i = 0;
	     serials.count && i < e->scope.inventory->modules.count; i++) {
		const struct known_module *stay =
			&e->scope.inventory->modules.list[i];
		const struct bad_serial key = { stay->label.serial };
		const struct bad_serial *bad =
			SEARCH(&key, serials.list, serials.count, by_serial);

		if (bad && !stay->seen.last)
			report_serial(e, stay, bad, symptoms);
	}
	free(serials.list);
}
