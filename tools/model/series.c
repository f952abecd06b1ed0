// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "series.h"

#include <endian.h>

/* A step is cut into rows that fill a page, so that one cable's are quick to find. */
#define ROW_SIZE 3936
#define ROWS_IN_STEP 65536
#define END_LIMIT (1 << 22)

/*
 * A traffic sample is 48 bits, from the lowest: four shares of ten bits, in
 * thousandths; three bits of width, four of speed, and at_least.
 */
#define SHARE_BITS 10
#define NO_SHARE 1023
enum { LOAD, PEAK_LOAD, STALL, PEAK_STALL };
enum { WIDTH_BIT = 40, SPEED_BIT = 43, AT_LEAST_BIT = 47 };

static const size_t sample_size[N_SERIES] = { 6, sizeof(struct phy_sample) };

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
	return end - step->first < step->count ?
		       step->data +
			       (end - step->first) * sample_size[step->series] :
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

size_t next_stalled(const struct step *step, size_t end, double percent)
{
	for (; end < step->first + step->count; end++) {
		uint64_t bits = traffic_bits(step, end);
		unsigned int share = bits >> PEAK_STALL * SHARE_BITS & NO_SHARE;

		if ((share >= 10 * percent || bits >> AT_LEAST_BIT) &&
		    traffic_at(step, end).peak_stall > 0)
			return end;
	}
	return NO_END;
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

static bool is_blank(const uint8_t *bytes, size_t size)
{
	return !*bytes && !memcmp(bytes, bytes + 1, size - 1);
}

void step_save(struct database *db, const struct step *step)
{
	size_t size = step_size(step);
	int64_t id;

	if (!size)
		return;
	sql_run(db, "INSERT OR IGNORE INTO steps VALUES (NULL, ?, ?, 0)", "ii",
		(int64_t)step->series, step->from);
	id = sql_run(db,
		     "SELECT id FROM steps WHERE series = ? AND from_time = ?"
		     " AND to_time != ?",
		     "iii", (int64_t)step->series, step->from, step->to);
	if (!id)
		return;
	sql_run(db, "UPDATE steps SET to_time = ? WHERE id = ?", "ii", step->to,
		id);
	for (size_t at = 0; at < size; at += ROW_SIZE) {
		size_t len = size - at < ROW_SIZE ? size - at : ROW_SIZE;

		if (!is_blank(step->data + at, len))
			sql_run(db, "REPLACE INTO samples VALUES (?, ?)", "ib",
				id * ROWS_IN_STEP + (int64_t)(at / ROW_SIZE),
				step->data + at, len);
	}
}

/* `room` is the rows that the step has memory for. */
static void read_step(struct database *db, struct step *step, size_t *room,
		      int64_t first_row, int64_t last_row)
{
	sqlite3_stmt *row = sql_query(
		db, "SELECT id, data FROM samples WHERE id BETWEEN ? AND ?",
		"ii", first_row, last_row);
	size_t rows = 0;

	while (sql_next_row(db, row)) {
		size_t at = (size_t)(sqlite3_column_int64(row, 0) - first_row);
		const void *data = sqlite3_column_blob(row, 1);
		size_t len = (size_t)sqlite3_column_bytes(row, 1);

		if (at < rows || at >= END_LIMIT / 256 || !len ||
		    len > ROW_SIZE)
			continue;
		if (at >= *room) {
			*room = 2 * at + 1;
			step->data =
				must(realloc(step->data, *room * ROW_SIZE));
		}
		memset(step->data + rows * ROW_SIZE, 0, (at - rows) * ROW_SIZE);
		memset(mempcpy(step->data + at * ROW_SIZE, data, len), 0,
		       ROW_SIZE - len);
		rows = at + 1;
	}
	step->count = rows * (ROW_SIZE / sample_size[step->series]);
}

void steps_read(struct database *db, const struct step_filter *f)
{
	size_t ends_in_row = ROW_SIZE / sample_size[f->series], room = 0;
	size_t first = f->cable ? end_index(f->cable, 0) / ends_in_row : 0;
	struct step step = { f->series, .first = first * ends_in_row };
	sqlite3_stmt *row;

	row = sql_query(
		db,
		"SELECT id, from_time, to_time FROM steps WHERE series = ?"
		" AND to_time > ? AND from_time < ? AND id < 1 << 40"
		" ORDER BY from_time",
		"iii", (int64_t)f->series, f->since, f->until);
	while (sql_next_row(db, row)) {
		int64_t id = sqlite3_column_int64(row, 0) * ROWS_IN_STEP +
			     (int64_t)first;

		step.from = sqlite3_column_int64(row, 1);
		step.to = sqlite3_column_int64(row, 2);
		read_step(db, &step, &room, id,
			  f->cable ? id : id + ROWS_IN_STEP - 1);
		if (!db->failed)
			f->take(&step, f->context);
	}
	database_recover(db);
	free(step.data);
}

bool steps_prune(struct database *db, int64_t before, int64_t limit)
{
	int64_t id = sql_run(db,
			     "SELECT id FROM steps WHERE to_time < ? LIMIT 1",
			     "i", before);

	if (!id)
		return false;
	sql_run(db,
		"DELETE FROM samples WHERE id IN"
		" (SELECT id FROM samples WHERE id BETWEEN ? AND ? LIMIT ?)",
		"iii", id * ROWS_IN_STEP, (id + 1) * ROWS_IN_STEP - 1, limit);
	if (sqlite3_changes(db->sql) < limit)
		sql_run(db, "DELETE FROM steps WHERE id = ?", "i", id);
	return true;
}
