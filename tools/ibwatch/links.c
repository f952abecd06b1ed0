// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* The output of iblinkinfo, to the character. */
#include <fnmatch.h>
#include <inttypes.h>

#include "command.h"
#include "tools/client/health.h"

#define MELLANOX_IS4 0xbd36

struct style {
	bool line, additional, down, degraded;
};

static const char *const signalling[N_SPEEDS] = {
	"undefined",	     "2.5 Gbps",     "5.0 Gbps",      "10.0 Gbps",
	"10.0 Gbps (FDR10)", "14.0625 Gbps", "25.78125 Gbps", "53.125 Gbps",
	"106.25 Gbps",	     "212.5 Gbps",
};

static const char *state_name(const struct port *port)
{
	static const char *const names[] = { "?", "Down", "Initialize", "Armed",
					     "Active" };

	return names[port->info.port_state < ARRAY_SIZE(names) ?
			     port->info.port_state :
			     0];
}

static const char *physical_name(const struct port *port)
{
	static const char *const names[] = {
		"?",
		"Sleep",
		"Polling",
		"Disabled",
		"PortConfigurationTraining",
		"LinkUp",
		"LinkErrorRecovery",
		"PhyTest",
	};

	return names[port->info.physical_state < ARRAY_SIZE(names) ?
			     port->info.physical_state :
			     0];
}

/* The line boards of IS4 chassis show their first 18 ports on the outside. */
static void put_number(const struct port *port)
{
	const struct node *node = port->node;
	const char *text = node->description ? node->description : node->name;

	if (node->info.device == MELLANOX_IS4 && port->num <= 18 &&
	    !fnmatch("MF0;*:*/L*/U*", text, 0))
		printf("%6u %4u[%2u] ", port->info.lid, port->num, port->num);
	else
		printf("%6u %4u[  ] ", port->info.lid, port->num);
}

static void put_could_be(const struct port *port)
{
	struct rate rate = port_rate(port), best = port_supported_rate(port);

	putchar('(');
	if (best.width > rate.width)
		printf("Could be %s", width_names[best.width]);
	putchar(' ');
	if (best.speed > rate.speed)
		printf("Could be %s%s",
		       best.speed == SPEED_FDR10 ? "FDR10" :
						   signalling[best.speed],
		       best.speed == SPEED_FDR10 && rate.speed == SPEED_QDR ?
			       " (Found link at QDR but expected speed is FDR10)" :
			       "");
	putchar(')');
}

static void put_link(const struct port *port, const struct style *style)
{
	if (port->info.port_state == PORT_DOWN) {
		printf("==(%20s/%8s)==>  ", state_name(port),
		       physical_name(port));
		return;
	}
	printf("==(%3s %18s %6s/%8s)", width_names[port->info.width],
	       signalling[port->info.speed], state_name(port),
	       physical_name(port));
	if (style->additional)
		printf(" (HOQ:%u VL_Stall:%u)", port->info.hoq_life,
		       port->info.vl_stall_count);
	fputs("==>  ", stdout);
}

static void put_peer(const struct port *port, const struct style *style)
{
	if (port->info.port_state == PORT_DOWN) {
		fputs("           [  ] \"\" ( )", stdout);
	} else if (!port_is_up(port)) {
		fputs("    \"Port not available\"", stdout);
	} else {
		if (style->line)
			printf("0x%016" PRIx64 " ", port->peer->info.guid);
		put_number(port->peer);
		printf("\"%s\" ", port->peer->node->name);
		put_could_be(port);
	}
}

static void print_port(const struct port *port, const struct style *style)
{
	if (style->line)
		printf("0x%016" PRIx64 " \"%30s\" ", port->info.guid,
		       port->node->name);
	else if (port->node->info.kind == SWITCH)
		fputs("      ", stdout);
	else
		printf("      0x%016" PRIx64 " ", port->info.guid);
	put_number(port);
	put_link(port, style);
	put_peer(port, style);
	if (style->degraded)
		printf(" %s[%s: could be %s]%s", paint(YELLOW),
		       reason_names[port->rate_check.reason],
		       rate_parts(port->rate_check.could_be).s, paint(PLAIN));
	putchar('\n');
}

static void print_heading(const struct port *port)
{
	const struct node *node = port->node;

	if (node->info.kind == SWITCH)
		printf("Switch: 0x%016" PRIx64 " %s:\n", port->info.guid,
		       node->name);
	else
		printf("%s: %s:\n", node->info.kind == ROUTER ? "Router" : "CA",
		       node->name);
}

static void emit_port(const struct port *port)
{
	bool up = port->info.port_state > PORT_DOWN;

	emit(json_pack("{ss so so ss si ss? ss? ss? so}", "type", "link",
		       "port", port_json(port), "peer", port_json(port->peer),
		       "state", state_names[port->state], "lid", port->info.lid,
		       "width", up ? width_names[port->info.width] : NULL,
		       "speed", up ? speed_names[port->info.speed] : NULL,
		       "reason",
		       port->rate_check.reason ?
			       reason_names[port->rate_check.reason] :
			       NULL,
		       "could_be", rate_json(port->rate_check.could_be)));
}

static bool is_shown(const struct port *port, const struct style *style)
{
	return port->num && port->info.port_state != PORT_UNSEEN &&
	       (!style->down || port->info.port_state == PORT_DOWN) &&
	       (!style->degraded || port->rate_check.reason);
}

static int run(struct call *call)
{
	const struct style style = { option(call, "line"),
				     option(call, "additional"),
				     option(call, "down"),
				     option(call, "degraded") };
	const struct query query = { call->operands, call->n_operands,
				     .only = style.degraded ? "degraded" : NULL,
				     .counters = "none" };
	int kind = option(call, "switches-only") ? SWITCH :
		   option(call, "cas-only")	 ? HOST :
						   0;
	struct snapshot *snapshot = need_snapshot(call, &query);
	const struct port *last = NULL;

	for_each_chosen_port(port, snapshot) {
		if (!is_shown(port, &style) ||
		    (kind && port->node->info.kind != kind))
			continue;
		if (call->json) {
			emit_port(port);
			continue;
		}
		if (!style.line && (!last || last->node != port->node))
			print_heading(port);
		last = port;
		print_port(port, &style);
	}
	for (size_t i = 0; call->n_operands && i < snapshot->n_nodes; i++)
		if (!snapshot->nodes[i]->present)
			note("\"%s\" is out of sight; "
			     "\"ibwatch port\" shows where it was",
			     snapshot->nodes[i]->name);
	return exit_status(call, topology_is_current);
}

const struct command links_command = {
	.name = "links",
	.operands = "[NODE...]",
	.max_operands = ANY_NUMBER,
	.answers = "What iblinkinfo prints",
	.example = "links --degraded -l",
	.options = {
		{ "line", 'l', NULL, "put both ends on each line" },
		{ "down", 'd', NULL, "only ports that are down" },
		{ "degraded", 0, NULL, "only links that fail the check, with the reason" },
		{ "additional", 'p', NULL, "add HOQ lifetime and VL stall count" },
		{ "switches-only", 0, NULL, "only switches" },
		{ "cas-only", 0, NULL, "only host adapters" },
	},
	.run = run,
};
