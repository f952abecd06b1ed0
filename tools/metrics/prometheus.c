// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* Prometheus's text format, in the names of infiniband_exporter. */
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "export.h"
#include "tools/client/health.h"

/* A port's labels are escaped once, and used for some twenty series. */
struct series {
	const struct port *port;
	char *labels;
	double allowance, symbol_allowance;
};

struct side {
	const char *word; /* "switch" or "hca", in names and as a label */
	struct series *series;
	size_t count;
};

void prometheus_family(FILE *out, const char *name, const char *type,
		       const char *help)
{
	fprintf(out, "# HELP %s %s\n# TYPE %s %s\n", name, help, name, type);
}

/* Names have no line breaks left in them. */
static void put_label(FILE *out, const char *key, const char *value)
{
	fprintf(out, ",%s=\"", key);
	for (; *value; value++) {
		if (*value == '"' || *value == '\\')
			putc_unlocked('\\', out);
		putc_unlocked(*value, out);
	}
	putc_unlocked('"', out);
}

static void put_port_labels(FILE *out, struct end port, const char *name_key)
{
	fprintf(out, "guid=\"0x%016" PRIx64 "\",port=\"%u\"", port.guid,
		port.num);
	put_label(out, name_key, port.name ? port.name : "");
}

void prometheus_cable_labels(FILE *out, struct end port, struct end peer)
{
	put_port_labels(out, port, "node");
	if (!peer.name)
		return;
	fprintf(out, ",peer_guid=\"0x%016" PRIx64 "\",peer_port=\"%u\"",
		peer.guid, peer.num);
	put_label(out, "peer", peer.name);
}

static void add_series(struct side *side, const struct port *port,
		       const double *limit)
{
	struct series *series = APPEND(side->series, side->count);
	size_t size;
	FILE *labels = must(open_memstream(&series->labels, &size));

	series->port = port;
	series->allowance = bit_errors_allowed(limit, port_rate(port));
	series->symbol_allowance =
		symbol_errors_allowed(limit, port_rate(port), port->phy);
	put_port_labels(labels, port_end(port), side->word);
	fclose(labels);
}

static void write_counter(FILE *out, const struct export_plan *plan,
			  const struct side *side, int c)
{
	char *name = format("infiniband_%s_port_%s_total", side->word,
			    counters[c].metric);
	char *help =
		format("%s since the collector started.", counters[c].name);
	struct buf line = { 0 };

	prometheus_family(out, name, "counter", help);
	for (size_t i = 0; i < side->count; i++) {
		const struct series *s = &side->series[i];

		if (!export_has_counter(plan, s->port, c))
			continue;
		buf_clear(&line);
		buf_str(&line, name);
		buf_str(&line, "{");
		buf_str(&line, s->labels);
		buf_str(&line, "} ");
		buf_u64(&line, s->port->meter->total[c]);
		buf_str(&line, "\n");
		fputs_unlocked(buf_text(&line), out);
	}
	buf_free(&line);
	free(name);
	free(help);
}

/* Each of these finishes the series `name` of one port, or writes nothing. */

static void put_state(FILE *out, const char *name, const struct series *s)
{
	static const char *const values[N_STATES] = { "NaN", "0", "1" };

	fprintf(out, "%s{%s} %s\n", name, s->labels, values[s->port->state]);
}

static void put_rate(FILE *out, const char *name, const struct series *s)
{
	double bps = rate_bps(port_rate(s->port));

	if (s->port->state == LINK_DOWN || (port_is_up(s->port) && bps > 0))
		fprintf(out, "%s{%s} %" PRIu64 "\n", name, s->labels,
			s->port->state == LINK_UP ? (uint64_t)(bps / 8) : 0);
}

static void put_allowance(FILE *out, const char *name, const struct series *s)
{
	if (port_is_up(s->port) && s->allowance > 0)
		fprintf(out, "%s{%s} %.6g\n", name, s->labels, s->allowance);
	else
		fprintf(out, "%s{%s} NaN\n", name, s->labels);
}

static void put_symbol_allowance(FILE *out, const char *name,
				 const struct series *s)
{
	if (port_is_up(s->port) && s->symbol_allowance < s->allowance)
		fprintf(out, "%s{%s} %.5g\n", name, s->labels,
			s->symbol_allowance);
}

