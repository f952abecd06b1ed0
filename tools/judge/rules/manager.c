// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* What is wrong with the subnet managers, as far as the collectors can tell. */
#include <inttypes.h>

#include "tools/judge/marks_of_link.h"
#include "rules.h"

#define STORM_OF_SWEEPS 30 /* heavy ones, in ten minutes */
/* A new master needs some time to discover the fabric. */
#define DISCOVERY_MS 60000

/* One subnet, as one collector sees it. */
struct subnet {
	const struct evidence *e;
	const struct status *status;
	const struct managers *managers;
	struct symptoms *symptoms;
};

/* A port by its node and number; or else the collector's own, or any. */
static const struct port *find_port(const struct subnet *n, uint64_t node,
				    uint8_t num)
{
	const struct fabric *fabric = &n->e->snapshot->fabric;
	const struct port *found = node_port(fabric_find(fabric, node), num);

	if (found)
		return found;
	for_each_node(any, fabric)
		for_each_port(port, any)
			if (port->info.guid == n->status->own_port)
				return port;
	return fabric->entries->node->ports;
}

static const struct port *port_of(const struct subnet *n,
				  const struct manager *m)
{
	return find_port(n, m ? m->node : 0, m ? m->num : 0);
}

static struct symptom *add(const struct subnet *n, enum severity severity,
			   const struct manager *m, const char *action)
{
	struct symptom *s = symptom_add(n->symptoms, CAUSE_MANAGER, severity,
					port_of(n, m), action);

	s->is_state = s->touches_only_listed = true;
	s->host = s->port->node->info.kind == HOST ? s->port->node : NULL;
	s->began = m ? m->since : 0;
	return s;
}

static const struct manager *find_manager(const struct managers *all,
					  uint64_t guid)
{
	for (size_t i = 0; i < all->count; i++)
		if (all->list[i].guid == guid)
			return &all->list[i];
	return NULL;
}

/* Of those in a state, the one that came into it last; or NULL. */
static const struct manager *latest_in(const struct managers *all,
				       enum manager_state state)
{
	const struct manager *found = NULL;

	for (const struct manager *m = all->list; m < all->list + all->count;
	     m++)
		if (m->state == state && (!found || m->since > found->since))
			found = m;
	return found;
}

/* Whether something of a manager's is news: in the window, and not marked since. */
static bool counts(const struct subnet *n, const struct manager *m,
		   int64_t time)
{
	return time >= n->e->scope.since &&
	       !marks_cover(link_at(n->e, port_of(n, m))->marks,
			    (struct stamp){ time }, NULL);
}

static void report_no_master(const struct subnet *n)
{
	const struct manager *coming =
		latest_in(n->managers, MANAGER_DISCOVERING);
	const struct manager *silent = latest_in(n->managers, MANAGER_SILENT);
	const struct manager *last =
		silent ? silent : latest_in(n->managers, MANAGER_LOST);
	struct symptom *s;

	if (coming && n->status->time - coming->since < DISCOVERY_MS)
		return;
	s = add(n, CRITICAL, last,
		"Leave the cables; start or restart a subnet manager. Until then no link "
		"becomes active, and no route is mended.");
	say(s, "the subnet has no master subnet manager");
	if (last)
		say(s, "; the one on \"%s\" %s", last->name,
		    silent ? "does not answer" : "is gone");
}

static void report_second_master(const struct subnet *n,
				 const struct manager *m)
{
	say(add(n, CRITICAL, m,
		"Leave the cables; stop one of them, and compare their sm_key and priority."),
	    "the subnet has two master subnet managers, on \"%s\" and on \"%s\"",
	    n->managers->list->name, m->name);
}

