// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "series.h"

#include <endian.h>

/*
 * A traffic sample is 48 bits, from the lowest: four shares of ten bits, in
 * thousandths; three bits of width, four of speed, and at_least.
 */
#define SHARE_BITS 10
#define NO_SHARE 1023
enum { LOAD, PEAK_LOAD, STALL, PEAK_STALL };
enum { WIDTH_BIT = 40, SPEED_BIT = 43, AT_LEAST_BIT = 47 };

const size_t sample_size[N_SERIES] = { 6, sizeof(struct phy_sample) };

size_t port_end_index(const struct inventory *inv, const struct port *port)
{
	const struct known_cable *c = inventory_cable(inv, port);

	return c ? end_index(c, c->place.guid[0] != port->node->info.guid ||
					c->place.num[0] != port->num) :
		   NO_END;
}

const struct port **ports_of_ends(const struct inventory *inv,
				  const struct fabric *fabric)
{
	const struct port **ports =
		NEW_ARRAY(const struct port *, 2 * inv->n_slots);

	for_each_in(c, &inv->cables) {
		const struct port *first = cable_end(fabric, c, 0);

		ports[end_index(c, 0)] = first;
		ports[end_index(c, 1)] = first ? first->peer : NULL;
	}
	return ports;
}

void step_reset(struct step *step, size_t count)
{
	free(step->data);
	step->count = count;
	step->data = NEW_ARRAY(uint8_t, count * sample_size[step->series]);
}

size_t step_size(const struct step *step)
{
	return step->count * sample_size[step->series];
}

struct step step_copy(const struct step *step)
{
	struct step copy = *step;

	copy.data = NULL;
	step_reset(&copy, step->count);
	if (step->count)
		memcpy(copy.data, step->data, step_size(step));
	return copy;
}

static uint8_t *sample_at(const struct step *step, size_t end)
{
	return end < step->count ?
		       step->data + end * sample_size[step->series] :
		       NULL;
}

static inline uint64_t traffic_bits(const struct step *step, size_t end)
{
	const uint8_t *at = sample_at(step, end);
	uint32_t low = 0;
	uint16_t high = 0;

	if (at) {
		memcpy(&low, at, sizeof(low));
		memcpy(&high, at + sizeof(low), sizeof(high));
	}
	return le32toh(low) | (uint64_t)le16toh(high) << 32;
}

static float share_of(uint64_t bits, int which)
{
	unsigned int share = bits >> which * SHARE_BITS & NO_SHARE;

	return share > 1000 ? NAN : (float)share / 1000;
}

struct traffic_sample traffic_at(const struct step *step, size_t end)
{
	uint64_t bits = traffic_bits(step, end);
	struct rate rate = { bits >> WIDTH_BIT & 7, bits >> SPEED_BIT & 15 };

	if (!rate.width || rate.width >= N_WIDTHS || rate.speed >= N_SPEEDS)
		return (struct traffic_sample){ 0 };
	return (struct traffic_sample){ share_of(bits, LOAD),
					share_of(bits, PEAK_LOAD),
					share_of(bits, STALL),
					share_of(bits, PEAK_STALL),
					rate,
					bits >> AT_LEAST_BIT };
}

bool has_stalled(const struct step *step, size_t end, double percent)
{
	uint64_t bits = traffic_bits(step, end);
	unsigned int share = bits >> PEAK_STALL * SHARE_BITS & NO_SHARE;

	return (share >= 10 * percent || bits >> AT_LEAST_BIT) &&
	       traffic_at(step, end).peak_stall > 0;
}

int load_at(const struct step *step, size_t end)
{
	uint64_t bits = traffic_bits(step, end);

	return bits >> WIDTH_BIT & 7 ?
		       (int)(bits >> LOAD * SHARE_BITS & NO_SHARE) :
		       -1;
}

/* A stall is rounded down, so that storing it brings none over a limit. */
static uint64_t share_bits(float share, int which)
{
	float thousandths = 1000 * share + (which < STALL ? 0.5F : 0.01F);

	return (uint64_t)(isnan(share) ? NO_SHARE : fminf(thousandths, 1000))
	       << which * SHARE_BITS;
}

void set_traffic(struct step *step, size_t end, const struct traffic_sample *s)
{
	uint64_t bits = htole64(share_bits(s->load, LOAD) |
				share_bits(s->peak_load, PEAK_LOAD) |
				share_bits(s->stall, STALL) |
				share_bits(s->peak_stall, PEAK_STALL) |
				(uint64_t)s->rate.width << WIDTH_BIT |
				(uint64_t)s->rate.speed << SPEED_BIT |
				(uint64_t)s->at_least << AT_LEAST_BIT);

	memcpy(sample_at(step, end), &bits, sample_size[TRAFFIC_SERIES]);
}

/* Four floats, each stored with its low byte first. */
static void copy_floats(void *to, const void *from)
{
	uint32_t words[4];

	memcpy(words, from, sizeof(words));
	for (size_t i = 0; i < ARRAY_SIZE(words); i++)
		words[i] = htole32(words[i]);
	memcpy(to, words, sizeof(words));
}

struct phy_sample phy_at(const struct step *step, size_t end)
{
	struct phy_sample s = { 0 };

	if (sample_at(step, end))
		copy_floats(&s, sample_at(step, end));
	return s;
}

void set_phy(struct step *step, size_t end, const struct phy_sample *s)
{
	copy_floats(sample_at(step, end), s);
}
