// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* Rails that are on the leaf of another rail, where the other hosts are wired alike. */
#include "shape.h"
#include "tools/util/fail.h"

/* So many peers must have the other rail there for each that has this one. */
#define MAJORITY 3

/* How many rails of the same family on a leaf correspond to this one, up to a limit. */
static size_t count_on(const struct rail_map *map, struct node *leaf,
		       const struct rail *like, size_t enough)
{
	size_t n = 0;

	for_each_port(port, leaf) {
		const struct rail *rail = rail_behind(map, port);

		n += rail && rail->host->family == like->host->family &&
		     !rail_order(rail, like);
		if (n == enough)
			break;
	}
	return n;
}

static void check_rail(struct shape *shape, const struct rail *rail)
{
	struct node *leaf = leaf_of(rail);
	size_t too_many = node_ports(leaf) / (MAJORITY + 1) + 1;
	size_t company = count_on(&shape->rails, leaf, rail, too_many);

	if (company == too_many)
		return;
	for_each_rail(other, rail->host) {
		size_t n =
			leaf_of(other) == leaf ?
				0 :
				count_on(&shape->rails, leaf, other, SIZE_MAX);

		if (n >= MAJORITY * company) {
			*APPEND(shape->crossed, shape->n_crossed) =
				(struct crossed_rail){ rail, other, n };
			return;
		}
	}
}

static void check_family(struct shape *shape, const struct family *family)
{
	size_t first = shape->n_crossed, straight = 0;

	for_each_relative(host, family) {
		size_t before = shape->n_crossed;

		if (host->is_present && host->n_rails > 1)
			for_each_rail(rail, host)
				check_rail(shape, rail);
		straight += shape->n_crossed == before;
	}
	/* These hosts are simply cabled in no order. */
	if (!is_four_in_five(straight, family->n_hosts))
		shape->n_crossed = first;
}

void find_crossed_rails(struct shape *shape)
{
	for (size_t i = 0; i < shape->rails.n_families; i++)
		if (shape->rails.families[i].n_hosts >= FEWEST_PEERS)
			check_family(shape, &shape->rails.families[i]);
}