static void put_uplink(FILE *out, const char *name, const struct series *s)
{
	static const char *const types[N_KINDS] = { "??", "CA", "SW", "RT" };
	const struct port *peer = s->port->peer;

	if (!port_is_cabled(s->port))
		return;
	fprintf(out, "%s{%s", name, s->labels);
	put_label(out, "uplink", peer->node->name);
	fprintf(out,
		",uplink_guid=\"0x%016" PRIx64 "\",uplink_type=\"%s\""
		",uplink_port=\"%u\",uplink_lid=\"%u\"} 1\n",
		peer->node->info.guid, types[peer->node->info.kind], peer->num,
		peer->info.lid);
}

static void write_nodes(FILE *out, const struct side *side)
{
	char *name = format("infiniband_%s_info", side->word);

	prometheus_family(out, name, "gauge", "Always 1: a node and its LID.");
	for (size_t i = 0; i < side->count; i++) {
		const struct port *port = side->series[i].port;

		if (i && side->series[i - 1].port->node == port->node)
			continue;
		fprintf(out, "%s{guid=\"0x%016" PRIx64 "\",lid=\"%u\"", name,
			port->node->info.guid, port->info.lid);
		put_label(out, side->word, port->node->name);
		fputs("} 1\n", out);
	}
	free(name);
}

/* As treydock's exporter has it: a host by its port's GUID alone. */
static void write_host_rates(FILE *out, const struct side *side)
{
	static const char name[] = "infiniband_hca_rate_bytes_per_second";

	prometheus_family(out, name, "gauge",
			  "The data rate, by the port's GUID.");
	for (size_t i = 0; i < side->count; i++) {
		char labels[32];

		sprintf(labels, "guid=\"0x%016" PRIx64 "\"",
			side->series[i].port->info.guid);
		if (side->series[i].port->info.guid)
			put_rate(out, name,
				 &(struct series){ side->series[i].port,
						   labels });
	}
}

static void write_side(FILE *out, const struct export_plan *plan,
		       struct side *side)
{
	static const struct {
		const char *name, *help;
		void (*put)(FILE *, const char *, const struct series *);
	} gauges[] = {
		{ "port_state", "1 up, 0 down, NaN out of sight.", put_state },
		{ "port_rate_bytes_per_second", "The data rate.", put_rate },
		{ "port_bit_error_allowance", "Errors allowed in an hour.",
		  put_allowance },
		{ "port_symbol_error_allowance",
		  "The same for symbol errors, where it is less.",
		  put_symbol_allowance },
		{ "uplink_info", "Always 1: the last known peer.", put_uplink },
	};

	for_each_counter(c, side->count ? plan->counters : 0)
		write_counter(out, plan, side, c);
	for (size_t g = 0; side->count && g < ARRAY_SIZE(gauges); g++) {
		char *name =
			format("infiniband_%s_%s", side->word, gauges[g].name);

		prometheus_family(out, name, "gauge", gauges[g].help);
		for (size_t i = 0; i < side->count; i++)
			gauges[g].put(out, name, &side->series[i]);
		free(name);
	}
	if (side->count)
		write_nodes(out, side);
	if (side->count && !strcmp(side->word, "hca"))
		write_host_rates(out, side);
	while (side->count)
		free(side->series[--side->count].labels);
	free(side->series);
}

static void write_degraded(FILE *out, const struct snapshot *snapshot)
{
	prometheus_family(out, "ibwatch_link_degraded", "gauge",
			  "1 for each cable that fails the link check.");
	for_each_chosen_port(port, snapshot) {
		if (!port->rate_check.reason ||
		    !port_speaks_for_cable(snapshot, port))
			continue;
		fputs("ibwatch_link_degraded{", out);
		prometheus_cable_labels(out, port_end(port),
					port_end(port->peer));
		put_label(out, "reason", reason_names[port->rate_check.reason]);
		put_label(out, "rate", rate_text(port_rate(port)).s);
		put_label(out, "could_be",
			  rate_parts(port->rate_check.could_be).s);
		fputs("} 1\n", out);
	}
}

static void write_modules(FILE *out, const struct export_plan *plan,
			  const struct snapshot *snapshot)
{
	prometheus_family(out, "ibwatch_module_info", "gauge",
			  "Always 1: what is in a port.");
	for_each_chosen_port(port, snapshot) {
		const struct module_label *l =
			port->phy ? &port->phy->module.label : NULL;

		if (!l || !*l->part || !export_has_port(plan, port))
			continue;
		fputs("ibwatch_module_info{", out);
		put_port_labels(out, port_end(port), "node");
		put_label(out, "vendor", l->vendor);
		put_label(out, "part", l->part);
		put_label(out, "serial", l->serial);
		put_label(out, "technology", medium_names[l->medium]);
		fputs("} 1\n", out);
	}
}

