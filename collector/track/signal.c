// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* Turns readings of a port's registers into error rates between two of them. */
#include <stdlib.h>

#include "private.h"

/* A rate that has no limit is shown from so many bits on. */
#define ENOUGH_BITS 1e12
/* From this share of its limit on, a rate is an event. */
#define NOTABLE 0.1

struct tracked_phy {
	struct phy phy; /* first, so that the table frees the whole */
	int64_t taken; /* monotonic */
	uint64_t drops; /* that the port had counted then */
	int64_t state_time;
	struct counts {
		uint64_t age_ms, bits, errors[N_BERS];
	} last;
	uint8_t counted;
	/* What has not yet made a rate, for lack of bits. */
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

/* Returns whether the event has something to tell. */
static bool add_growth(struct tracked_phy *own, const struct phy_reading *r,
		       struct event *event)
{
	struct phy *phy = &own->phy;
	bool notable = false;

	phy->bits = (float)(r->bits - own->last.bits);
	for (int ber = 0; ber < N_BERS; ber++) {
		struct pool *pool = &own->pools[ber];
		double limit = phy->limit[ber];

		if (!(r->counted & BIT(ber)))
			continue;
		phy->errors[ber] =
			(float)(r->errors[ber] - own->last.errors[ber]);
		pool->bits += phy->bits;
		pool->errors += phy->errors[ber];
		if (pool->bits < (isnan(limit) ? ENOUGH_BITS : 1 / limit))
			continue;
		phy->ber[ber] = (float)(pool->errors / pool->bits);
		/* Raw errors come all the time, and only the present counts. */
		if (ber != RAW_BER && phy->ber[ber] >= NOTABLE * limit) {
			event->ber[ber] = phy->ber[ber];
			event->ber_limit[ber] = phy->limit[ber];
			if ((own->taken - pool->from) / MS > event->interval_ms)
				event->interval_ms =
					(own->taken - pool->from) / MS;
			notable = true;
		}
		*pool = (struct pool){ own->taken };
	}
	return notable;
}

void tracker_take_phy(struct tracker *t, const struct phy_reading *r)
{
	struct port *port = node_port(fabric_find(&t->fabric, r->guid), r->num);
	struct tracked_phy *own = port ? (void *)port->phy : NULL;
	struct event event = blank_event(EVENT_PHY);
	bool dropped, same_module, tell = false;
	struct phy *phy;
	int64_t interval_ms;

	dropped = own && (own->drops != port->meter->total[LINK_DOWNED] ||
			  own->state_time != port->state_time);
	if (!port || (!own && !(own = calloc(1, sizeof(*own)))))
		return;
	port->phy = phy = &own->phy;
	same_module = phy->time &&
		      is_same_module(&phy->module.label, &r->module.label);
	interval_ms = (now_ns() - own->taken) / MS;
	own->taken = now_ns();
	if (dropped || !same_module || !r->counted ||
	    r->counted != own->counted || r->fec != phy->fec ||
	    was_cleared(&own->last, r)) {
		int64_t since = same_module ? phy->module_since : unix_ms();

		*phy = blank_phy();
		phy->module_since = since;
		for (int ber = 0; ber < N_BERS; ber++)
			own->pools[ber] = (struct pool){ own->taken };
		set_limits(t->settings, port, r);
	} else {
		set_limits(t->settings, port, r);
		phy->interval_ms = interval_ms;
		tell = add_growth(own, r, &event);
	}
	phy->time = unix_ms();
	phy->module = r->module;
	phy->fec = r->fec;
	phy->down_code = r->down_code;
	own->drops = port->meter->total[LINK_DOWNED];
	own->state_time = port->state_time;
	own->counted = r->counted;
	own->last = (struct counts){ r->age_ms, r->bits };
	memcpy(own->last.errors, r->errors, sizeof(r->errors));

	event.down_code = dropped ? r->down_code : 0;
	event.port = port_end(port);
	event.peer = port_end(port->peer);
	if ((tell || event.down_code) && port_is_cabled(port))
		t->output.event(t->output.context, &event);
}

void signal_forget(struct port *port)
{
	free(port->phy);
	port->phy = NULL;
}

void signal_forget_if_old(const struct settings *s, struct port *port)
{
	const struct tracked_phy *own = (const void *)port->phy;
	uint64_t seconds = 3 * (s->poller.phy_interval + s->poller.interval);

	if (own && (!s->poller.reads_phy ||
		    now_ns() - own->taken > (int64_t)seconds * SECOND))
		signal_forget(port);
}