/* Returns the former master, if that needs no finding of its own. */
static const struct manager *judge_takeover(const struct subnet *n)
{
	const struct takeover *t = &n->managers->takeover;
	const struct manager *from = find_manager(n->managers, t->from);
	const struct manager *to = find_manager(n->managers, t->to);
	const struct repeats month = repeats_at(&n->e->repeats, WHOLE_FABRIC);
	struct symptom *s;

	if (!to || !counts(n, to, t->time) ||
	    (from && !counts(n, from, t->time)))
		return NULL;
	s = add(n, WARNING, to,
		"Leave the cables; check the former master, and that both have the same configuration.");
	s->is_state = false;
	s->began = s->time = t->time;
	say(s, "the subnet manager on \"%s\" took over at %s", to->name,
	    time_text(t->time).s);
	if (from)
		say(s, " from the one on \"%s\", which is now %s", from->name,
		    manager_state_names[from->state]);
	if (month.count > 1)
		say(s, "; that makes at least %zu takeovers since %s",
		    month.count, time_text(month.list->time).s);
	s->weight = (double)month.count;
	return from;
}

static void judge_others(const struct subnet *n)
{
	const struct manager *former = judge_takeover(n),
			     *all = n->managers->list;

	for (const struct manager *m = all + 1; m < all + n->managers->count;
	     m++) {
		if (m->state == MANAGER_MASTER)
			report_second_master(n, m);
		else if (m != former &&
			 (m->state == MANAGER_SILENT ||
			  (m->state == MANAGER_LOST && counts(n, m, m->since))))
			say(add(n, WARNING, m,
				"Leave the cables; start that subnet manager again."),
			    "the subnet manager on \"%s\" %s since %s", m->name,
			    m->state == MANAGER_LOST ? "is gone" :
						       "has not answered",
			    time_text(m->since).s);
	}
	if (n->managers->heavy_sweeps >= STORM_OF_SWEEPS)
		say(add(n, WARNING, all,
			"Look for a link that is flapping, and at the subnet manager's log."),
		    "the subnet manager on \"%s\" has made %" PRIu64
		    " heavy sweeps in ten minutes",
		    all->name, n->managers->heavy_sweeps);
}

static void report_duplicate(const struct subnet *n, const struct duplicate *d)
{
	struct symptom *s = symptom_add(
		n->symptoms, CAUSE_MANAGER, WARNING,
		find_port(n, d->node, d->num),
		d->kind == DUPLICATE_GUID ?
			"Leave the cable; give one of the two devices another GUID." :
			"Leave the cable; look for a second subnet manager, and have the master assign LIDs anew.");

	s->is_state = true;
	if (d->kind == DUPLICATE_GUID)
		say(s, "the GUID 0x%016" PRIx64, d->value);
	else
		say(s, "the LID %" PRIu64, d->value);
	say(s, " is used twice, once at \"%s\" port %u or behind it", d->name,
	    d->num);
}

static void judge_subnet(const struct subnet *n)
{
	const struct managers *all = n->managers;

	for (size_t i = 0; i < all->n_duplicates; i++)
		report_duplicate(n, &all->duplicates[i]);
	if (all->count && all->list->state == MANAGER_MASTER)
		judge_others(n);
	else if (all->known)
		report_no_master(n);
}

static const struct status *heard(const struct snapshot *s, size_t turn)
{
	return s->sources[s->heard.list[turn]];
}

/* Whether a collector before this one has told of the same subnet. */
static bool is_told(const struct snapshot *s, size_t turn)
{
	const struct managers *own = &heard(s, turn)->managers;

	for (size_t i = 0; i < turn; i++)
		for (size_t k = 0; k < own->count; k++)
			if (find_manager(&heard(s, i)->managers,
					 own->list[k].guid))
				return true;
	return false;
}

void find_manager_trouble(const struct evidence *e, struct symptoms *symptoms)
{
	const struct snapshot *s = e->snapshot;

	/* Only the present managers are known, and only to who sees the fabric. */
	if (e->scope.until != PRESENT || e->sees_only_itself ||
	    !s->fabric.count)
		return;
	for_each_in(part, &e->lost)
		if (part->loss == IS_BEYOND_A_CUT)
			return;
	for (size_t i = 0; i < s->heard.count; i++)
		if (!is_told(s, i))
			judge_subnet(&(struct subnet){ e, heard(s, i),
						       &heard(s, i)->managers,
						       symptoms });
}
