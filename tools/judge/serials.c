// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB

#include <inttypes.h>

#include "marks_of_link.h"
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
			r->port = end ? port->peer : port;
			r->is_module = m->label.medium == TRANSCEIVER;
			memcpy(r->serial, m->label.serial, sizeof(r->serial));
			memcpy(r->old_serial, m[-1].label.serial,
			       sizeof(r->serial));
		}
	}
}
