// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "cluster.h"

#define UPTIME_MS (30 * 86400000LL)

int roll(struct cluster *c, int low, int high)
{
	return low + (int)(nrand48(c->random) % (high - low + 1));
}

static struct true_port *free_port(struct device *d)
{
	struct true_port *best = NULL;

	for (unsigned int num = 1; num <= last_port(d); num++)
		if (!d->ports[num].cable &&
		    (!best || d->ports[num].vacated < best->vacated))
			best = &d->ports[num];
	return best;
}

struct cable *add_cable(struct cluster *c, struct device *a, struct device *b)
{
	struct cable *cable;

	if (c->n_cables == CABLE_LIMIT || !free_port(a) || !free_port(b))
		return NULL;
	cable = &c->cables[c->n_cables++];
	*cable = (struct cable){ { free_port(a), free_port(b) } };
	cable->ends[0]->cable = cable->ends[1]->cable = cable;
	return cable;
}

void move_cable(struct cable *cable)
{
	struct true_port *old = cable->ends[0];

	cable->ends[0] = must(free_port(old->device));
	cable->ends[0]->cable = cable;
	old->cable = NULL;
	old->vacated = unix_ms();
}

static struct device *make_device(struct cluster *c, int index, int host)
{
	struct device *d = &c->devices[index];

	*d = (struct device){ c->next_guid += 0x100, .host = host,
			      .is_on = true, .started = unix_ms() - UPTIME_MS };
	for (uint8_t num = 0; num <= SWITCH_PORTS; num++)
		d->ports[num] = (struct true_port){ d, .num = num };
	return d;
}

void cluster_init(struct cluster *c, enum speed speed, int most_noise)
{
	struct device *leaves = c->devices + SPINES;
	int index = 0;

	c->next_guid = 0x0002c90300000000;
	c->n_cables = 0;
	c->speed = speed;
	c->most_noise = most_noise;
	for (; index < SWITCHES; index++)
		sprintf(make_device(c, index, -1)->name, "%s%d",
			index < SPINES ? "spine" : "leaf",
			index < SPINES ? index : index - SPINES);
	for (int leaf = 0; leaf < LEAVES; leaf++)
		for (int spine = 0; spine < SPINES; spine++)
			add_cable(c, &c->devices[spine], &leaves[leaf]);
	for (int host = 0; host < HOSTS; host++) {
		for (int rail = 0; rail < (host == 1 || host == 2 ? RAILS : 1);
		     rail++) {
			struct device *adapter = make_device(c, index++, host);

			sprintf(adapter->name, "host%d mlx5_%d", host, rail);
			add_cable(c, &leaves[(host + rail) % LEAVES], adapter);
		}
	}
	for_each_cable(cable, c)
		cable->is_in = true;
	cluster_settle(c);
}

static void add_up_to(uint64_t *counter, uint64_t more, uint64_t most)
{
	*counter = *counter + more < most ? *counter + more : most;
}

void count_at(struct true_port *port, struct port_counts more)
{
	struct port_counts *own = &port->counters;
	struct port_counts *ever =
		&port->cable->ever[port == port->cable->ends[1]];

	add_up_to(&own->symbol_errors, more.symbol_errors, UINT16_MAX);
	add_up_to(&own->receive_errors, more.receive_errors, UINT16_MAX);
	add_up_to(&own->drops, more.drops, UINT8_MAX);
	ever->symbol_errors += more.symbol_errors;
	ever->receive_errors += more.receive_errors;
	ever->drops += more.drops;
}

void clear_counters(struct cable *cable)
{
	for (int end = 0; end < 2; end++)
		cable->ends[end]->counters = (struct port_counts){ 0 };
}

void set_power(struct device *d, bool on)
{
	if (on && !d->is_on)
		d->started = unix_ms();
	d->is_on = on;
	for (unsigned int num = 1; !on && num <= last_port(d); num++) {
		d->ports[num].counters = (struct port_counts){ 0 };
		d->ports[num].bytes = 0;
	}
}

static void find_in_sight(struct device *from)
{
	struct device *queue[DEVICES] = { from };
	size_t n = 1;

	from->is_in_sight = true;
	for (size_t i = 0; i < n; i++) {
		for (unsigned int num = 1; num <= last_port(queue[i]); num++) {
			struct true_port *port = &queue[i]->ports[num];

			if (!port->cable || !port->cable->is_up ||
			    far_end(port)->device->is_in_sight)
				continue;
			queue[n] = far_end(port)->device;
			queue[n++]->is_in_sight = true;
		}
	}
}

void cluster_settle(struct cluster *c)
{
	for_each_cable(cable, c) {
		bool was_up = cable->is_up;

		cable->is_up = cable->is_in && cable->ends[0]->device->is_on &&
			       cable->ends[1]->device->is_on;
		for (int end = 0; end < 2 && was_up && !cable->is_up; end++) {
			if (!cable->ends[end]->device->is_on)
				continue;
			count_at(cable->ends[end],
				 (struct port_counts){
					 .symbol_errors = (uint64_t)roll(
						 c, 0, c->most_noise),
					 .drops = 1 });
		}
	}
	for_each_device(d, c)
		d->is_in_sight = false;
	find_in_sight(&c->devices[MANAGER]);
}
