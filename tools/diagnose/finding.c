// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "finding.h"

#include <inttypes.h>
#include <stdlib.h>

const char *const severity_names[N_SEVERITIES] = { "info", "warning",
						   "critical" };
const char *const cause_names[N_CAUSES] = {
	"switch_down", "physical", "flapping",	 "link_down",
	"degraded",    "reboot",   "congestion", "configuration",
};

struct finding *finding_add(struct findings *findings, enum cause cause,
			    enum severity severity, const struct port *port,
			    const char *action)
{
	struct finding *f = APPEND(findings->list, findings->count);

	*f = (struct finding){ cause, severity, port, .action = action };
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
}

enum severity severity_of(double amount, double limit)
{
	return amount >= 10 * limit ? CRITICAL :
	       amount >= limit	    ? WARNING :
				      INFO;
}

static int worst_first(const struct finding *a, const struct finding *b)
{
	if (a->severity != b->severity)
		return COMPARE(b->severity, a->severity);
	if (a->cause != b->cause)
		return COMPARE(a->cause, b->cause);
	if (a->weight != b->weight)
		return COMPARE(b->weight, a->weight);
	return port_order(a->port, b->port);
}

static int by_cable(const void *x, const void *y)
{
	const struct finding *a = x, *b = y;

	return a->cable != b->cable ? COMPARE(a->cable, b->cable) :
				      worst_first(a, b);
}

static int by_rank(const void *a, const void *b)
{
	return worst_first(*(struct finding *const *)a,
			   *(struct finding *const *)b);
}

static int by_port(const void *a, const void *b)
{
	return port_order(*(const struct port *const *)a,
			  *(const struct port *const *)b);
}

static void finding_free(struct finding *f)
{
	buf_free(&f->summary);
	free(f->affected);
}

static void keep_chosen(struct findings *findings, const struct evidence *e)
{
	size_t kept = 0;

	for (size_t i = 0; i < findings->count; i++) {
		struct finding *f = &findings->list[i];

		f->cable = cable_at(e, f->port);
		SORT(f->affected, f->n_affected, by_port);
		if (f->cause == CAUSE_SWITCH_DOWN ||
		    cable_is_chosen(e, f->cable))
			findings->list[kept++] = *f;
		else
			finding_free(f);
	}
	findings->count = kept;
}

void findings_order(struct findings *findings, const struct evidence *e)
{
	struct findings ordered = { 0 };
	struct finding **worst = NULL;
	size_t n = 0;

	keep_chosen(findings, e);
	SORT(findings->list, findings->count, by_cable);
	for (size_t i = 0; i < findings->count; i++) {
		if (n && worst[n - 1]->cable == findings->list[i].cable)
			worst[n - 1]->n_lesser++;
		else
			*APPEND(worst, n) = &findings->list[i];
	}
	SORT(worst, n, by_rank);
	for (size_t i = 0; i < n; i++)
		for (size_t j = 0; j <= worst[i]->n_lesser; j++)
			*APPEND(ordered.list, ordered.count) = worst[i][j];
	free(worst);
	free(findings->list);
	*findings = ordered;
}

void findings_free(struct findings *findings)
{
	while (findings->count)
		finding_free(&findings->list[--findings->count]);
	free(findings->list);
}
