// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* What NVIDIA's registers say against a cable: its error rates and its modules. */
#include "tools/judge/marks_of_link.h"
#include "rules.h"

/* A rise counts over so many days, by this factor, to so many errors a day. */
#define RISING_DAYS 3
#define RISING_FACTOR 4
#define RISING_ERRORS 50

static double limit_of(const struct evidence *e, const struct signal *s)
{
	return s->ber == SYMBOL_BER && e->limit[BIT_ERROR_RATE] > 0 ?
		       e->limit[BIT_ERROR_RATE] :
		       s->limit;
}

static bool judge_rates(const struct evidence *e, const struct link *link,
			struct symptoms *symptoms)
{
	const struct signal *worst = NULL;
	int64_t first = 0, last = 0;
	struct symptom *f;
	double most = 0.5;

	for_each_in(s, &link->rates) {
		double over = s->rate / limit_of(e, s);

		if (!(over >= 0.5))
			continue;
		/* What is still within the limit does not prolong what was not. */
		if (over > 1 && most <= 1)
			first = 0;
		if (over > 1 || most <= 1) {
			first = first ? first : s->at.time;
			last = s->at.time;
		}
		if (over >= most) {
			most = over;
			worst = s;
		}
	}
	if (!worst)
		return false;
	f = symptom_add(symptoms, CAUSE_PHYSICAL,
			most > 1 ? severity_of(most, 1) : INFO,
			link->ends[worst->end],
			most > 1 ? RESEAT :
				   "Watch it; this is still within the limit.");
	f->weight = most;
	f->blames_cable = most > 1;
	f->began = first;
	f->first_event = most > 1 ? first : 0;
	f->time = last;
	say(f, "%s had %s bit error rate of %.2g, where the limit is %.0e",
	    port_text(f->port).s,
	    worst->ber == SYMBOL_BER ? "a symbol" : "an effective", worst->rate,
	    limit_of(e, worst));
	return true;
}

/* It is only information, since a script may drain on any physical warning. */
static void judge_raw_rate(const struct port *port, struct symptoms *symptoms)
{
	const struct phy *phy = port->phy;
	struct symptom *f;

	if (!(phy->ber[RAW_BER] > phy->limit[RAW_BER]))
		return;
	f = symptom_add(
		symptoms, CAUSE_PHYSICAL, INFO, port,
		"Clean or reseat the cable when the link can be spared.");
	f->is_state = f->blames_cable = true;
	f->weight = 0.4;
	say(f, "%s has a raw bit error rate of %.2g, where the limit is %.0e%s",
	    port_text(port).s, phy->ber[RAW_BER], phy->limit[RAW_BER],
	    phy->ber[EFFECTIVE_BER] == 0 ? "; FEC corrects all of it" : "");
}

static double rate_of_day(const struct days *d, int ago)
{
	return d->ago[ago].bits > 0 ?
		       fmax(1, d->ago[ago].errors) / d->ago[ago].bits :
		       NAN;
}

static void judge_trend(const struct evidence *e, const struct port *port,
			struct symptoms *symptoms)
{
	size_t end = port_end_index(e->scope.inventory, port);
	const struct days *d;
	double now, then, daily, limit;
	struct symptom *f;
	int64_t mended;
	int days = 1;

	if (end >= e->digest->n_days)
		return;
	d = &e->digest->days[end];
	if (d->ago[0].errors < RISING_ERRORS)
		return;
	mended = last_repair(link_at(e, port));
	while (days < TREND_DAYS &&
	       e->digest->days_end - (days + 1) * DAY_MS >= mended &&
	       rate_of_day(d, days) * 1.1 < rate_of_day(d, days - 1))
		days++;
	now = rate_of_day(d, 0);
	then = rate_of_day(d, days - 1);
	if (days < RISING_DAYS || now < RISING_FACTOR * then)
		return;
	daily = pow(now / then, 1.0 / (days - 1));
	limit = port->phy ? port->phy->limit[EFFECTIVE_BER] : NAN;
	f = symptom_add(
		symptoms, CAUSE_PHYSICAL, INFO, port,
		"Have a spare ready, and clean or reseat the cable when the link can be spared.");
	f->part = PART_CABLE;
	f->weight = 0.45;
	f->began = e->digest->days_end - days * DAY_MS;
	say(f,
	    "the effective bit error rate of %s has risen over %d days from %.2g to %.2g, or %.1f times a day",
	    port_text(port).s, days, then, now, daily);
	if (now < limit)
		say(f,
		    "; at that pace it reaches the limit of %.0e in about %s",
		    limit,
		    duration_text(86400 * log(limit / now) / log(daily)).s);
}

