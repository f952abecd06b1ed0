// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/*
 * A master that finds one GUID at the ends of two cables repeats its discovery
 * until that is mended, and tells no plugin. Its table then links that node to
 * one of the two ports, while its record of neighbours has it at both.
 */
#include "internals.h"

#include <opensm/osm_db_pack.h>

/* It is in OpenSM's executable, and one without it must still load us. */
#pragma weak osm_db_neighbor_get

/* The port that a port without a link last had as its neighbour, or NULL. */
static const osm_physp_t *last_neighbour(osm_opensm_t *osm,
					 const osm_physp_t *physp)
{
	const osm_port_t *port;
	uint64_t guid;
	uint8_t num;

	if (!osm_db_neighbor_get || !osm->subn.p_neighbor ||
	    osm_db_neighbor_get(osm->subn.p_neighbor,
				cl_ntoh64(physp->port_guid), physp->port_num,
				&guid, &num))
		return NULL;
	port = map_lookup(&osm->subn.port_guid_tbl, cl_hton64(guid));
	if (!port || num >= port->p_node->physp_tbl_size)
		return NULL;
	return osm_node_get_physp_ptr(port->p_node, num);
}

static void add(struct managers *found, uint64_t guid, const osm_physp_t *at)
{
	struct duplicate duplicate = {
		DUPLICATE_GUID, guid,
		cl_ntoh64(at->p_node->node_info.node_guid), at->port_num
	};

	for (size_t i = 0; i < found->n_duplicates; i++)
		if (found->duplicates[i].node == duplicate.node &&
		    found->duplicates[i].num == duplicate.num)
			return;
	copy_name(duplicate.name, at->p_node);
	if (found->n_duplicates < DUPLICATE_LIMIT)
		found->duplicates[found->n_duplicates++] = duplicate;
}

static void check_port(osm_opensm_t *osm, const osm_physp_t *physp,
		       struct managers *found)
{
	const osm_physp_t *twin;
	uint64_t guid;

	if (!physp || physp->p_remote_physp ||
	    osm_physp_get_port_state(physp) <= IB_LINK_DOWN)
		return;
	twin = last_neighbour(osm, physp);
	if (!twin || !twin->p_remote_physp)
		return;
	guid = cl_ntoh64(twin->p_node->node_info.node_guid);
	add(found, guid, physp);
	add(found, guid, twin->p_remote_physp);
}

/* A node without any link has left. OpenSM drops it only when a discovery ends. */
static void check_node(osm_opensm_t *osm, osm_node_t *node,
		       struct managers *found)
{
	bool has_link = false;

	for (uint32_t num = 1; num < node->physp_tbl_size; num++)
		has_link |= !!node->physp_table[num].p_remote_physp;
	for (uint32_t num = 1; has_link && num < node->physp_tbl_size; num++)
		check_port(osm, osm_node_get_physp_ptr(node, num), found);
}

static bool was_suspect(const struct manager_memory *memory, uint64_t guid)
{
	for (size_t i = 0; i < memory->n_suspects; i++)
		if (memory->suspects[i] == guid)
			return true;
	return false;
}

static int by_port(const void *a, const void *b)
{
	const struct duplicate *x = a, *y = b;

	return x->node != y->node ? COMPARE(x->node, y->node) :
				    COMPARE(x->num, y->num);
}

/* A cable that was just moved looks the same, but only in one discovery. */
static void find_duplicates(osm_opensm_t *osm, struct manager_memory *memory)
{
	struct managers *seen = &memory->seen, found = { 0 };

	for_each_osm_node(node, osm)
		check_node(osm, node, &found);
	qsort(found.duplicates, found.n_duplicates, sizeof(*found.duplicates),
	      by_port);
	seen->n_duplicates = 0;
	for (size_t i = 0; i < found.n_duplicates; i++)
		if (was_suspect(memory, found.duplicates[i].value))
			seen->duplicates[seen->n_duplicates++] =
				found.duplicates[i];
	memory->n_suspects = found.n_duplicates;
	for (size_t i = 0; i < found.n_duplicates; i++)
		memory->suspects[i] = found.duplicates[i].value;
}

void follow_discovery(osm_opensm_t *osm, struct manager_memory *memory)
{
	unsigned int events = memory->discovery_events;
	uint64_t progress = 0;

	/* Each discovery starts these counts at 0, and only raises them. */
	for_each_osm_node(node, osm)
		progress += node->discovery_count;
	if (events != memory->events_then || !runs_heavy_sweeps(osm)) {
		memory->repeats = false;
		memory->n_suspects = memory->seen.n_duplicates = 0;
	} else if (progress < memory->progress) {
		memory->repeats = true;
		memory->heavy_sweeps++;
		find_duplicates(osm, memory);
	}
	memory->events_then = events;
	memory->progress = progress;
}
