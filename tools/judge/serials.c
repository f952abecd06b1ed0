// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "serials.h"

#include <inttypes.h>

#include "marks_of_link.h"
#include "search.h"
#include "tools/model/inventory.h"

static struct modules modules_of(const struct evidence *e,
				 const struct port *port)
{
	return modules_at(e->scope.inventory, port, e->scope.until);
}

static int64_t swapped_at(const struct evidence *e, const struct port *port)
{
	struct modules m = modules_of(e, port);

	return m.count > 1 ? last_module(m)->seen.first : 0;
}

int64_t last_swap(const struct evidence *e, const struct port *port)
{
	if (!e->scope.inventory->modules.count)
		return 0;
	return later(swapped_at(e, port),
		     port_is_cabled(port) ? swapped_at(e, port->peer) : 0);
}

bool failed_before_swap(const struct evidence *e, const struct port *port)
{
	const struct port *ends[] = { port, port->peer };

	for (int end = 0; end < 2; end++) {
		struct modules m = modules_of(e, ends[end]);

		if (m.count > 1 &&
		    m.list[m.count - 2].failed > last_swap(e, port) - DAY_MS)
			return true;
	}
	return false;
}

const struct module_label *label_at(const struct evidence *e,
				    const struct port *port)
{
	const struct known_module *m = last_module(modules_of(e, port));

	if (port->phy && *port->phy->module.label.part)
		return &port->phy->module.label;
	return m ? &m->label : NULL;
}

/* Both ends of a new cable tell its serial, each when it is next read. */
static bool was_told_before(const struct known_module *new,
			    struct modules others, bool wins_tie)
{
	for_each_in(other, &others)
		if (other > others.list &&
		    is_same_module(&other->label, &new->label) &&
		    other->seen.first > new[-1].seen.first &&
		    other->seen.first < new->seen.first + !wins_tie)
			return true;
	return false;
}

void add_swaps(struct repairs *repairs, const struct evidence *e,
	       const struct port *port)
{
	const struct modules ends[] = { modules_of(e, port),
					port_is_cabled(port) ?
						modules_of(e, port->peer) :
						(struct modules){ 0 } };

	for (int end = 0; end < 2; end++) {
		for_each_in(m, &ends[end]) {
			struct repair *r;

			if (m == ends[end].list ||
			    was_told_before(m, ends[!end], !end))
				continue;
			r = PUSH(repairs);
			r->time = m->seen.first;
			memcpy(r->serial, m->label.serial, sizeof(r->serial));
			memcpy(r->old_serial, m[-1].label.serial,
			       sizeof(r->serial));
		}
	}
}

/* An earlier module with which a port has failed, or NULL. */
static const struct known_module *earlier_failure(struct modules m)
{
	for (size_t i = m.count ? m.count - 1 : 0; i--;)
		if (m.list[i].failed &&
		    !is_same_module(&m.list[i].label, &last_module(m)->label))
			return &m.list[i];
	return NULL;
}

static bool blame_port(const struct evidence *e, struct symptom *f)
{
	const struct port *ends[] = { f->port, f->port->peer };
	const struct place place = place_of(f->port);

	for (int end = 0; end < 2; end++) {
		struct modules m = modules_of(e, ends[end]);
		const struct known_module *old = earlier_failure(m);

		if (!old)
			continue;
		say(f, "; %s has now failed with two %s, serials %s and %s",
		    port_text(ends[end]).s,
		    old->label.medium == TRANSCEIVER ? "modules" : "cables",
		    old->label.serial, last_module(m)->label.serial);
		/* With the same peer both times, either port may be the one. */
		if (!same_place(old->failed_at, place))
			advise(f,
			       "Keep the cable; %s is at fault, so use another port.",
			       port_text(ends[end]).s);
		else
			advise(f,
			       "Keep the cable; a port is at fault%s. Use another in place of %s, and if that does not help, of %s.",
			       old->label.medium == TRANSCEIVER ?
				       ", unless the fibre is still the same" :
				       "",
			       port_text(ends[end]).s, port_text(ends[!end]).s);
		return true;
	}
	return false;
}

/* The stays that ended badly, by serial, but for those that a port is to blame for. */
struct failures {
	const struct known_module **list;
	size_t count;
};

static int by_serial(const void *x, const void *y)
{
	const struct known_module *a = *(const struct known_module *const *)x;
	const struct known_module *b = *(const struct known_module *const *)y;
	int order = strcmp(a->label.serial, b->label.serial);

	return order ? order : COMPARE(b->failed, a->failed);
}

static const struct port *port_at(const struct evidence *e, uint64_t guid,
				  uint8_t num)
{
	return node_port(fabric_find(&e->snapshot->fabric, guid), num);
}

