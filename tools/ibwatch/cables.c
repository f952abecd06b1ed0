// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB

#include "command.h"
#include "tools/client/no_phy.h"
#include "tools/client/health.h"
#include "tools/names/hosts.h"

/* Past 1, something is over its limit. What FEC corrects comes after the rest. */
static double badness(const struct port *port)
{
	const struct phy *phy = port->phy;
	const struct module *m;
	double most;

	if (!phy)
		return -1;
	m = &phy->module;
	most = fmin(1, phy->ber[RAW_BER] / phy->limit[RAW_BER] / 10);
	most = isnan(phy->ber[RAW_BER] / phy->limit[RAW_BER]) ? 0 : most;
	for (int ber = EFFECTIVE_BER; ber < N_BERS; ber++)
		most = fmax(most, phy->ber[ber] / phy->limit[ber]);
	if (m->temperature > m->temperature_limits[HIGH] ||
	    m->temperature < m->temperature_limits[LOW])
		most = fmax(most, 1.5);
	for (int lane = 0; lane < LANE_LIMIT; lane++)
		if (m->rx_power[lane] < m->rx_limits[LOW] ||
		    m->rx_power[lane] > m->rx_limits[HIGH] ||
		    m->tx_power[lane] < m->tx_limits[LOW] ||
		    m->tx_power[lane] > m->tx_limits[HIGH])
			most = fmax(most, 1.5);
	return most;
}

struct row {
	const struct port *port;
	double badness;
};

static int by_badness(const void *x, const void *y)
{
	const struct row *a = x, *b = y;

	return a->badness != b->badness ? COMPARE(b->badness, a->badness) :
					  port_order(a->port, b->port);
}

/* With a mark if it is out of bounds. */
static struct phrase number_text(const char *form, float value, float low,
				 float high)
{
	struct phrase w = { "-" };
	const char *mark = value < low || value > high ? "!" : "";

	if (*form == 'e' && value > 0)
		snprintf(w.s, sizeof(w.s), "%.1e%s", value, mark);
	else if (!isnan(value))
		snprintf(w.s, sizeof(w.s), "%.3g%s", value, mark);
	return w;
}

static struct phrase ber_text(const struct phy *phy, enum ber ber)
{
	return number_text("e", phy->ber[ber], 0, phy->limit[ber]);
}

static struct phrase level_text(float value, const float limits[2])
{
	return number_text("g", value, limits[LOW], limits[HIGH]);
}

static void print_levels(const char *what, const float *values, int n,
			 const float limits[2])
{
	if (isnan(*values))
		return;
	printf("  %-22s", what);
	for (int i = 0; i < n && !isnan(values[i]); i++)
		printf(" %s", level_text(values[i], limits).s);
	if (!isnan(limits[LOW]))
		printf(" (limits %.3g to %.3g)", limits[LOW], limits[HIGH]);
	putchar('\n');
}

void print_phy(const struct port *port)
{
	const struct phy *phy = port->phy;
	const struct module *m;

	if (*panel_label(port).s)
		printf(" Front panel: %s\n", panel_label(port).s);
	if (!phy)
		return;
	m = &phy->module;
	printf(" CABLE, read at %s\n  %s\n", time_text(phy->time).s,
	       label_text(&m->label).s);
	print_levels("Temperature [C]", &m->temperature, 1,
		     m->temperature_limits);
	print_levels("Received power [dBm]", m->rx_power, LANE_LIMIT,
		     m->rx_limits);
	print_levels("Sent power [dBm]", m->tx_power, LANE_LIMIT, m->tx_limits);
	printf("  %-22s %s\n", "FEC", fec_names[phy->fec]);
	for (enum ber ber = 0; ber < N_BERS; ber++) {
		printf("  BER, %-17s %s", ber_names[ber],
		       isnan(phy->ber[ber]) ? "not known yet" :
					      ber_text(phy, ber).s);
		printf(isnan(phy->limit[ber]) ? " (no limit)\n" :
						" (limit %.0e)\n",
		       phy->limit[ber]);
	}
	if (phy->down_code)
		printf("  %-22s %s\n", "Last link down",
		       down_text(phy->down_code).s);
}

static const char *or_dash(const char *text)
{
	return *text ? text : "-";
}

