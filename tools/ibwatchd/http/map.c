// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "requests.h"

#include <inttypes.h>
#include <unistd.h>

#include "tools/metrics/analysis.h"

#define DAY_S 86400
#define ZONE_DAYS 800

struct judgement_tag judgement_tag(const struct published *published,
				   bool is_in_doubt)
{
	struct judgement_tag tag;

	sprintf(tag.s, "%" PRId64 "%s", published->made,
		is_in_doubt ? "?" : "");
	return tag;
}

static long offset_at(time_t time)
{
	struct tm local;

	return localtime_r(&time, &local)->tm_gmtoff;
}

/* [from, seconds east of UTC, name] for each stretch of our time zone, newest first. */
static json_t *zone_json(time_t now)
{
	time_t oldest = now - (time_t)ZONE_DAYS * DAY_S, from;
	json_t *list = json_array();
	struct tm local;

	for (time_t to = now + DAY_S; to > oldest; to = from - 1) {
		localtime_r(&to, &local);
		from = to;
		for (time_t step = 1 << 19; step; step /= 2)
			while (from > oldest &&
			       offset_at(from - step) == local.tm_gmtoff)
				from -= step;
		json_array_append_new(list,
				      json_pack("[I I s]", (json_int_t)from,
						(json_int_t)local.tm_gmtoff,
						local.tm_zone));
	}
	return list;
}

/* What a port sent in the last sweep, in percent; or null. */
static json_t *load_json(enum sight sight, const struct port *port)
{
	struct traffic_sample t = sweep_traffic(port);

	return sight == SEES_ALL && t.rate.width ?
		       json_integer(lroundf(100 * t.load)) :
		       json_null();
}

/* [node, port, node, port, state, rate, load, load], with nodes by their place in the list. */
static json_t *cable_json(enum sight sight, const struct port *port)
{
	bool is_seen = sight != SEES_NOTHING;

	return json_pack("[I i I i s o o o]", (json_int_t)port->node->index,
			 port->num, (json_int_t)port->peer->node->index,
			 port->peer->num,
			 state_names[is_seen ? port->state : LINK_UNREACHABLE],
			 is_seen && port_is_up(port) ?
				 rate_json(port_rate(port)) :
				 json_null(),
			 load_json(sight, port), load_json(sight, port->peer));
}

static void add_text_member(json_t *object, const char *key, const char *text)
{
	if (*text)
		json_object_set_new(object, key, json_string(text));
}

static void add_adapter_members(json_t *json, struct node *node)
{
	json_t *guids = json_array();

	for_each_port(port, node)
		json_array_append_new(
			guids, port->info.guid ? guid_json(port->info.guid) :
						 json_null());
	json_object_set_new(json, "port_guids", guids);
	add_text_member(json, "host", host_name(node).s);
}

static json_t *node_json(struct node *node, const struct node *next_rail)
{
	json_t *json = json_pack("{so ss ss sb si}", "guid",
				 guid_json(node->info.guid), "name", node->name,
				 "kind", kind_names[node->info.kind], "present",
				 node->present, "last_port",
				 node->info.last_port);

	if (strcmp(short_name(node).s, node->name) != 0)
		add_text_member(json, "short", short_name(node).s);
	if (node->has_namesake || name_is_factory_set(node->name))
		json_object_set_new(json, "ambiguous", json_true());
	if (node->report) {
		add_text_member(json, "firmware", node->report->firmware);
		add_text_member(json, "psid", node->report->psid);
		json_object_set_new(json, "booted",
				    time_json(node->report->booted));
	}
	if (is_adapter(node))
		add_adapter_members(json, node);
	if (next_rail != node)
		json_object_set_new(json, "next_of_host",
				    json_integer((json_int_t)next_rail->index));
	if (is_aggregation_node(node))
		json_object_set_new(json, "inner", json_true());
	return json;
}

static void add_path_option(json_t *words, const char *option, const char *path)
{
	char *here = *path == '/' ? NULL : getcwd(NULL, 0);

	json_array_append_new(words, json_string(option));
	json_array_append_new(words, json_sprintf("%s%s%s", here ? here : "",
						  here ? "/" : "", path));
	free(here);
}

/* What "ibwatch mark" needs to reach this daemon; or null if no mark can. */
static json_t *mark_options_json(const struct daemon *d)
{
	bool has_usual_socket = d->n_sockets == 1 &&
				!strcmp(d->sockets[0], DEFAULT_SOCKET);
	json_t *words = d->db ? json_array() : json_null();

	for (size_t i = 0; d->db && !has_usual_socket && i < d->n_sockets; i++)
		add_path_option(words, "--socket", d->sockets[i]);
	if (d->db && (!has_usual_socket || strcmp(d->db, PACKAGED_DB) != 0))
		add_path_option(words, "--db", d->db);
	return words;
}

json_t *map_json(struct daemon *daemon, const struct published *published)
{
	const struct judgement *j = &published->judgement;
	bool is_in_doubt = daemon_doubt(daemon, published);
	enum sight sight = is_in_doubt ? SEES_NOTHING : j->sight;
	json_t *nodes = json_array(), *cables = json_array();

	for_each_node(node, &j->snapshot.fabric) {
		json_array_append_new(
			nodes, node_json(node, j->snapshot.hosts[node->index]));
		for_each_port(port, node)
			if (port_is_cabled(port) &&
			    port_leads(port, port->peer))
				json_array_append_new(cables,
						      cable_json(sight, port));
	}
	return json_pack("{so* so so so ss so so}", "file",
			 published->file ? json_string(published->file) : NULL,
			 "mark_options", mark_options_json(daemon), "nodes",
			 nodes, "cables", cables, "edition",
			 judgement_tag(published, is_in_doubt).s, "time",
			 time_json(daemon_now(daemon)), "zone",
			 zone_json(j->snapshot.now / 1000));
}