/* Whether another module has failed at either end of the same link. */
static bool port_was_at_fault(const struct evidence *e,
			      const struct known_module *bad)
{
	for (int end = 0; end < 2; end++) {
		const struct port *port = port_at(e, bad->failed_at.guid[end],
						  bad->failed_at.num[end]);
		struct modules m = port ? modules_of(e, port) :
					  (struct modules){ 0 };
		const struct known_module *one = NULL;

		for (size_t i = 0; i < m.count; i++) {
			if (!m.list[i].failed)
				continue;
			if (one &&
			    !is_same_module(&one->label, &m.list[i].label))
				return true;
			one = &m.list[i];
		}
	}
	return false;
}

static struct failures list_failures(const struct evidence *e)
{
	struct failures f = { 0 };

	for_each_in(m, &e->scope.inventory->modules) {
		if (m->failed && m->failed <= e->scope.until &&
		    !port_was_at_fault(e, m))
			*APPEND(f.list, f.count) = m;
	}
	SORT(f.list, f.count, by_serial);
	return f;
}

static int is_past_serial(const void *own, const void *failure)
{
	return strcmp(
		((const struct known_module *)own)->label.serial,
		(*(const struct known_module *const *)failure)->label.serial);
}

/* The latest failure of a port's module on a link that it has left since; or NULL. */
static const struct known_module *record_of(const struct evidence *e,
					    const struct failures *all,
					    const struct port *port)
{
	const struct known_module *own = last_module(modules_of(e, port));
	const struct place place = place_of(port);
	size_t low =
		own ? LOWER_BOUND(own, all->list, all->count, is_past_serial) :
		      0;

	for (; own && !own->seen.last && low < all->count &&
	       !strcmp(all->list[low]->label.serial, own->label.serial);
	     low++) {
		const struct known_module *bad = all->list[low];
		const struct port *there = port_at(e, bad->guid, bad->num);

		/* The legs of a split cable share a serial, and were there all along. */
		if (is_same_module(&bad->label, &own->label) &&
		    !same_place(bad->failed_at, place) &&
		    (bad == own ||
		     (own->seen.first > bad->failed &&
		      (bad->seen.last || !there || !port_is_up(there)))))
			return bad;
	}
	return NULL;
}

static const struct known_module *record_of_cable(const struct evidence *e,
						  const struct failures *all,
						  const struct port *port)
{
	const struct known_module *bad = record_of(e, all, port);

	return bad ? bad : record_of(e, all, port->peer);
}

static void say_record(const struct evidence *e, struct symptom *f,
		       const struct known_module *bad)
{
	const struct port *there = port_at(e, bad->guid, bad->num);

	say(f, "the %s with serial %s was found bad at %s, when it was in ",
	    bad->label.medium == TRANSCEIVER ? "module" : "cable",
	    bad->label.serial, time_text(bad->failed).s);
	if (there)
		say(f, "%s", port_text(there).s);
	else
		say(f, "0x%016" PRIx64 " port %u", bad->guid, bad->num);
}

/* As at its old place, it is a warning for as long as its failure is in the window. */
static void report_arrival(const struct evidence *e, const struct link *link,
			   const struct known_module *bad,
			   struct symptoms *symptoms)
{
	const struct port *port = link->ends[0];
	int64_t came = inventory_cable(e->scope.inventory, port)->seen.first;
	struct symptom *f;

	for (int end = 0; end < 2; end++) {
		const struct known_module *m =
			last_module(modules_of(e, link->ends[end]));

		came = m ? later(came, m->seen.first) : came;
	}
	if (came < e->scope.since || last_repair(link) > came)
		return;
	f = symptom_add(
		symptoms, CAUSE_PHYSICAL,
		bad->failed >= e->scope.since ? WARNING : INFO, port,
		"Replace it; or if its old port was at fault, mark this link repaired.");
	f->began = came;
	f->time = bad->failed;
	say_record(e, f, bad);
	mark_symptom(e, f);
}

void compare_serials(const struct evidence *e, struct symptoms *symptoms)
{
	struct failures all = list_failures(e);
	bool *has_failed = NEW_ARRAY(bool, all.count ? e->n_links : 0);
	const struct known_module *bad;

	for_each_in(f, symptoms) {
		if (!is_failure(f) || blame_port(e, f) || !all.count)
			continue;
		has_failed[link_at(e, f->port) - e->links] = true;
		if (!(bad = record_of_cable(e, &all, f->port)))
			continue;
		say(f, "; ");
		say_record(e, f, bad);
		advise(f,
		       "Replace it and throw it away, since it has failed in two places.");
	}
	for_each_link(link, e) {
		if (all.count && link->ends[1] && port_is_up(link->ends[0]) &&
		    !has_failed[link - e->links] &&
		    (bad = record_of_cable(e, &all, link->ends[0])))
			report_arrival(e, link, bad, symptoms);
	}
	free(has_failed);
	free(all.list);
}
