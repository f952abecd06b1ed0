// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/*
 * A restart takes all of a device's links down together, and wipes its counters.
 * So a drop is no restart of a device that kept it in its own counter, or that had
 * another link which stayed up.
 */
#include "explain.h"

/* A host that shuts down takes its links down within this time. */
#define TOGETHER_MS 60000
/* No host is back from a reboot sooner than this. */
#define SHORTEST_BOOT_MS 30000
/* For so many sweeps, a port that has come back may yet begin to answer. */
#define SWEEPS_TO_ANSWER 20
/* Firmware tools come to the next adapter within this time. */
#define IN_TURN_MS 300000
#define UPTIME_SLACK_MS 2000
/* The most drops of one link that a restart of its device makes. */
#define DROPS_IN_A_RESTART 4

/* The other adapters of a host, also those that have been replaced since. */
#define for_each_sibling(other, inv, one)                      \
	for (const struct known_node *other =                  \
		     inventory_node(inv, (one)->next_of_host); \
	     other && other != (one);                          \
	     other = inventory_node(inv, other->next_of_host))

struct explainer {
	const struct scope *scope;
	struct hash_table outages;
	/* For each of the devices, every cable that it has ever had. */
	struct cables {
		const struct known_cable **list;
		size_t count;
	} * cables;
};

/* One outage, as seen from the device at one end of its link. */
struct suspect {
	const struct outages *link;
	const struct outage *outage;
	int end;
	const struct known_node *device;
	bool has_started; /* it says itself that it did so in this outage */
	size_t witnesses; /* its links that dropped then, this one included */
	uint32_t most_drops; /* that any of the others had in that time */
};

enum answer { NO, NOT_YET, CANNOT_TELL, YES };

static struct cables *cables_of(const struct explainer *x,
				const struct known_node *device)
{
	return &x->cables[device - x->scope->inventory->nodes.list];
}

/* When the next so many sweeps had ended. */
static int64_t sweeps_later(const struct explainer *x, int64_t time, int sweeps)
{
	while (sweeps-- && time < ONGOING)
		time = end_of_sweep_after(x->scope->timeline,
					  (struct stamp){ time },
					  x->scope->status->sweep_time);
	return time;
}

static const struct spans *spans_of(const struct explainer *x,
				    struct place place, int condition)
{
	return &facts_at(x->scope->timeline, place)->spans[condition];
}

/* Whether a device could tell of a start by the time that is judged. */
static bool has_told(const struct explainer *x, const struct suspect *s,
		     int64_t started)
{
	int64_t turn = later(sweeps_later(x, started, 1),
			     sweeps_later(x, s->outage->to, 1));
	const struct time_span *unread =
		span_at(spans_of(x, s->link->place, IS_UNREAD + s->end), turn);

	return (unread ? unread->to : turn) <= x->scope->until;
}

static bool has_started(const struct explainer *x, const struct suspect *s)
{
	const struct outage *o = s->outage;
	int64_t from =
		o->earliest - x->scope->status->sweep_time - UPTIME_SLACK_MS;
	struct spans runs;

	if (o->to == ONGOING)
		return false;
	if (o > s->link->list)
		from = later(from, o[-1].to + UPTIME_SLACK_MS);
	runs = spans_after(spans_of(x, place_of_node(s->device->info.guid),
				    IS_RUNNING),
			   from);
	for_each_in(run, &runs)
		if (run->from.time >= from)
			return run->from.time <= o->to + UPTIME_SLACK_MS &&
			       has_told(x, s, run->from.time);
	return false;
}

/* Whether the device has said, well after the outage, that it ran throughout. */
static bool has_run_on(const struct explainer *x, const struct suspect *s)
{
	const struct time_span *run = span_at(
		spans_of(x, place_of_node(s->device->info.guid), IS_RUNNING),
		s->outage->earliest);

	return run && sweeps_later(x, s->outage->to, 2) <=
			      earlier(run->to - 1, x->scope->until);
}

