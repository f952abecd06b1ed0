// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* What OpenSM knows of the subnet managers, under its lock held shared. */
#include "internals.h"

#include <opensm/osm_remote_sm.h>

/* A standby counts each poll of the master until it is answered. */
#define POLLS_FOR_SILENCE 2

static bool polls_go_unanswered(const osm_opensm_t *osm)
{
	return PEEK(osm->subn.sm_state) == IB_SMINFO_STATE_STANDBY &&
	       PEEK(osm->sm.retry_number) >= POLLS_FOR_SILENCE;
}

unsigned int sm_role(const osm_opensm_t *osm)
{
	return 2U * PEEK(osm->subn.sm_state) + polls_go_unanswered(osm);
}

/*
 * A discovery sets each other manager's state to "not active" before it asks for
 * it, so that state stands for no answer.
 */
static void find_remote_state(osm_opensm_t *osm, ib_net64_t guid,
			      struct manager *manager)
{
	const osm_remote_sm_t *remote =
		map_lookup(&osm->subn.sm_guid_tbl, guid);
	uint8_t state = remote ? ib_sminfo_get_state(&remote->smi) : 0;
	bool is_silent =
		!state || state > IB_SMINFO_STATE_MASTER ||
		(guid == osm->sm.master_sm_guid && polls_go_unanswered(osm));

	manager->state = is_silent ? MANAGER_SILENT : state;
	manager->priority = remote ? ib_sminfo_get_priority(&remote->smi) : 0;
}

static void add_manager(osm_opensm_t *osm, const osm_port_t *port,
			struct managers *list)
{
	struct manager manager = {
		.guid = cl_ntoh64(port->guid),
		.node = cl_ntoh64(port->p_node->node_info.node_guid),
		.num = port->p_physp->port_num,
		.state = PEEK(osm->subn.sm_state),
		.priority = osm->subn.opt.sm_priority,
	};

	if (port->guid != osm->subn.sm_port_guid)
		find_remote_state(osm, port->guid, &manager);
	copy_name(manager.name, port->p_node);
	if (list->count < MANAGER_LIMIT)
		list->list[list->count++] = manager;
	else if (manager.state == MANAGER_MASTER)
		list->list[MANAGER_LIMIT - 1] = manager;
}

static void list_managers(osm_opensm_t *osm, struct managers *list)
{
	const cl_qmap_t *ports = &osm->subn.port_guid_tbl;

	for (cl_map_item_t *item = cl_qmap_head(ports);
	     item != cl_qmap_end(ports); item = cl_qmap_next(item)) {
		const osm_port_t *port = (osm_port_t *)item;

		if (port->guid == osm->subn.sm_port_guid ||
		    (port->p_physp->port_info.capability_mask &
		     IB_PORT_CAP_IS_SM))
			add_manager(osm, port, list);
	}
}

static size_t count_in_state(const struct managers *list, uint8_t state)
{
	size_t count = 0;

	for (size_t i = 0; i < list->count; i++)
		count += list->list[i].state == state;
	return count;
}

/*
 * During a handover, OpenSM's table still has the other manager's old state. A
 * master that has really found a second one polls it; and a standby whose poll
 * is answered has a manager above it that is the master, or is about to be.
 */
static bool is_in_handover(osm_opensm_t *osm, const struct managers *list)
{
	size_t masters = count_in_state(list, MANAGER_MASTER);
	struct manager polled;

	if (PEEK(osm->subn.sm_state) == IB_SMINFO_STATE_MASTER)
		return masters > 1 && !osm->sm.polling_sm_guid;
	find_remote_state(osm, osm->sm.master_sm_guid, &polled);
	return !masters && polled.state != MANAGER_SILENT;
}

static bool can_tell(osm_opensm_t *osm)
{
	return PEEK(osm->subn.sm_state) != IB_SMINFO_STATE_DISCOVERING &&
	       !osm->subn.opt.ignore_other_sm && !is_cut_off(osm);
}

/* Returns whether the list is worth another look soon. */
static bool update_list(osm_opensm_t *osm, struct managers *known)
{
	struct managers now = { 0 };
	bool is_over = discovery_is_over(osm);

	if (!can_tell(osm)) {
		known->known = false;
		return !is_over;
	}
	list_managers(osm, &now);
	/* In a discovery, a manager that looks silent may be about to answer. */
	if (!is_over &&
	    count_in_state(&now, MANAGER_SILENT) > polls_go_unanswered(osm))
		return true;
	known->known = !is_in_handover(osm, &now);
	known->count = now.count;
	memcpy(known->list, now.list, now.count * sizeof(*now.list));
	return !is_over || !known->known;
}

bool sm_look_at_managers(osm_opensm_t *osm, struct manager_memory *memory)
{
	bool unsettled;

	cl_plock_acquire(&osm->lock);
	unsettled = update_list(osm, &memory->seen);
	follow_discovery(osm, memory);
	cl_plock_release(&osm->lock);
	return unsettled || memory->repeats;
}
