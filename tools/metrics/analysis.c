// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "analysis.h"

#include <math.h>

#define PEER "PEER_"

static bool bind_event(struct group *g, struct group_event *event,
		       struct fault *fault)
{
	const char *names[N_COUNTERS], *name = event->name;
	struct fault cause;
	size_t distance;

	event->of_peer = !strncasecmp(name, PEER, strlen(PEER));
	name += event->of_peer ? strlen(PEER) : 0;
	event->counter = counter_find(name);
	if (event->counter >= 0)
		return true;
	for_each_counter(c, ALL_COUNTERS)
		names[c] = counters[c].name;
	fail(&cause, "\"%s\" is not a port counter; the nearest is \"%s%s\"",
	     event->name, event->of_peer ? PEER : "",
	     nearest_name(name, names, N_COUNTERS, &distance));
	return group_fault(g, event->place, fault, cause.text);
}

bool group_bind(struct group *g, struct fault *fault)
{
	for (size_t i = 0; i < g->n_events; i++)
		if (!bind_event(g, &g->events[i], fault))
			return false;
	return true;
}

bool group_load_for_ports(struct group *g, const char *name, bool paths,
			  struct fault *fault)
{
	if (!group_load(g, name, paths, fault) || !group_bind(g, fault))
		return false;
	if (g->stray_line)
		return group_fault(g,
				   (struct file_position){ g->stray_line, 1 },
				   fault, "this line would be ignored");
	return g->n_metrics || fail(fault, "%s has no metrics", g->path);
}

double port_interval(const struct port *port)
{
	uint32_t ms = port->meter->interval_ms[ERROR_BANK];

	return ms && port_was_just_read(port) &&
			       port->info.port_state > PORT_DOWN ?
		       ms / 1000.0 :
		       NAN;
}

struct traffic_sample sweep_traffic(const struct port *port)
{
	const struct meter *m = port->meter;
	bool read_here = m->known & COUNTER(XMIT_BYTES);
	const struct port *counting = read_here ? port : port->peer;
	int counter = read_here ? XMIT_BYTES : RCV_BYTES;
	double bps = rate_bps(port_rate(port)), seconds, load, stall = NAN;

	if (!port_is_up(port) || bps <= 0 ||
	    !(counting->meter->known & COUNTER(counter)) ||
	    isnan(seconds = port_interval(counting)))
		return (struct traffic_sample){ 0 };
	load = fmin(1,
		    8 * (double)counting->meter->last[counter] / bps / seconds);
	/* A counter that stands full and is not cleared tells nothing more. */
	if (read_here && (m->known & COUNTER(XMIT_WAIT)) &&
	    (m->last[XMIT_WAIT] || !(m->full & COUNTER(XMIT_WAIT))))
		stall = fmin(1,
			     stall_seconds(port, m->last[XMIT_WAIT]) / seconds);
	return (struct traffic_sample){
		(float)load,  (float)load,     (float)stall,
		(float)stall, port_rate(port), m->saturated & COUNTER(XMIT_WAIT)
	};
}

static double or_no_value(double value)
{
	return value > 0 ? value : NAN;
}

void inputs_of_port(struct inputs *in, const struct group *g,
		    const struct port *port)
{
	const struct port *peer = port->state == LINK_UP ? port->peer : NULL;

	for (size_t i = 0; i < g->variables.count; i++) {
		in->value[i] = NAN;
		in->saturated[i] = false;
	}
	in->value[VAR_TIME] = port_interval(port);
	if (peer) {
		in->value[VAR_LINK_RATE] =
			or_no_value(rate_bps(port_rate(port)));
		in->value[VAR_LINK_WIDTH] =
			or_no_value(rate_lanes(port_rate(port)));
		in->value[VAR_LINK_TICK] = or_no_value(stall_seconds(port, 1));
		in->value[VAR_LINK_BEST_RATE] =
			or_no_value(rate_bps(port_supported_rate(port)));
	}
	if (port->phy) {
		for (int ber = 0; ber < N_BERS; ber++)
			in->value[VAR_BER + ber] = port->phy->ber[ber];
		in->value[VAR_EFFECTIVE_LIMIT] =
			port->phy->limit[EFFECTIVE_BER];
		in->value[VAR_TEMPERATURE] = port->phy->module.temperature;
		in->value[VAR_RX_POWER] =
			lowest_power(port->phy->module.rx_power);
	}
	for (size_t i = 0; i < g->n_events; i++) {
		const struct port *end = g->events[i].of_peer ? peer : port;
		int c = g->events[i].counter;

		if (!end || isnan(port_interval(end)) ||
		    !(end->meter->known & COUNTER(c)))
			continue;
		in->value[N_BUILTINS + i] = (double)end->meter->last[c];
		in->saturated[N_BUILTINS + i] = end->meter->saturated &
						COUNTER(c);
	}
}

struct result metric_value(const struct group *g, size_t metric,
			   const struct inputs *in)
{
	const struct formula *formula = &g->metrics[metric].formula;
	struct result result = { formula_value(formula, in->value) };

	for (size_t i = N_BUILTINS; i < g->variables.count; i++)
		result.saturated |= in->saturated[i] &&
				    formula_uses(formula, i);
	return result;
}

json_t *value_json(double value)
{
	return isnan(value) ? json_null() : json_real(value);
}

static json_t *percent_json(float share, bool is_known)
{
	return is_known && !isnan(share) ? json_real(round(1e5 * share) / 1e3) :
					   json_null();
}

void add_traffic_members(json_t *record, const struct traffic_sample *s)
{
	bool stalls = s->rate.width && !isnan(s->stall);

	json_object_set_new(record, "load",
			    percent_json(s->load, s->rate.width));
	json_object_set_new(record, "peak_load",
			    percent_json(s->peak_load, s->rate.width));
	json_object_set_new(record, "stalled", percent_json(s->stall, stalls));
	json_object_set_new(record, "peak_stalled",
			    percent_json(s->peak_stall, stalls));
	json_object_set_new(record, "saturated", json_boolean(s->at_least));
}