/* Whether the device's counters have been read since the link came back. */
static enum answer has_been_read(const struct explainer *x,
				 const struct suspect *s)
{
	const struct outage *o = s->outage;
	int64_t until = x->scope->until, turn = sweeps_later(x, o->to, 1);
	const struct time_span *unread;

	if (turn > until)
		return NOT_YET;
	unread = span_during(spans_of(x, s->link->place, IS_UNREAD + s->end),
			     o->to, turn);
	if (!unread)
		return YES;
	if (unread->from.time < o->earliest)
		return NO;
	if (unread->to <= until)
		return YES;
	return sweeps_later(x, turn, SWEEPS_TO_ANSWER) > until ? NOT_YET : NO;
}

/* Whether a link of `device` is known to have stayed up. Counts it if it dropped. */
static bool stayed_up(const struct explainer *x, struct suspect *s,
		      const struct known_node *device,
		      const struct known_cable *c)
{
	const struct outages *all = hash_find(&x->outages, &c->place);
	const struct outage *o = s->outage;
	struct outages near = all ? outages_from(all, o->earliest) :
				    (struct outages){ 0 };
	int end = c->place.guid[0] != device->info.guid;
	bool was_down = false;
	uint32_t drops = 0;

	for_each_in(other, &near) {
		if (other->earliest > o->noticed.time + TOGETHER_MS)
			break;
		if (!outage_overlaps(other, o->earliest, o->to) ||
		    !outage_overlaps(o, other->earliest, other->to))
			continue;
		if (other->noticed.time < o->earliest - TOGETHER_MS)
			was_down = true;
		else if (!other->was_kept[end] || s->has_started)
			drops += other->count;
	}
	s->witnesses += !!drops;
	s->most_drops = drops > s->most_drops ? drops : s->most_drops;
	return !drops && !was_down && c->seen.first <= o->earliest &&
	       !span_during(spans_of(x, c->place, IS_HIDDEN), o->earliest,
			    o->noticed.time + SAME_SWEEP_MS);
}

/*
 * When a switch restarts, its links to hosts go out of sight, and only a host's
 * counter may tell of them. Its other links are sure to be noticed.
 */
static bool is_sure_witness(const struct explainer *x,
			    const struct known_node *device,
			    const struct known_cable *c)
{
	int far = c->place.guid[0] == device->info.guid;
	const struct known_node *peer =
		inventory_node(x->scope->inventory, c->place.guid[far]);

	return device->info.kind != SWITCH || !peer ||
	       peer->info.kind == SWITCH ||
	       c->port_guid[far] == x->scope->status->own_port;
}

static bool another_link_stayed_up(const struct explainer *x, struct suspect *s,
				   const struct known_node *device)
{
	for_each_in(c, cables_of(x, device))
		if (!same_place((*c)->place, s->link->place) &&
		    stayed_up(x, s, device, *c) &&
		    is_sure_witness(x, device, *c))
			return true;
	return false;
}

/* CANNOT_TELL if nothing speaks against it, but its counters are not read. */
static enum answer has_restarted(const struct explainer *x, struct suspect *s)
{
	const struct outage *o = s->outage;
	enum answer read;

	s->has_started = has_started(x, s);
	s->witnesses = 1;
	if (!s->has_started && (o->was_kept[s->end] || o->is_too_quick))
		return NO;
	/* Two switches that restart together wipe all trace of it on their trunk. */
	if (another_link_stayed_up(x, s, s->device) && !s->has_started)
		return sweeps_later(x, o->noticed.time, 1) > x->scope->until ?
			       NOT_YET :
			       NO;
	if (s->has_started)
		return YES;
	read = has_been_read(x, s);
	return read == NO ? CANNOT_TELL : read;
}

