// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* Copies OpenSM's view of the subnet, under its lock held shared. */
#include "internals.h"

#include "port_info.h"
#include "text.h"

#define MLNX_FDR10 1
#define DESCRIPTION_LIMIT (IB_NODE_DESCRIPTION_SIZE - 1)

_Static_assert(sizeof(ib_port_info_t) == PORT_INFO_SIZE,
	       "it is kept as it came");

/* owner has the addresses and abilities: port 0 on a switch. */
static void copy_port(struct topology_port *port, const osm_physp_t *physp,
		      const osm_physp_t *owner)
{
	const ib_mlnx_ext_port_info_t *mlnx = &physp->ext_port_info;
	const osm_physp_t *remote = physp->p_remote_physp;
	const struct port_address address =
		port_address_decode((const uint8_t *)&owner->port_info);
	const struct fdr10 fdr10 = { mlnx->link_speed_supported & MLNX_FDR10,
				     mlnx->link_speed_enabled & MLNX_FDR10,
				     mlnx->link_speed_active & MLNX_FDR10 };

	*port = (struct topology_port){
		port_info_decode((const uint8_t *)&physp->port_info, &address,
				 fdr10),
		.num = physp->port_num,
	};
	port->info.guid = cl_ntoh64(owner->port_guid);
	if (port->info.port_state > PORT_DOWN && remote && remote->p_node) {
		port->peer_guid =
			cl_ntoh64(remote->p_node->node_info.node_guid);
		port->peer_num = remote->port_num;
	}
}

static size_t copy_ports(struct topology_port *ports, osm_node_t *node)
{
	bool is_switch = node->node_info.node_type == IB_NODE_TYPE_SWITCH;
	size_t n = 0;

	for (uint32_t num = !is_switch; num < node->physp_tbl_size; num++) {
		const osm_physp_t *physp = osm_node_get_physp_ptr(node, num);

		if (physp)
			copy_port(&ports[n++], physp,
				  is_switch ? node->physp_table : physp);
	}
	return n;
}

static struct node_info copy_node_info(const osm_node_t *node)
{
	const ib_node_info_t *ni = &node->node_info;

	return (struct node_info){
		.guid = cl_ntoh64(ni->node_guid),
		.system_guid = cl_ntoh64(ni->sys_guid),
		.vendor = cl_ntoh32(ib_node_info_get_vendor_id(ni)),
		.device = cl_ntoh16(ni->device_id),
		.kind = ni->node_type < N_KINDS ? ni->node_type : 0,
		.last_port = (uint8_t)(node->physp_tbl_size - 1),
		.enhanced_port0 = node->sw && ib_switch_info_is_enhanced_port0(
						      &node->sw->switch_info),
	};
}

static const char *copy_text(char **pool, const void *text, size_t limit)
{
	size_t len = strnlen(text, limit);
	char *copy = memcpy(*pool, text, len);

	copy[len] = '\0';
	*pool += len + 1;
	return copy;
}

static bool has_name(const osm_node_t *node)
{
	return node->print_desc &&
	       strcmp(node->print_desc, OSM_NODE_DESC_UNKNOWN) != 0;
}

void copy_name(char name[MANAGER_NAME_SIZE], const osm_node_t *node)
{
	snprintf(name, MANAGER_NAME_SIZE, "%s",
		 has_name(node) ? node->print_desc : "");
}

/* The unicast cache adds tables without the lock, so one may find no room. */
static uint16_t count_routes(const osm_switch_t *sw, size_t room)
{
	size_t n = sw && sw->lft ? sw->max_lid_ho + 1U : 0;

	return n && n <= sw->lft_size && n <= room ? (uint16_t)n : 0;
}

