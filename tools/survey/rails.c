// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "rails.h"

#include <ctype.h>

#include "text.h"
#include "tools/names/hosts.h"
#include "tools/names/order.h"
#include "tools/util/fail.h"

static char *pattern_of(const char *name)
{
	char host[NAME_LIMIT + 1], *to = host;
	bool in_number = false;

	for (const char *from = name; *from; from++) {
		bool is_digit = isdigit((unsigned char)*from);

		if (!is_digit)
			*to++ = (char)tolower((unsigned char)*from);
		else if (!in_number)
			*to++ = '#';
		in_number = is_digit;
	}
	*to = '\0';
	return must(strdup(host));
}

static const char *label_of(const char *name)
{
	name += strspn(name, " ");
	name += strcspn(name, " ");
	return name + strspn(name, " ");
}

int rail_order(const struct rail *a, const struct rail *b)
{
	int order = strcmp(a->label, b->label);

	return order ? order : COMPARE(a->port->num, b->port->num);
}

static int by_rail(const void *x, const void *y)
{
	const struct rail *a = x, *b = y;
	int order = rail_order(a, b);

	return order ? order : port_order(a->port, b->port);
}

static int by_pattern(const void *x, const void *y)
{
	const struct railed_host *a = x, *b = y;
	int order = strcmp(a->pattern, b->pattern);

	return order ? order : port_order(a->rails->port, b->rails->port);
}

static void add_host(struct rail_map *map, struct node *node,
		     struct node **hosts, bool *done)
{
	struct rail *rails = map->rails + map->n_rails;
	struct railed_host host = { .rails = rails };

	for_each_adapter(adapter, node, hosts) {
		done[adapter->index] = true;
		host.is_present |= adapter->present;
		for_each_port(port, adapter)
			if (port_is_cabled(port))
				rails[host.n_rails++] = (struct rail){
					port, label_of(adapter->name)
				};
	}
	if (!host.n_rails)
		return;
	SORT(rails, host.n_rails, by_rail);
	map->n_rails += host.n_rails;
	host.pattern = pattern_of(node->host);
	*APPEND(map->hosts, map->n_hosts) = host;
}

/* Sorts the hosts into families, and then sets the pointers to both. */
static void find_families(struct rail_map *map)
{
	struct family *family = NULL;

	SORT(map->hosts, map->n_hosts, by_pattern);
	map->families = NEW_ARRAY(struct family, map->n_hosts);
	for (size_t i = 0; i < map->n_hosts; i++) {
		struct railed_host *host = &map->hosts[i];

		if (!family ||
		    strcmp(family->hosts->pattern, host->pattern) != 0) {
			family = &map->families[map->n_families++];
			family->hosts = host;
		}
		family->n_hosts++;
		host->family = family;
		for_each_rail(rail, host) {
			map->rails[rail - map->rails].host = host;
			map->by_node[rail->port->node->index] = host;
		}
	}
}

void rail_map_init(struct rail_map *map, const struct fabric *fabric,
		   struct node **hosts)
{
	bool *done = NEW_ARRAY(bool, fabric->count);
	size_t n_ports = 0;

	for_each_node(node, fabric)
		if (node->info.kind == HOST)
			n_ports += node_ports(node);
	*map = (struct rail_map){
		.rails = NEW_ARRAY(struct rail, n_ports),
		.by_node = NEW_ARRAY(const struct railed_host *, fabric->count),
	};
	for_each_node(node, fabric)
		if (!done[node->index] && name_tells_host(node))
			add_host(map, node, hosts, done);
	find_families(map);
	free(done);
}

void rail_map_free(struct rail_map *map)
{
	for (size_t i = 0; i < map->n_hosts; i++)
		free(map->hosts[i].pattern);
	free(map->families);
	free(map->hosts);
	free(map->rails);
	free(map->by_node);
}

const struct rail *rail_like(const struct railed_host *host,
			     const struct rail *other)
{
	for_each_rail(rail, host)
		if (!rail_order(rail, other))
			return rail;
	return NULL;
}

const struct rail *rail_behind(const struct rail_map *map,
			       const struct port *port)
{
	const struct railed_host *host =
		port_is_cabled(port) ? map->by_node[port->peer->node->index] :
				       NULL;

	if (host)
		for_each_rail(rail, host)
			if (rail->port == port->peer)
				return rail;
	return NULL;
}
