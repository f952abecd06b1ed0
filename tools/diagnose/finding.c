// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "finding.h"

#include <inttypes.h>
#include <stdlib.h>

const char *const severity_names[N_SEVERITIES] = { "info", "warning",
						   "critical" };
const char *const cause_names[N_CAUSES] = {
	"switch_down", "module",    "physical", "flapping",   "link_down",
	"degraded",    "miscabled", "reboot",	"congestion", "configuration",
};

struct finding *finding_add(struct findings *findings, enum cause cause,
			    enum severity severity, const struct port *port,
			    const char *action)
{
	struct finding *f = APPEND(findings->list, findings->count);

	*f = (struct finding){ cause, severity, severity, port };
	buf_str(&f->action, action);
	return f;
}

void finding_affects(struct finding *f, const struct port *port)
{
	*APPEND(f->affected, f->n_affected) = port;
}

void say(struct finding *f, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	buf_vprintf(&f->summary, format, args);
	va_end(args);
}

void say_tally(struct finding *f, struct tally tally, const char *what)
{
	const char *bound = "";

	if (tally.flags & BIT(FLAG_UNCERTAIN))
		bound = "perhaps ";
	else if (tally.flags & (BIT(FLAG_SATURATED) | BIT(FLAG_CLEARED)))
		bound = "at least ";
	say(f, "%s%" PRIu64 " %s%s", bound, tally.sum, what, plural(tally.sum));
	if (tally.last > f->time)
		f->time = tally.last;
	if (!f->began || tally.first < f->began)
		f->began = tally.first;
}

void advise(struct finding *f, const char *format, ...)
{
	va_list args;

	buf_clear(&f->action);
	va_start(args, format);
	buf_vprintf(&f->action, format, args);
	va_end(args);
}

enum severity severity_of(double amount, double limit)
{
	return amount >= 10 * limit ? CRITICAL :
	       amount >= limit	    ? WARNING :
				      INFO;
}

int worst_first(const void *x, const void *y)
{
	const struct finding *a = x, *b = y;

	if (a->severity != b->severity)
		return COMPARE(b->severity, a->severity);
	/* A dead switch has no routes, and yet comes first. */
	if (a->pairs != b->pairs && a->cause != CAUSE_SWITCH_DOWN &&
	    b->cause != CAUSE_SWITCH_DOWN)
		return COMPARE(b->pairs, a->pairs);
	if (a->cause != b->cause)
		return COMPARE(a->cause, b->cause);
	if (a->weight != b->weight)
		return COMPARE(b->weight, a->weight);
	return port_order(a->port, b->port);
}

static int by_cable(const void *x, const void *y)
{
	const struct finding *a = x, *b = y;
	struct place p = place_of(a->port), q = place_of(b->port);
	int order = place_order(&p, &q);

	return order ? order : worst_first(a, b);
}

static int by_worst(const void *a, const void *b)
{
	return worst_first(((const struct findings *)a)->list,
			   ((const struct findings *)b)->list);
}

static int by_port(const void *a, const void *b)
{
	return port_order(*(const struct port *const *)a,
			  *(const struct port *const *)b);
}

struct findings *findings_group(struct findings *findings)
{
	struct findings *groups = NEW_ARRAY(struct findings, findings->count);
	struct place last = { 0 };
	size_t n = 0;

	SORT(findings->list, findings->count, by_cable);
	for_each_finding(f, findings) {
		struct place place = place_of(f->port);

		SORT(f->affected, f->n_affected, by_port);
		if (!n || place_order(&place, &last))
			groups[n++].list = f;
		groups[n - 1].count++;
		last = place;
	}
	SORT(groups, n, by_worst);
	return groups;
}

void findings_free(struct findings *findings)
{
	for_each_finding(f, findings) {
		buf_free(&f->summary);
		buf_free(&f->action);
		free(f->affected);
		free(f->behind);
	}
	free(findings->list);
}