static void write_phy(FILE *out, const struct export_plan *plan,
		      const struct snapshot *snapshot)
{
	bool any = false;

	for (int i = 0; i < N_PHY_GAUGES; i++) {
		char *name = NULL;

		for_each_chosen_port(port, snapshot) {
			struct phy_gauge g;

			if (!port->phy || !export_has_port(plan, port))
				continue;
			any = true;
			g = phy_gauge(port->phy, i);
			if (isnan(g.value))
				continue;
			if (!name)
				prometheus_family(
					out,
					name = format("ibwatch_port_%s",
						      g.name),
					"gauge", g.help);
			fprintf(out, "%s{", name);
			put_port_labels(out, port_end(port), "node");
			fprintf(out, "} %.4g\n", g.value);
		}
		free(name);
	}
	if (any)
		write_modules(out, plan, snapshot);
}

static void write_group(FILE *out, const struct group *g,
			const struct port *port)
{
	struct inputs inputs;

	inputs_of_port(&inputs, g, port);
	for (size_t i = 0; i < g->n_metrics; i++) {
		double value = metric_value(g, i, &inputs).value;

		if (isnan(value))
			continue;
		fputs("ibwatch_group_value{", out);
		put_port_labels(out, port_end(port), "node");
		put_label(out, "group", g->name);
		put_label(out, "metric", g->metrics[i].name);
		fprintf(out, "} %.15g\n", value);
	}
}

void prometheus_value(FILE *out, const char *name, const char *help,
		      double value)
{
	prometheus_family(out, name,
			  strstr(name, "_total") ? "counter" : "gauge", help);
	fprintf(out, "%s %.15g\n", name, value);
}

static void write_status(FILE *out, const struct status *s)
{
	prometheus_value(out, "ibwatch_sweeps_total", "Counter sweeps.",
			 (double)s->sweeps);
	if (s->sweep_age != NO_AGE)
		prometheus_value(out, "ibwatch_sweep_age_seconds",
				 "Since the last sweep.",
				 (double)s->sweep_age / 1000);
	prometheus_value(out, "ibwatch_sweep_duration_seconds",
			 "Of the last sweep.",
			 (double)s->sweep_duration / 1000);
	prometheus_value(out, "ibwatch_ports_read", "In the last sweep.",
			 (double)s->ports_read);
	prometheus_value(out, "ibwatch_ports_missing",
			 "Up, but not read in it.", (double)s->ports_missing);
	prometheus_value(out, "ibwatch_links_degraded",
			 "Cables that fail the check.",
			 (double)s->links_degraded);
	if (s->phy_answering != NO_COUNT)
		prometheus_value(out, "ibwatch_ports_with_registers",
				 "Whose registers are read.",
				 (double)s->phy_answering);
	prometheus_value(out, "ibwatch_nodes_absent",
			 "Known, but out of sight.", (double)s->nodes_absent);
	prometheus_family(out, "ibwatch_dropped_total", "counter",
			  "What the plugin had no room for.");
	for (int i = 0; i < N_LOSSES; i++)
		fprintf(out, "ibwatch_dropped_total{what=\"%s\"} %" PRIu64 "\n",
			loss_names[i], s->lost[i]);
}

void write_prometheus_health(FILE *out, const struct status *status)
{
	prometheus_value(out, "ibwatch_up", "Whether the plugin answers.",
			 !!status);
	prometheus_value(out, "ibwatch_stale",
			 "Whether the counters are out of date.",
			 is_stale(status));
	if (status)
		write_status(out, status);
}

void write_prometheus(FILE *out, const struct export_plan *plan,
		      const struct snapshot *snapshot)
{
	write_prometheus_health(out, snapshot ? snapshot->status : NULL);
	if (snapshot)
		write_prometheus_ports(out, plan, snapshot);
}

void write_prometheus_ports(FILE *out, const struct export_plan *plan,
			    const struct snapshot *snapshot)
{
	struct side switches = { "switch" }, hosts = { "hca" };

	for_each_chosen_port(port, snapshot) {
		if (export_has_port(plan, port))
			add_series(port->node->info.kind == SWITCH ? &switches :
								     &hosts,
				   port, snapshot->status->limit);
	}
	write_side(out, plan, &switches);
	write_side(out, plan, &hosts);
	write_degraded(out, snapshot);
	write_phy(out, plan, snapshot);
	if (!plan->n_groups || is_stale(snapshot->status))
		return;
	prometheus_family(
		out, "ibwatch_group_value", "gauge",
		"A metric of a performance group, over the last sweep.");
	for_each_chosen_port(port, snapshot) {
		for (size_t g = 0;
		     export_has_port(plan, port) && g < plan->n_groups; g++)
			write_group(out, &plan->groups[g], port);
	}
}
