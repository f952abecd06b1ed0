// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "event.h"

#include "field.h"

const char *const event_names[EVENT_OTHER] = { "errors", "baseline", "link",
					       "sweep",	 "phy",	     "traffic",
					       "gap" };
const char *const link_change_names[N_LINK_CHANGES] = {
	"unknown", "up", "down", "moved", "degraded", "restored",
};

/* Which events have a field. */
enum {
	ERRORS = BIT(EVENT_ERRORS),
	BASELINE = BIT(EVENT_BASELINE),
	LINK = BIT(EVENT_LINK),
	SWEEP = BIT(EVENT_SWEEP),
	PHY = BIT(EVENT_PHY),
	RISE = ERRORS | BIT(EVENT_TRAFFIC),
	GAP = BIT(EVENT_GAP),
	ANY = BIT(EVENT_OTHER) - 1,
	OF_A_PORT = RISE | BASELINE | LINK | PHY,
	LINK_WITH_RATE = BIT(EVENT_OTHER),
	UNLESS_EMPTY = BIT(EVENT_OTHER + 1),
};

enum { LOSS = FIRST_OWN_TYPE };

#define IN(member) AT(struct event, member)

/* clang-format off */
static const struct field fields[] = {
	{ "seq",           ANY | UNLESS_EMPTY,  IN(seq),                NUMBER, INT64_MAX },
	{ "time",          ANY,                 IN(time),               SECONDS },
	{ "interval",      RISE | PHY,          IN(interval_ms),        SECONDS },
	{ "event",         LINK,                IN(change),             WORD, WORDS(link_change_names) },
	{ "port",          OF_A_PORT,           IN(port),               END },
	{ "peer",          OF_A_PORT,           IN(peer),               END },
	{ "delta",         RISE,                IN(amount),             AMOUNTS },
	{ "flags",         RISE,                IN(flags),              WORD_SET, WORDS(flag_names) },
	{ "at_least",      RISE | UNLESS_EMPTY, IN(at_least),           COUNTER_NAMES },
	{ "counters",      BASELINE,            IN(amount),             AMOUNTS },
	{ "was",           LINK | UNLESS_EMPTY, IN(was),                END },
	{ "width",         LINK_WITH_RATE,      IN(rate_check.rate.width), WORD, WORDS(width_names) },
	{ "speed",         LINK_WITH_RATE,      IN(rate_check.rate.speed), WORD, WORDS(speed_names) },
	{ "could_be",      LINK | UNLESS_EMPTY, IN(rate_check.could_be),   RATE_PARTS },
	{ "reason",        LINK | UNLESS_EMPTY, IN(rate_check.reason),     WORD, WORDS(reason_names) },
	{ "effective_ber", PHY | UNLESS_EMPTY,  IN(ber[EFFECTIVE_BER]), REAL },
	{ "effective_limit", PHY | UNLESS_EMPTY, IN(ber_limit[EFFECTIVE_BER]), REAL },
	{ "symbol_ber",    PHY | UNLESS_EMPTY,  IN(ber[SYMBOL_BER]),    REAL },
	{ "symbol_limit",  PHY | UNLESS_EMPTY,  IN(ber_limit[SYMBOL_BER]), REAL },
	{ "down_code",     PHY | UNLESS_EMPTY,  IN(down_code),          NUMBER, UINT8_MAX },
	{ "number",        SWEEP,               IN(number),             NUMBER, INT64_MAX },
	{ "ports",         SWEEP,               IN(ports),              NUMBER, INT64_MAX },
	{ "ports_missing", SWEEP,               IN(ports_missing),      NUMBER, INT64_MAX },
	{ "duration",      SWEEP,               IN(duration_ms),        SECONDS },
	{ "start",         SWEEP | UNLESS_EMPTY, IN(start),             SECONDS },
	{ "lost",          GAP,                 IN(lost),               LOSS },
	{ "from",          GAP | UNLESS_EMPTY,  IN(from),               SECONDS },
	{ "run",           ANY | UNLESS_EMPTY,  IN(run),                TEXT },
	{ 0 },
};
/* clang-format on */

void event_write(struct buf *b, const struct event *event)
{
	unsigned int kind = BIT(event->type);

	if (event->type == EVENT_LINK && event->change != WENT_DOWN)
		kind |= LINK_WITH_RATE;
	record_begin(b, event_names[event->type], NULL);
	for (const struct field *f = fields; f->key; f++) {
		if (!(f->when & kind) ||
		    ((f->when & UNLESS_EMPTY) &&
		     field_is_empty(f, event, ALL_COUNTERS)))
			continue;
		if (f->type != LOSS)
			field_write(b, f, event, ALL_COUNTERS);
		else if (event->lost == UNKNOWN_LOSS)
			put_json(b, f->key, "null");
		else
			put_number(b, f->key, event->lost);
	}
	record_end(b);
}

bool event_read(struct json_reader *r, const char *line, struct event *event)
{
	const struct field *next = fields;

	*event = blank_event(EVENT_OTHER);
	json_reader_start(r, line);
	for_each_member(key, r) {
		const struct field *f;

		if (!strcmp(key, "type")) {
			int type = FIND_WORD(event_names, take_string(r));

			event->type = type < 0 ? EVENT_OTHER :
						 (enum event_type)type;
		} else if (!(f = field_find(fields, &next, key))) {
			skip_value(r);
		} else if (f->type != LOSS) {
			field_read(r, f, event);
		} else if (!take_whole_number(r, &event->lost)) {
			event->lost = UNKNOWN_LOSS;
		}
	}
	if (!json_reader_done(r))
		return false;
	return event->type == EVENT_OTHER ||
	       (event->time &&
		(event->port.name || !(BIT(event->type) & OF_A_PORT)));
}
