// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* InfluxDB's line protocol, in the names and tags of ClusterCockpit. */
#include <inttypes.h>
#include <math.h>
#include <sys/utsname.h>

#include "export.h"
#include "text.h"
#include "tools/client/health.h"
#include "tools/names/hosts.h"

struct writer {
	FILE *out;
	int64_t time; /* in ms */
	struct buf tags;
};

/* ClusterCockpit's own names; the other counters have the exporter's. */
static const char *const cockpit_names[N_COUNTERS] = {
	[XMIT_BYTES] = "xmit",
	[RCV_BYTES] = "recv",
	[XMIT_PACKETS] = "xmit_pkts",
	[RCV_PACKETS] = "recv_pkts",
};

/*
 * A tag cannot be empty. A backslash stands for itself, except that at the end
 * it would escape the separator, so there it gets a blank after it.
 */
static void put_tag(struct buf *tags, const char *key, const char *value)
{
	buf_printf(tags, ",%s=%s", key, *value ? "" : "unknown");
	for (; *value; value++) {
		if (strchr(", =", *value))
			buf_str(tags, "\\");
		buf_add(tags, value, 1);
		if (*value == '\\' && !value[1])
			buf_str(tags, "\\ ");
	}
}

static void start_tags(struct writer *w, const char *name)
{
	char host[NAME_LIMIT + 1];

	name_host(name, host);
	buf_clear(&w->tags);
	put_tag(&w->tags, "hostname", text_clean(host));
	buf_str(&w->tags, ",type=node,type-id=0");
}

/* Every value is a float, since a field must keep one type for ever. */
static void put_count(struct writer *w, const char *prefix, const char *name,
		      uint64_t value)
{
	fprintf(w->out, "%s%s%s value=%" PRIu64 " %" PRId64 "000000\n", prefix,
		name, buf_text(&w->tags), value, w->time);
}

static void put_real(struct writer *w, const char *name, double value)
{
	if (!isnan(value))
		fprintf(w->out, "%s%s value=%.15g %" PRId64 "000000\n", name,
			buf_text(&w->tags), value, w->time);
}

static void write_counters(struct writer *w, const struct export_plan *plan,
			   const struct port *port, bool current)
{
	for_each_counter(c, ALL_COUNTERS) {
		const char *own = cockpit_names[c];
		char name[32];

		if (!export_has_counter(plan, port, c))
			continue;
		put_count(w, "ib_", own ? own : counters[c].metric,
			  port->meter->total[c]);
		if (!own || !current)
			continue;
		snprintf(name, sizeof(name), "ib_%s_bw", own);
		put_real(w, name,
			 (double)port->meter->last[c] / port_interval(port));
	}
}

static void write_group(struct writer *w, const struct group *g,
			const struct port *port)
{
	size_t common = w->tags.len;
	struct inputs inputs;

	inputs_of_port(&inputs, g, port);
	for (size_t i = 0; i < g->n_metrics; i++) {
		put_tag(&w->tags, "group", g->name);
		put_tag(&w->tags, "metric", g->metrics[i].name);
		put_real(w, "ib_group", metric_value(g, i, &inputs).value);
		w->tags.len = common;
	}
}

/* An aggregation node goes by its switch, and an unnamed adapter by its GUID. */
static void start_node_tags(struct writer *w, const struct port *port)
{
	const struct node *node = port->node;
	char guid[19];

	if (is_aggregation_node(node) && port->peer)
		node = port->peer->node;
	sprintf(guid, "0x%016" PRIx64, node->info.guid);
	start_tags(w,
		   node->info.kind == HOST && name_is_factory_set(node->name) ?
			   guid :
			   node->name);
}

static void write_port(struct writer *w, const struct export_plan *plan,
		       const struct port *port, bool current)
{
	const struct port *peer = port_is_cabled(port) ? port->peer : NULL;

	start_node_tags(w, port);
	buf_printf(&w->tags, ",stype=port,stype-id=0x%016" PRIx64 ":%u",
		   port->node->info.guid, port->num);
	put_tag(&w->tags, "name", port->node->name);
	write_counters(w, plan, port, current);
	if (port->state != LINK_UNREACHABLE)
		put_count(w, "ib_", "link_up", port->state == LINK_UP);
	if (port->state == LINK_UP)
		put_count(w, "ib_", "link_degraded", !!port->rate_check.reason);
	for (int i = 0; port->phy && i < N_PHY_GAUGES; i++) {
		struct phy_gauge gauge = phy_gauge(port->phy, i);
		char name[32];

		snprintf(name, sizeof(name), "ib_%s", gauge.name);
		put_real(w, name, gauge.value);
	}
	for (size_t g = 0; current && g < plan->n_groups; g++)
		write_group(w, &plan->groups[g], port);
	/* So that they appear beside the host's jobs. */
	if (!is_adapter(port->node) || !peer)
		return;
	for_each_counter(c, BANK_COUNTERS(ERROR_BANK))
		if (export_has_counter(plan, peer, c))
			put_count(w, "ib_switch_", counters[c].metric,
				  peer->meter->total[c]);
}

void write_influx(FILE *out, const struct export_plan *plan,
		  const struct snapshot *snapshot)
{
	struct writer w = { out, snapshot ? snapshot->now : unix_ms() };
	bool stale = !snapshot || is_stale(snapshot->status);
	struct utsname system = { 0 };

	uname(&system);
	start_tags(&w, snapshot ? snapshot->status->host : system.nodename);
	put_count(&w, "ibwatch_", "up", !!snapshot);
	put_count(&w, "ibwatch_", "stale", stale);
	if (snapshot) {
		put_count(&w, "ibwatch_", "ports_missing",
			  snapshot->status->ports_missing);
		for_each_chosen_port(port, snapshot) {
			if (export_has_port(plan, port))
				write_port(&w, plan, port, !stale);
		}
	}
	buf_free(&w.tags);
}