struct gauge {
	const char *what, *unit, *actions[2];
	const float *values, *limits;
	int count;
	enum part parts[2];
};

static void judge_gauge(const struct port *port, const struct gauge *g,
			struct symptoms *symptoms)
{
	int worst = 0, side = LOW;
	struct symptom *f;
	float most = 0;

	for (int i = 0; i < g->count; i++) {
		float over[] = { g->limits[LOW] - g->values[i],
				 g->values[i] - g->limits[HIGH] };

		for (int s = LOW; s <= HIGH; s++) {
			/* A module that gives a limit of 0 has given none. */
			if (!(over[s] > most) || g->limits[s] == 0)
				continue;
			most = over[s];
			worst = i;
			side = s;
		}
	}
	if (most <= 0)
		return;
	f = symptom_add(symptoms, CAUSE_MODULE, WARNING, port,
			g->actions[side]);
	f->is_state = true;
	f->part = g->parts[side];
	f->blames_cable = g->count > 1 && side == LOW; /* too little light */
	f->weight = most;
	say(f, "the module in %s %s %.1f %s", port_text(port).s, g->what,
	    g->values[worst], g->unit);
	if (g->count > 1)
		say(f, " on lane %d", worst);
	say(f, ", %s its own limit of %.1f", side == HIGH ? "above" : "below",
	    g->limits[side]);
}

static void judge_module(const struct port *port, struct symptoms *symptoms)
{
	const struct module *m = &port->phy->module;
	const struct gauge gauges[] = {
		{ "is at",
		  "C",
		  { "Leave the cable; check the temperature of the room.",
		    "Check the airflow, the fans and the blanking plates at this port." },
		  &m->temperature,
		  m->temperature_limits,
		  1,
		  { NO_PART, PART_MODULE } },
		{ "receives",
		  "dBm",
		  { "Look for a sharp bend in the fibre.",
		    "Check that the modules at both ends are of one kind." },
		  m->rx_power,
		  m->rx_limits,
		  LANE_LIMIT,
		  { PART_CABLE, PART_MODULE } },
		{ "sends",
		  "dBm",
		  { "Replace this module.", "Replace this module." },
		  m->tx_power,
		  m->tx_limits,
		  LANE_LIMIT,
		  { PART_MODULE, PART_MODULE } },
	};

	/* Light means nothing on a link that has gone down since. */
	for (size_t i = 0; i < (port_is_up(port) ? ARRAY_SIZE(gauges) : 1); i++)
		judge_gauge(port, &gauges[i], symptoms);
}

void judge_signal(const struct evidence *e, const struct link *link,
		  struct symptoms *symptoms)
{
	bool told = judge_rates(e, link, symptoms);

	for (int end = 0; end < 2 && link->ends[1]; end++) {
		const struct port *port = link->ends[end];

		if (e->digest->n_days)
			judge_trend(e, port, symptoms);
		/* The other end may have told of a new cable since this one was read. */
		if (!port->phy || !port->node->present ||
		    port->phy->time < link->marks->swapped)
			continue;
		judge_module(port, symptoms);
		if (!told && port_is_up(port))
			judge_raw_rate(port, symptoms);
	}
}

void add_down_reason(const struct evidence *e, struct symptom *f)
{
	const struct port *ends[] = { f->port, f->port->peer }, *teller = NULL;

	if ((f->cause != CAUSE_FLAPPING && f->cause != CAUSE_LINK_DOWN &&
	     f->cause != CAUSE_REBOOT) ||
	    !f->time || !port_is_cabled(f->port))
		return;
	/* The end that had the reason itself knows it best. */
	for (int end = 0; end < 2; end++) {
		const struct phy *phy = ends[end]->phy;

		if (phy && phy->down_code > 1 && phy->time >= f->time &&
		    (!teller || (teller->phy->down_code > DOWN_AT_PEER &&
				 phy->down_code < DOWN_AT_PEER)))
			teller = ends[end];
	}
	if (!teller)
		return;
	f->down_code = teller->phy->down_code;
	say(f, "; the last reason that %s gives is \"%s\"", port_text(teller).s,
	    down_text(f->down_code).s);
}
