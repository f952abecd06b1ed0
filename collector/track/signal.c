// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* Turns readings of a port's registers into error rates between two of them. */
#include <stdlib.h>

#include "private.h"

/* A rate that has no limit is shown from so many bits on. */
#define ENOUGH_BITS 1e12
/*
 * So many errors give a rate at once. They came in fewer bits than the limit
 * allows one error in, so further bits could not bring the rate under it.
 */
#define ENOUGH_ERRORS 10
/* From this share of its limit on, a rate is an event. */
#define NOTABLE 0.1

struct tracked_phy {
	struct phy phy; /* first, so that the table frees the whole */
	int64_t taken; /* monotonic */
	uint64_t drops; /* that both ends had counted then */
	int64_t state_time;
	struct counts {
		uint64_t age_ms, bits, errors[N_BERS];
	} last;
	uint8_t counted;
	/* What has been counted since the last rate, and is too little for one. */
	struct pool {
		int64_t from;
		double bits, errors;
	} pools[N_BERS];
};

static bool was_cleared(const struct counts *before,
			const struct phy_reading *r)
{
	bool fell = r->age_ms < before->age_ms || r->bits < before->bits;

	for (int ber = 0; ber < N_BERS; ber++)
		fell |= r->errors[ber] < before->errors[ber];
	return fell;
}

static void set_limits(const struct settings *s, struct port *port,
		       const struct phy_reading *r)
{
	for (enum ber ber = 0; ber < N_BERS; ber++)
		port->phy->limit[ber] = ber_limit(ber, port->info.speed,
						  r->chip, r->fec,
						  r->module.label.medium);
	if (s->tolerance[BIT_ERROR_RATE] > 0 ||
	    isnan(port->phy->limit[SYMBOL_BER]))
		port->phy->limit[SYMBOL_BER] =
			(float)tolerance_of(s->tolerance, BIT_ERROR_RATE);
}

static bool gives_a_rate(const struct pool *pool, double limit)
{
	return pool->bits >= (isnan(limit) ? ENOUGH_BITS : 1 / limit) ||
	       (pool->bits > 0 && pool->errors >= ENOUGH_ERRORS);
}

/* Adds what was counted since the last reading. Returns whether a rate is notable. */
static bool update_rates(struct tracked_phy *own, const struct phy_reading *r,
			 int64_t now, struct event *event)
{
	struct phy *phy = &own->phy;
	bool notable = false;

	phy->interval_ms = (now - own->taken + MS - 1) / MS;
	phy->bits = (float)(r->bits - own->last.bits);
	for (int ber = 0; ber < N_BERS; ber++) {
		struct pool *pool = &own->pools[ber];
		int64_t pooled_ms = (now - pool->from) / MS;
		double limit = phy->limit[ber];

		if (!(r->counted & BIT(ber)))
			continue;
		phy->errors[ber] =
			(float)(r->errors[ber] - own->last.errors[ber]);
		pool->bits += phy->bits;
		pool->errors += phy->errors[ber];
		if (!gives_a_rate(pool, limit))
			continue;
		phy->ber[ber] = (float)(pool->errors / pool->bits);
		/* Every link has raw errors, so their rate is never an event. */
		if (ber != RAW_BER && phy->ber[ber] >= NOTABLE * limit) {
			event->ber[ber] = phy->ber[ber];
			event->ber_limit[ber] = phy->limit[ber];
			if (pooled_ms > event->interval_ms)
				event->interval_ms = pooled_ms;
			notable = true;
		}
		*pool = (struct pool){ now };
	}
	return notable;
}

/* A host that restarts forgets its own count, so the peer's is needed too. */
static uint64_t count_drops(const struct port *port)
{
	return port->meter->total[LINK_DOWNED] +
	       (port->peer ? port->peer->meter->total[LINK_DOWNED] : 0);
}

static bool has_dropped(const struct tracked_phy *own, const struct port *port)
{
	return own->phy.time && (own->drops != count_drops(port) ||
				 own->state_time != port->state_time);
}

static bool has_same_module(const struct phy *phy, const struct phy_reading *r)
{
	return phy->time &&
	       is_same_module(&phy->module.label, &r->module.label);
}

/* A new down code shows a drop that no counter sweep has seen yet. */
static bool follows_last(const struct tracked_phy *own,
			 const struct phy_reading *r)
{
	return has_same_module(&own->phy, r) && r->counted &&
	       r->counted == own->counted && r->fec == own->phy.fec &&
	       r->down_code == own->phy.down_code &&
	       !was_cleared(&own->last, r);
}

static void start_afresh(struct tracked_phy *own, const struct phy_reading *r,
			 int64_t now)
{
	struct phy *phy = &own->phy;
	int64_t since = has_same_module(phy, r) ? phy->module_since : unix_ms();

	*phy = blank_phy();
	phy->module_since = since;
	for (int ber = 0; ber < N_BERS; ber++)
		own->pools[ber] = (struct pool){ now };
}

static void remember(struct tracked_phy *own, const struct port *port,
		     const struct phy_reading *r, int64_t now)
{
	own->phy.time = unix_ms();
	own->phy.module = r->module;
	own->phy.fec = r->fec;
	own->phy.down_code = r->down_code;
	own->taken = now;
	own->drops = count_drops(port);
	own->state_time = port->state_time;
	own->counted = r->counted;
	own->last = (struct counts){ r->age_ms, r->bits };
	memcpy(own->last.errors, r->errors, sizeof(r->errors));
}

const struct phy *tracker_take_phy(struct tracker *t,
				   const struct phy_reading *r)
{
	struct port *port = node_port(fabric_find(&t->fabric, r->guid), r->num);
	struct tracked_phy *own = port ? (void *)port->phy : NULL;
	struct event event = blank_event(EVENT_PHY);
	bool dropped, afresh, notable;
	int64_t now = now_ns();

	if (!port || (!own && !(own = calloc(1, sizeof(*own)))))
		return NULL;
	port->phy = &own->phy;
	dropped = has_dropped(own, port);
	afresh = dropped || !follows_last(own, r);
	if (afresh)
		start_afresh(own, r, now);
	set_limits(t->settings, port, r);
	notable = !afresh && update_rates(own, r, now, &event);
	remember(own, port, r, now);
	note_change(t, true);

	event.down_code = dropped ? r->down_code : 0;
	event.port = port_end(port);
	event.peer = port_end(port->peer);
	if ((notable || event.down_code) && port_is_cabled(port))
		t->output.event(t->output.context, &event);
	return port->phy;
}

void signal_forget(struct port *port)
{
	free(port->phy);
	port->phy = NULL;
}

void signal_forget_if_old(struct tracker *t, struct port *port)
{
	const struct tracked_phy *own = (const void *)port->phy;
	const struct poller_settings *s = &t->settings->poller;
	int64_t patience =
		3 * (int64_t)(s->phy_interval + s->interval) * SECOND;

	if (s->reads_phy && now_ns() - own->taken <= patience)
		return;
	signal_forget(port);
	note_change(t, true);
}