/* Whether a long reading has far more drops than the device's other links had. */
static bool has_flapped_besides(const struct suspect *s)
{
	return s->most_drops &&
	       s->outage->count > DROPS_IN_A_RESTART * s->most_drops;
}

static enum answer switch_has_restarted(const struct explainer *x,
					struct suspect *s)
{
	enum answer answer = has_restarted(x, s);

	if (has_flapped_besides(s))
		return NO;
	if (answer <= NOT_YET || s->has_started || s->witnesses > 1)
		return answer > NOT_YET ? YES : answer;
	/* With one link alone, only the count at its other end shows a wipe. */
	return answer == YES && s->outage->counted[!s->end] &&
			       !has_run_on(x, s) ?
		       YES :
		       NO;
}

/* What the devices gave as the reason of an outage; of its last drop, if several. */
static enum down_kind reason_of(const struct explainer *x,
				const struct outages *link,
				const struct outage *o)
{
	const struct facts *facts = facts_at(x->scope->timeline, link->place);
	int64_t next = o + 1 < link->list + link->count ? o[1].noticed.time :
							  x->scope->until + 1;
	enum down_kind kind = DOWN_OTHERWISE;

	for_each_in(s, &facts->signals) {
		/* An end that meant to go down is why the other lost its signal. */
		if (s->down_code &&
		    s->at.time >= o->noticed.time - SAME_SWEEP_MS &&
		    s->at.time < next && down_kind(s->down_code) > kind)
			kind = down_kind(s->down_code);
	}
	return kind;
}

static bool took_as_long_as_a_boot(const struct outage *o)
{
	return o->was_seen && o->to - o->noticed.time >= SHORTEST_BOOT_MS;
}

static void explain_by_host(const struct explainer *x, struct suspect *s,
			    struct outage *o, enum down_kind reason)
{
	enum answer answer = has_restarted(x, s);
	bool is_open = answer != YES && reason != DOWN_BY_SIGNAL;
	bool is_alone = false;

	if (answer == NO && reason != DOWN_BY_RESTART)
		return;
	o->device = s->device->info.guid;
	for_each_sibling(other, x->scope->inventory, s->device)
		is_alone |= another_link_stayed_up(x, s, other);
	if (has_flapped_besides(s))
		return;
	if (s->has_started || reason == DOWN_BY_RESTART)
		o->explanation = is_alone ? ADAPTER_RESET : HOST_REBOOT;
	else if (answer == NOT_YET)
		o->explanation = PENDING;
	else if (is_alone)
		o->resembles = ADAPTER_RESET;
	else if (s->witnesses > 1 || (answer == YES && !has_run_on(x, s)) ||
		 (is_open && took_as_long_as_a_boot(o)))
		o->explanation = HOST_REBOOT;
	else if (is_open)
		o->resembles = HOST_REBOOT;
}

static void explain(const struct explainer *x, const struct outages *link,
		    struct outage *o)
{
	enum down_kind reason = o->is_too_quick ? DOWN_OTHERWISE :
						  reason_of(x, link, o);
	struct suspect ends[2];
	size_t most = 0;
	bool is_pending = false;

	for (int end = 0; end < 2; end++) {
		struct suspect *s = &ends[end];
		enum answer answer = NO;

		*s = (struct suspect){ link, o, end,
				       inventory_node(x->scope->inventory,
						      link->place.guid[end]) };
		if (s->device && s->device->info.kind == SWITCH)
			answer = switch_has_restarted(x, s);
		is_pending |= answer == NOT_YET;
		if (answer == YES && s->witnesses > most) {
			most = s->witnesses;
			o->explanation = SWITCH_RESTART;
			o->device = s->device->info.guid;
			o->other_drops =
				o->count - MIN(o->count, MAX(1, s->most_drops));
		}
	}
	for (int end = 0; end < 2 && !o->explanation; end++)
		if (ends[end].device && ends[end].device->is_adapter)
			explain_by_host(x, &ends[end], o, reason);
	if (o->explanation > PENDING)
		return;
	/* The poller asks for the reason in the pass after a drop. */
	is_pending |= x->scope->status->reads_phy && !o->is_too_quick &&
		      sweeps_later(x, o->noticed.time, 1) > x->scope->until;
	if (reason >= DOWN_BY_RESTART)
		o->explanation = COMMAND;
	else if (is_pending)
		o->explanation = PENDING;
}

