// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "managers.h"

#include "field.h"

const char *const manager_state_names[N_MANAGER_STATES] = {
	"inactive", "discovering", "standby", "master", "silent", "lost",
};
const char *const duplicate_kind_names[N_DUPLICATE_KINDS] = { "guid", "lid" };

#define MANAGER(member) AT(struct manager, member)
#define TAKEOVER(member) AT(struct takeover, member)
#define DUPLICATE(member) AT(struct duplicate, member)

/* clang-format off */
static const struct field manager_fields[] = {
	{ "guid",     0, MANAGER(guid),     GUID },
	{ "node",     0, MANAGER(node),     GUID },
	{ "num",      0, MANAGER(num),      NUMBER, UINT8_MAX },
	{ "name",     0, MANAGER(name),     CHARS },
	{ "state",    0, MANAGER(state),    WORD, WORDS(manager_state_names) },
	{ "priority", 0, MANAGER(priority), NUMBER, 15 },
	{ "since",    0, MANAGER(since),    SECONDS },
	{ 0 },
};

static const struct field takeover_fields[] = {
	{ "time", 0, TAKEOVER(time), SECONDS },
	{ "from", 0, TAKEOVER(from), GUID },
	{ "to",   0, TAKEOVER(to),   GUID },
	{ 0 },
};

static const struct field duplicate_port_fields[] = {
	{ "guid", 0, DUPLICATE(node), GUID },
	{ "name", 0, DUPLICATE(name), CHARS },
	{ "num",  0, DUPLICATE(num),  NUMBER, UINT8_MAX },
	{ 0 },
};
/* clang-format on */

static void write_object(struct buf *b, const struct field *table,
			 const void *object)
{
	buf_str(b, "{");
	for (const struct field *f = table; f->key; f++)
		field_write(b, f, object, 0);
	buf_str(b, "}");
}

static void read_object(struct json_reader *r, const struct field *table,
			void *object)
{
	const struct field *next = table, *f;

	for_each_member(key, r) {
		if ((f = field_find(table, &next, key)))
			field_read(r, f, object);
		else
			skip_value(r);
	}
}

static void write_duplicate(struct buf *b, const struct duplicate *d)
{
	buf_str(b, "{");
	put_string(b, "kind", duplicate_kind_names[d->kind]);
	if (d->kind == DUPLICATE_GUID)
		put_guid(b, "value", d->value);
	else
		put_number(b, "value", d->value);
	put_key(b, "port");
	write_object(b, duplicate_port_fields, d);
	buf_str(b, "}");
}

static void read_duplicate(struct json_reader *r, struct duplicate *d)
{
	static const struct field kind = { "kind", 0, DUPLICATE(kind), WORD,
					   WORDS(duplicate_kind_names) };

	for_each_member(key, r) {
		if (!strcmp(key, "kind"))
			field_read(r, &kind, d);
		else if (!strcmp(key, "port"))
			read_object(r, duplicate_port_fields, d);
		else if (strcmp(key, "value") != 0)
			skip_value(r);
		else if (peek_value(r) == '"')
			d->value = take_guid(r);
		else
			take_whole_number(r, &d->value);
	}
}

void managers_write(struct buf *b, const struct managers *m)
{
	if (m->known) {
		put_json(b, "managers", "[");
		for (size_t i = 0; i < m->count; i++) {
			buf_str(b, i ? "," : "");
			write_object(b, manager_fields, &m->list[i]);
		}
		buf_str(b, "]");
	}
	if (m->takeover.time) {
		put_key(b, "takeover");
		write_object(b, takeover_fields, &m->takeover);
	}
	if (m->counts_heavy_sweeps)
		put_number(b, "heavy_sweeps", m->heavy_sweeps);
	put_json(b, "duplicates", "[");
	for (size_t i = 0; i < m->n_duplicates; i++) {
		buf_str(b, i ? "," : "");
		write_duplicate(b, &m->duplicates[i]);
	}
	buf_str(b, "]");
}

static void read_list(struct json_reader *r, struct managers *m)
{
	m->known = peek_value(r) == '[';
	for_each_element(r) {
		if (m->count < MANAGER_LIMIT)
			read_object(r, manager_fields, &m->list[m->count++]);
		else
			skip_value(r);
	}
}

static void read_duplicates(struct json_reader *r, struct managers *m)
{
	for_each_element(r) {
		if (m->n_duplicates < DUPLICATE_LIMIT)
			read_duplicate(r, &m->duplicates[m->n_duplicates++]);
		else
			skip_value(r);
	}
}

bool managers_read_member(struct json_reader *r, const char *key,
			  struct managers *m)
{
	if (!strcmp(key, "managers"))
		read_list(r, m);
	else if (!strcmp(key, "takeover"))
		read_object(r, takeover_fields, &m->takeover);
	else if (!strcmp(key, "heavy_sweeps"))
		m->counts_heavy_sweeps = take_whole_number(r, &m->heavy_sweeps);
	else if (!strcmp(key, "duplicates"))
		read_duplicates(r, m);
	else
		return false;
	return true;
}
