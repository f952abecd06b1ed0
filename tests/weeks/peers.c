// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/*
 * The default rules of four other tools, written from their descriptions; none of
 * their code runs here. Whatever takes a link out also calls the technician. They are
 * all spared what is counted during a visit, or during work that was marked.
 */
#include "season.h"

#define UFM_SAMPLE MINUTES(5)

/* What a peer remembers of a link. */
static struct watch {
	double out_until; /* NEVER_DUE stands for "until a visit" */
	/* A rule compares the counts with those at the start of its periods. */
	struct period {
		double start;
		struct port_counts counts[2];
	} periods[3];
	double down_since; /* or 0 */
	double outages[3]; /* when the latest ended, newest first; or 0 */
} watches[HOST_LINKS];

static void start(struct season *s)
{
	memset(watches, 0, sizeof(watches));
}

static void begin_period(const struct season *s, const struct host_link *link,
			 struct period *p)
{
	*p = (struct period){ s->now,
			      { link->cable->ever[0], link->cable->ever[1] } };
}

static struct port_counts counted_in(const struct period *p,
				     const struct host_link *link, int end)
{
	const struct port_counts *now = &link->cable->ever[end],
				 *then = &p->counts[end];

	return (struct port_counts){ now->symbol_errors - then->symbol_errors,
				     now->receive_errors - then->receive_errors,
				     now->drops - then->drops };
}

static void forget(const struct season *s, const struct host_link *link,
		   struct watch *w)
{
	for (size_t i = 0; i < ARRAY_SIZE(w->periods); i++)
		memcpy(w->periods[i].counts, link->cable->ever,
		       sizeof(link->cable->ever));
	w->down_since = 0;
}

static void take_out(struct season *s, struct host_link *link, struct watch *w,
		     double until)
{
	static const enum handiwork ladder[] = { DO_RESEAT, DO_CABLE, DO_PORT,
						 DO_ADAPTER, DO_SWITCH };
	size_t rung = times_tried(s, link) % ARRAY_SIZE(ladder);

	w->out_until = MAX(w->out_until, until);
	call_technician(s, link, (struct errand){ ladder[rung] });
}

static void visited(struct season *s, struct host_link *link, bool is_told)
{
	struct watch *w = &watches[link - s->links];

	forget(s, link, w);
	memset(w->outages, 0, sizeof(w->outages));
	w->out_until = 0;
}

static bool is_excused(const struct season *s, const struct host_link *link)
{
	return s->now < link->marked_until || s->hosts[link->host].visitors;
}

static void apply(struct season *s,
		  void (*rule)(struct season *, struct host_link *,
			       struct watch *))
{
	for (int host = 0; host < HOSTS; host++)
		s->hosts[host].is_drained = false;
	for_each_host_link(link, s) {
		struct watch *w = &watches[link - s->links];

		if (is_excused(s, link))
			forget(s, link, w);
		else
			rule(s, link, w);
		s->hosts[link->host].is_drained |= s->now < w->out_until;
	}
}

/* ibqueryerrors, once a day: more than 10 of any count. */
static void cron_rule(struct season *s, struct host_link *link, struct watch *w)
{
	if (s->now - w->periods->start < DAYS(1))
		return;
	for (int end = 0; end < 2; end++) {
		struct port_counts c = counted_in(w->periods, link, end);

		if (c.symbol_errors > 10 || c.receive_errors > 10 ||
		    c.drops > 10)
			take_out(s, link, w, NEVER_DUE);
	}
	begin_period(s, link, w->periods);
}

/* gpud runs on the host, so it sees only the outages in which that has power. */
static void note_outages(struct season *s)
{
	for_each_host_link(link, s) {
		struct watch *w = &watches[link - s->links];

		if (!link->cable->ends[1]->device->is_on ||
		    is_excused(s, link)) {
			w->down_since = 0;
		} else if (!link->cable->is_up) {
			w->down_since = w->down_since ? w->down_since : s->now;
		} else if (w->down_since) {
			if (s->now - w->down_since >= 25) {
				memmove(w->outages + 1, w->outages,
					2 * sizeof(*w->outages));
				w->outages[0] = s->now;
			}
			w->down_since = 0;
		}
	}
}

/* Down for 4 minutes, or three outages of 25 s in 12 hours. */
static void gpud_rule(struct season *s, struct host_link *link, struct watch *w)
{
	if (w->down_since && s->now - w->down_since >= MINUTES(4))
		take_out(s, link, w, s->now + MINUTES(10));
	if (w->outages[2] && s->now - w->outages[2] <= HOURS(12))
		take_out(s, link, w, w->outages[0] + DAYS(5));
}

/* At the host's port: any drop, or more than 120 symbol errors in an hour. */
static void nvsentinel_rule(struct season *s, struct host_link *link,
			    struct watch *w)
{
	struct port_counts c = counted_in(w->periods, link, 1);

	if (c.drops || c.symbol_errors > 120)
		take_out(s, link, w, NEVER_DUE);
	if (s->now - w->periods->start >= HOURS(1))
		begin_period(s, link, w->periods);
}

/* Whether a period has ended with more symbol errors than a rate allows. */
static bool ends_above(const struct season *s, const struct host_link *link,
		       struct period *p, double length, double rate)
{
	uint64_t most;

	if (s->now - p->start < length)
		return false;
	most = MAX(counted_in(p, link, 0).symbol_errors,
		   counted_in(p, link, 1).symbol_errors);
	begin_period(s, link, p);
	return (double)most > rate * link_bits_per_second(s) * length;
}

/*
 * Both ends count a drop, or errors exceed 1e-12 of the packets; or at NDR, symbol
 * errors exceed a rate. No sample has 1e12 packets, so one receive error is enough.
 */
static void ufm_rule(struct season *s, struct host_link *link, struct watch *w)
{
	struct port_counts a, b;
	bool is_bad;

	if (s->now - w->periods->start < UFM_SAMPLE)
		return;
	a = counted_in(w->periods, link, 0);
	b = counted_in(w->periods, link, 1);
	begin_period(s, link, w->periods);
	is_bad = (a.drops && b.drops) || a.receive_errors || b.receive_errors;
	if (s->cluster->speed == SPEED_NDR) {
		is_bad |=
			ends_above(s, link, &w->periods[1], MINUTES(12), 1e-14);
		is_bad |= ends_above(s, link, &w->periods[2], MINUTES(125),
				     1e-15);
	}
	if (is_bad)
		take_out(s, link, w, s->now + UFM_SAMPLE);
}

static void look_as_cron(struct season *s)
{
	apply(s, cron_rule);
}

static void look_as_gpud(struct season *s)
{
	apply(s, gpud_rule);
}

static void look_as_nvsentinel(struct season *s)
{
	apply(s, nvsentinel_rule);
}

static void look_as_ufm(struct season *s)
{
	apply(s, ufm_rule);
}

const struct policy cron_policy = { "ibqueryerrors", start,
				    .look = look_as_cron, .visited = visited };
const struct policy gpud_policy = { "gpud", start, .look = look_as_gpud,
				    .changed = note_outages,
				    .visited = visited };
const struct policy nvsentinel_policy = { "NVSentinel", start,
					  .look = look_as_nvsentinel,
					  .visited = visited };
const struct policy ufm_policy = { "UFM", start, .look = look_as_ufm,
				   .visited = visited };