static void add_row(struct libscols_table *table, const struct port *port)
{
	const struct phy phy = port->phy ? *port->phy : blank_phy();
	const struct module *m = &phy.module;

	table_add(table,
		  CELLS(port_text(port).s,
			port_text(port_is_cabled(port) ? port->peer : NULL).s,
			ber_text(&phy, RAW_BER).s,
			ber_text(&phy, EFFECTIVE_BER).s,
			ber_text(&phy, SYMBOL_BER).s,
			level_text(m->temperature, m->temperature_limits).s,
			level_text(lowest_power(m->rx_power), m->rx_limits).s,
			number_text("g", m->label.length, NAN, NAN).s,
			or_dash(m->label.vendor), or_dash(m->label.part),
			or_dash(m->label.serial),
			phy.down_code ? down_text(phy.down_code).s : "-"));
}

struct choice {
	const struct snapshot *snapshot;
	bool has_nodes; /* or else only serials were given */
	char **serials;
	size_t n_serials;
};

static int by_serial(const void *a, const void *b)
{
	return strcasecmp(*(char *const *)a, *(char *const *)b);
}

static const char *serial_of(const struct port *port)
{
	return port && port->phy ? port->phy->module.label.serial : "";
}

/* An operand is a serial if some module has it, and otherwise a NODE. */
static struct choice choose(const struct call *call, struct snapshot *s)
{
	struct choice c = { s };
	const char **known = NULL;
	size_t n_known = 0, n_nodes = 0;
	char **nodes = NULL;
	struct fault fault;

	for_each_node(node, &s->fabric)
		for_each_port(port, node)
			if (*serial_of(port))
				*APPEND(known, n_known) = serial_of(port);
	SORT(known, n_known, by_serial);
	for (size_t i = 0; i < call->n_operands; i++) {
		char *word = call->operands[i];

		if (SEARCH(&word, known, n_known, by_serial))
			*APPEND(c.serials, c.n_serials) = word;
		else
			*APPEND(nodes, n_nodes) = word;
	}
	SORT(c.serials, c.n_serials, by_serial);
	if (!snapshot_choose(s, nodes, n_nodes, &fault))
		die("%s, and %s", fault.text,
		    n_known ? "no module has such a serial" :
			      "no module's serial has been read");
	c.has_nodes = n_nodes || !c.n_serials;
	free(nodes);
	free(known);
	return c;
}

static bool is_chosen(const struct choice *c, const struct port *port)
{
	const char *serial = serial_of(port);

	return (c->has_nodes && c->snapshot->chosen[port->node->index]) ||
	       SEARCH(&serial, c->serials, c->n_serials, by_serial);
}

/* Both ends of the chosen cables, and modules that lead nowhere. */
static bool is_shown(const struct choice *c, const struct port *port)
{
	const struct port *peer = port_is_cabled(port) ? port->peer : NULL;

	if (!peer)
		return is_chosen(c, port) && port->phy &&
		       (*port->phy->module.label.part || *serial_of(port));
	return (is_chosen(c, port) || is_chosen(c, peer)) &&
	       !is_aggregation_node(port->node) &&
	       !is_aggregation_node(peer->node);
}

static struct snapshot *need_whole_fabric(struct call *call)
{
	size_t n_operands = call->n_operands;

	call->n_operands = 0;
	need_combined_snapshot(call, "errors");
	call->n_operands = n_operands;
	return &call->snapshot;
}

static int run(struct call *call)
{
	struct snapshot *s = need_whole_fabric(call);
	struct choice choice = choose(call, s);
	struct libscols_table *table = table_create(CELLS(
		"PORT", "PEER", ">RAW", ">EFFECTIVE", ">SYMBOL", ">C",
		">RX dBm", ">m", "VENDOR", "PART", "SERIAL", "LAST DOWN"));
	struct row *rows = NULL;
	size_t n = 0, read = 0;

	for_each_node(node, &s->fabric)
		for_each_port(port, node)
			if (is_shown(&choice, port))
				*APPEND(rows, n) =
					(struct row){ port, badness(port) };
	SORT(rows, n, by_badness);
	for (size_t i = 0; i < n; i++) {
		const struct port *port = rows[i].port;
		json_t *record;

		read += !!port->phy;
		if (!call->json) {
			add_row(table, port);
			continue;
		}
		record = json_pack("{ss so so}", "type", "cable", "port",
				   port_json(port), "peer",
				   port_json(port_is_cabled(port) ? port->peer :
								    NULL));
		add_phy_members(record, port);
		emit(record);
	}
	table_print(table);
	free(rows);
	free(choice.serials);
	if (read < n)
		note("%zu of %zu ends have not been read; %s", n - read, n,
		     why_no_phy(s));
	return read ? exit_status(call, topology_is_current) : EXIT_UNKNOWN;
}

const struct command cables_command = {
	.name = "cables",
	.operands = "[NODE|SERIAL...]",
	.max_operands = ANY_NUMBER,
	.answers = "Error rates, light and serials, worst first",
	.example = "cables 'leaf*'",
	.run = run,
};
