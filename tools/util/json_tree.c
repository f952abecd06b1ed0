// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "json_tree.h"

#include <inttypes.h>
#include <math.h>

#include "phrases.h"
#include "text.h"

char *get_copy(const json_t *object, const char *key)
{
	const char *text = json_string_value(json_object_get(object, key));

	return text ? text_clean(copy_text(text)) : NULL;
}

const char *get_text(const json_t *object, const char *key)
{
	const char *text = json_string_value(json_object_get(object, key));

	return text ? text : "";
}

uint64_t get_count(const json_t *object, const char *key)
{
	json_int_t value = json_integer_value(json_object_get(object, key));

	return value < 0 ? 0 : (uint64_t)value;
}

double get_real(const json_t *object, const char *key)
{
	return json_number_value(json_object_get(object, key));
}

bool get_bool(const json_t *object, const char *key)
{
	return json_is_true(json_object_get(object, key));
}

uint64_t get_guid(const json_t *object, const char *key)
{
	uint64_t guid;

	return guid_parse(get_text(object, key), &guid) ? guid : 0;
}

int64_t get_ms(const json_t *object, const char *key)
{
	double seconds = get_real(object, key);

	return seconds > 0 && seconds < 1e12 ? llround(seconds * 1000) : 0;
}

bool is_type(const json_t *record, const char *type)
{
	return !strcmp(get_text(record, "type"), type);
}

json_t *text_json(const char *text)
{
	return text ? json_string(text) : json_null();
}

json_t *guid_json(uint64_t guid)
{
	char text[19];

	sprintf(text, "0x%016" PRIx64, guid);
	return json_string_nocheck(text);
}

json_t *end_json(struct end end)
{
	if (!end.name)
		return json_null();
	return json_pack("{so ss si}", "guid", guid_json(end.guid), "name",
			 end.name, "num", end.num);
}

json_t *port_json(const struct port *port)
{
	return end_json(port_end(port));
}

void add_phy_members(json_t *record, const struct port *port)
{
	struct buf text = { 0 };
	json_t *members;

	if (*panel_label(port).s)
		json_object_set_new(record, "label",
				    json_string(panel_label(port).s));
	if (!port->phy)
		return;
	buf_str(&text, "{");
	phy_write(&text, "phy", port->phy);
	buf_str(&text, "}");
	members = json_loads(buf_text(&text), 0, NULL);
	json_object_update(record, json_object_get(members, "phy"));
	if (port->phy->down_code)
		json_object_set_new(
			record, "down_reason",
			json_string(down_text(port->phy->down_code).s));
	json_decref(members);
	buf_free(&text);
}

struct end get_end(const json_t *end)
{
	return (struct end){ get_guid(end, "guid"),
			     json_is_object(end) ? get_text(end, "name") : NULL,
			     (uint8_t)get_count(end, "num") };
}

json_t *counters_json(const uint64_t value[N_COUNTERS], counter_set set)
{
	json_t *object = json_object();

	for_each_counter(c, set)
		json_object_set_new(object, counters[c].name,
				    json_integer((json_int_t)value[c]));
	return object;
}

json_t *flags_json(unsigned int flags)
{
	json_t *list = json_array();

	for (int flag = 0; flag < N_FLAGS; flag++)
		if (flags & BIT(flag))
			json_array_append_new(list,
					      json_string(flag_names[flag]));
	return list;
}

json_t *rate_json(struct rate rate)
{
	return rate.width || rate.speed ? json_string(rate_parts(rate).s) :
					  json_null();
}

json_t *time_json(int64_t ms)
{
	return ms ? json_real((double)ms / 1000) : json_null();
}

void emit_to(FILE *out, json_t *record)
{
	/* Fifteen digits print a time as it came; a metric needs seventeen. */
	size_t digits = json_object_get(record, "value") ? 17 : 15;

	json_dumpf(must(record), out,
		   JSON_COMPACT | JSON_REAL_PRECISION(digits));
	putc('\n', out);
	json_decref(record);
}

json_t *texts_json(const struct texts *texts)
{
	json_t *list = json_array();

	for_each_in(text, texts)
		json_array_append_new(list, json_string(*text));
	return list;
}

struct texts get_texts(const json_t *list)
{
	struct texts texts = { 0 };

	for (size_t i = 0; i < json_array_size(list); i++) {
		const char *text = json_string_value(json_array_get(list, i));

		if (text)
			*PUSH(&texts) = text_clean(copy_text(text));
	}
	return texts;
}

json_t *label_json(const struct module_label *l)
{
	return json_pack("{ss ss ss ss so}", "vendor", l->vendor, "part",
			 l->part, "serial", l->serial, "technology",
			 medium_names[l->medium], "length",
			 isnan(l->length) ?
				 json_null() :
				 json_real(round(10.0 * l->length) / 10));
}