/* The caller holds OpenSM's lock. This takes over `block`. A standby has no routes. */
static struct topology *copy(osm_opensm_t *osm, bool with_ports,
			     struct routes_memory *routes, void *block)
{
	bool is_master = osm->subn.sm_state == IB_SMINFO_STATE_MASTER;
	bool with_routes = with_ports &&
			   atomic_exchange(&routes->changed, false) &&
			   is_master;
	size_t n_nodes = 0, n_ports = 0, text_size = 0, room = 0, size;
	int64_t start = now_ns();
	struct topology_node *to;
	struct topology_port *ports;
	struct topology *topology;
	char *text;

	for_each_osm_node(node, osm) {
		n_nodes++;
		n_ports += with_ports ? node->physp_tbl_size : 0;
		room += with_routes ? count_routes(node->sw, SIZE_MAX) : 0;
		if (has_name(node))
			text_size += strnlen(node->print_desc, NAME_LIMIT) +
				     DESCRIPTION_LIMIT + 2;
	}
	size = sizeof(*topology) + n_nodes * sizeof(*to) +
	       n_ports * sizeof(*ports) + text_size + room;
	routes->size = with_routes ? size : routes->size;
	topology = realloc(block, size);
	if (!topology) {
		routes->changed = true;
		free(block);
		return NULL;
	}
	to = topology->nodes;
	ports = (struct topology_port *)(to + n_nodes);
	text = (char *)(ports + n_ports);
	for_each_osm_node(node, osm) {
		*to = (struct topology_node){
			.info = copy_node_info(node),
			.ports = ports,
			.n_ports = with_ports ? copy_ports(ports, node) : 0,
		};
		if (has_name(node)) {
			to->name =
				copy_text(&text, node->print_desc, NAME_LIMIT);
			to->description = copy_text(&text, &node->node_desc,
						    DESCRIPTION_LIMIT);
		}
		if (room && (to->n_routes = count_routes(node->sw, room))) {
			to->routes = memcpy(text, node->sw->lft, to->n_routes);
			text += to->n_routes;
			room -= to->n_routes;
		}
		ports += to->n_ports;
		to++;
	}
	*topology = (struct topology){ start,	   now_ns() - start,
				       with_ports, with_routes || !is_master,
				       size,	   n_nodes };
	return topology;
}

struct topology *copy_topology(osm_opensm_t *osm, struct routes_memory *routes)
{
	size_t size = routes->changed ? routes->size : 0;
	struct topology *topology = size ? malloc(size) : NULL;

	if (topology) /* so that its page faults come before the lock */
		explicit_bzero(topology, size);
	cl_plock_acquire(&osm->lock);
	topology = copy(osm, true, routes, topology);
	cl_plock_release(&osm->lock);
	return topology;
}

/* A discovery stops at hop 0, and drops all other nodes, if our link is down. */
bool is_cut_off(osm_opensm_t *osm)
{
	const osm_port_t *own =
		map_lookup(&osm->subn.port_guid_tbl, osm->subn.sm_port_guid);

	return cl_qmap_count(&osm->subn.node_guid_tbl) == 1 && own &&
	       osm_physp_get_port_state(own->p_physp) == IB_LINK_DOWN;
}

bool discovery_is_over(osm_opensm_t *osm)
{
	if (PEEK(osm->stats.qp0_mads_outstanding) ||
	    cl_is_qmap_empty(&osm->subn.node_guid_tbl) ||
	    (PEEK(osm->subn.in_sweep_hop_0) && !is_cut_off(osm)))
		return false;
	for_each_osm_node(node, osm)
		if (!node->discovery_count)
			return false;
	return true;
}

struct topology *sm_fetch_topology(osm_opensm_t *osm, bool need_ports,
				   struct routes_memory *routes)
{
	struct topology *topology = NULL;

	cl_plock_acquire(&osm->lock);
	if (osm->subn.sm_state == IB_SMINFO_STATE_MASTER && !need_ports)
		topology = copy(osm, false, routes, NULL);
	else if (discovery_is_over(osm))
		topology = copy(osm, true, routes, NULL);
	cl_plock_release(&osm->lock);
	return topology;
}