static bool may_be_reset(const struct outage *o,
			 const struct known_node *adapter)
{
	return o->device == adapter->info.guid &&
	       (o->resembles == ADAPTER_RESET ||
		o->explanation == ADAPTER_RESET);
}

/* How often an adapter may have been reset around the time of another's outage. */
static uint32_t resets_around(const struct explainer *x,
			      const struct known_node *adapter,
			      const struct outage *when)
{
	uint32_t most = 0;

	for_each_in(c, cables_of(x, adapter)) {
		const struct outages *link =
			hash_find(&x->outages, &(*c)->place);
		const struct outages near =
			link ? outages_from(link, when->earliest - IN_TURN_MS) :
			       (struct outages){ 0 };
		uint32_t n = 0;

		for_each_in(o, &near) {
			if (o->earliest > when->to + IN_TURN_MS)
				break;
			n += may_be_reset(o, adapter) ? o->count : 0;
		}
		most = n > most ? n : most;
	}
	return most;
}

/*
 * Firmware tools reset a host's adapters in turn. So an adapter's drops are resets
 * if another adapter of its host has had about as many around that time.
 */
static void explain_resets(const struct explainer *x, struct outages *link)
{
	for_each_in(o, link) {
		const struct known_node *adapter =
			inventory_node(x->scope->inventory, o->device);
		uint32_t own;

		if (o->resembles != ADAPTER_RESET || o->explanation)
			continue;
		own = resets_around(x, adapter, o);
		for_each_sibling(other, x->scope->inventory, adapter)
			if (2 * resets_around(x, other, o) >= own)
				o->explanation = ADAPTER_RESET;
		if (!o->explanation && o->count == 1 &&
		    sweeps_later(x, o->to, 2) > x->scope->until)
			o->explanation = PENDING;
	}
}

static void list_cables(struct explainer *x)
{
	x->cables = NEW_ARRAY(struct cables, x->scope->inventory->nodes.count);
	for_each_in(c, &x->scope->inventory->cables) {
		for (int end = 0; end < 2; end++) {
			const struct known_node *device = inventory_node(
				x->scope->inventory, c->place.guid[end]);

			if (device)
				*PUSH(cables_of(x, device)) = c;
		}
	}
}

struct hash_table explain_outages(const struct scope *scope)
{
	struct explainer x = { scope, { PLACE_KEY_SIZE } };

	for_each_in_table(struct facts, facts, &scope->timeline->facts) {
		struct outages found = merge_outages(
			facts,
			earlier(scope->since,
				earlier(scope->until,
					scope->inventory->looked) -
					MONTH_MS) -
				EXPLANATION_MARGIN_MS,
			scope->until, scope->status->sweep_time);

		if (found.count)
			*(struct outages *)item_at(&x.outages, found.place,
						   sizeof(found)) = found;
	}
	if (!x.outages.count)
		return x.outages;
	list_cables(&x);
	for_each_in_table(struct outages, link, &x.outages)
		for_each_in(o, link)
			explain(&x, link, o);
	for_each_in_table(struct outages, link, &x.outages)
		explain_resets(&x, link);
	for (size_t i = 0; i < scope->inventory->nodes.count; i++)
		free(x.cables[i].list);
	free(x.cables);
	return x.outages;
}

void outage_table_free(struct hash_table *table)
{
	for_each_in_table(struct outages, link, table) {
		free(link->list);
		free(link);
	}
	hash_free(table);
}
