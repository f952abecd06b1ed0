// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "complaints.h"

#include "json_writer.h"
#include "text.h"

static const char *const kind_words[N_COMPLAINT_KINDS] = {
	"error_rate",	     "raw_error_rate", "uncorrectable",
	"old_uncorrectable", "invalid_lid",
};

void complaints_write(struct buf *b, const struct complaints *all)
{
	put_json(b, "complaints", "[");
	for_each_in(c, all) {
		buf_str(b, c == all->list ? "{" : ",{");
		put_string(b, "kind", kind_words[c->kind]);
		put_guid(b, "guid", c->guid);
		put_number(b, "num", c->num);
		put_seconds(b, "time", c->time);
		if (*c->text)
			put_string(b, "text", c->text);
		if (c->blocks) {
			put_seconds(b, "interval", c->interval_ms);
			put_number(b, "blocks", c->blocks);
			put_number(b, "drops", c->drops);
			put_key(b, "allowed");
			buf_printf(b, "%.6g", c->allowed);
		}
		buf_str(b, "}");
	}
	buf_str(b, "]");
}

struct complaints complaints_read(const json_t *status)
{
	const json_t *list = json_object_get(status, "complaints");
	struct complaints all = { 0 };

	for (size_t i = 0; i < MIN(json_array_size(list), COMPLAINT_LIMIT);
	     i++) {
		const json_t *item = json_array_get(list, i);
		int kind = FIND_WORD(kind_words, get_text(item, "kind"));
		struct complaint *c;

		if (kind < 0)
			continue;
		c = PUSH(&all);
		*c = (struct complaint){
			.kind = (enum complaint_kind)kind,
			.guid = get_guid(item, "guid"),
			.num = (uint8_t)get_count(item, "num"),
			.time = get_ms(item, "time"),
			.interval_ms = get_ms(item, "interval"),
			.blocks = get_count(item, "blocks"),
			.drops = get_count(item, "drops"),
			.allowed = get_real(item, "allowed"),
		};
		snprintf(c->text, sizeof(c->text), "%s",
			 get_text(item, "text"));
		text_clean(c->text);
	}
	return all;
}
