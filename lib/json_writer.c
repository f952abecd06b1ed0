// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "json_writer.h"

#include <stdio.h>

#include "text.h"

void record_begin(struct buf *b, const char *type, const char *id)
{
	buf_str(b, "{");
	put_string(b, "type", type);
	if (id)
		put_json(b, "id", id);
}

void record_end(struct buf *b)
{
	buf_str(b, "}\n");
}

/* Clean text is UTF-8 without control codes, which leaves two to escape. */
static void quote(struct buf *b, const char *text)
{
	buf_str(b, "\"");
	for (;;) {
		size_t len = strcspn(text, "\"\\");

		buf_add(b, text, len);
		text += len;
		if (!*text)
			break;
		buf_str(b, "\\");
		buf_add(b, text++, 1);
	}
	buf_str(b, "\"");
}

void put_string(struct buf *b, const char *key, const char *text)
{
	put_key(b, key);
	quote(b, text);
}

void put_unclean_string(struct buf *b, const char *key, const char *text)
{
	char clean[NAME_LIMIT + 1];

	snprintf(clean, sizeof(clean), "%s", text);
	put_string(b, key, text_clean(clean));
}

void put_element(struct buf *b, const char *text)
{
	if (b->len && b->data[b->len - 1] != '[')
		buf_str(b, ",");
	quote(b, text);
}

void put_guid(struct buf *b, const char *key, uint64_t guid)
{
	put_json(b, key, "\"");
	buf_guid(b, guid);
	buf_str(b, "\"");
}

void put_seconds(struct buf *b, const char *key, int64_t ms)
{
	uint64_t n = ms < 0 ? 0 : (uint64_t)ms;
	char fraction[] = { '.', (char)('0' + n / 100 % 10),
			    (char)('0' + n / 10 % 10), (char)('0' + n % 10) };

	put_number(b, key, n / 1000);
	buf_add(b, fraction, sizeof(fraction));
}

void put_counters(struct buf *b, const char *key,
		  const uint64_t value[N_COUNTERS], counter_set set)
{
	put_json(b, key, "{");
	for_each_counter(c, set)
		if (value[c])
			put_number(b, counters[c].name, value[c]);
	buf_str(b, "}");
}
