// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "forwarding.h"

#include <stdlib.h>

#include "field.h"

struct routes *routes_create(uint64_t guid, const uint8_t *ports, size_t count,
			     bool adaptive)
{
	struct routes *r = calloc(1, sizeof(*r) + count);

	if (!r)
		return NULL;
	*r = (struct routes){ guid, 0, count, adaptive };
	if (ports)
		memcpy(r->port, ports, count);
	return r;
}

bool routes_equal(const struct routes *r, const uint8_t *ports, size_t count,
		  bool adaptive)
{
	return r->count == count && r->adaptive == adaptive &&
	       !memcmp(r->port, ports, count);
}

void routes_write(struct buf *b, const struct routes *r, const char *id)
{
	static const char digits[] = "0123456789abcdef";

	record_begin(b, "routes", id);
	put_guid(b, "guid", r->guid);
	put_seconds(b, "since", r->since);
	put_bool(b, "adaptive", r->adaptive);
	put_json(b, "ports", "\"");
	if (buf_reserve(b, 2 * r->count)) {
		char *to = b->data + b->len;

		for (size_t lid = 0; lid < r->count; lid++) {
			*to++ = digits[r->port[lid] >> 4];
			*to++ = digits[r->port[lid] & 15];
		}
		b->len += 2 * r->count;
	}
	buf_str(b, "\"");
	record_end(b);
}

static unsigned int digit_value(char digit)
{
	return (digit & 15U) + (digit > '9' ? 9 : 0);
}

struct routes *routes_read(struct json_reader *json, const char *line)
{
	struct routes head = { 0 }, *r;
	const char *hex = NULL;

	json_reader_start(json, line);
	for_each_member(key, json) {
		if (!strcmp(key, "guid")) {
			head.guid = take_guid(json);
		} else if (!strcmp(key, "since")) {
			head.since = take_ms(json);
		} else if (!strcmp(key, "ports")) {
			hex = take_string(json);
		} else {
			head.adaptive |= !strcmp(key, "adaptive") &&
					 peek_value(json) == 't';
			skip_value(json);
		}
	}
	if (!json_reader_done(json) || !head.guid || !hex)
		return NULL;
	head.count = strlen(hex) / 2;
	if (head.count > LID_LIMIT ||
	    hex[strspn(hex, "0123456789abcdefABCDEF")] ||
	    !(r = malloc(sizeof(*r) + head.count)))
		return NULL;
	*r = head;
	for (size_t lid = 0; lid < head.count; lid++, hex += 2)
		r->port[lid] = (uint8_t)(digit_value(hex[0]) << 4 |
					 digit_value(hex[1]));
	return r;
}
