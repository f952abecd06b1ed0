// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "dumpfile.h"

#include <inttypes.h>

#include "text.h"

struct writer {
	FILE *out;
	json_int_t records;
};

static void write_record(json_t *record, void *context)
{
	struct writer *w = context;

	json_object_del(record, "id");
	emit_to(w->out, json_incref(record));
	w->records++;
}

bool dumpfile_write(struct source *s, FILE *out)
{
	struct writer w = { .out = out };

	emit_to(out,
		json_pack("{ss si}", "type", "dump", "version", DUMP_VERSION));
	if (!source_ask(s, json_pack("{ss}", "op", "status"), write_record,
			&w) ||
	    !source_ask(s, json_pack("{ss sb}", "op", "nodes", "raw", true),
			write_record, &w) ||
	    !source_backlog(s, 0, write_record, &w))
		return false;
	emit_to(out, json_pack("{ss sI}", "type", "end", "records", w.records));
	return true;
}

static bool check(struct source *s, const json_t *first, const json_t *last,
		  size_t records)
{
	if (!is_type(first, "dump"))
		return fail(&s->fault, "%s is not a dump of ibwatch", s->path);
	if (get_count(first, "version") > DUMP_VERSION)
		return fail(&s->fault,
			    "%s has format %" PRIu64 ", from a newer ibwatch",
			    s->path, get_count(first, "version"));
	if (!is_type(last, "end"))
		return fail(&s->fault, "%s is cut short: it has no end record",
			    s->path);
	if (get_count(last, "records") != records)
		return fail(&s->fault,
			    "%s is not whole: it has %zu records of %" PRIu64,
			    s->path, records, get_count(last, "records"));
	return true;
}

/* Leaves the lines that are not blank in s->text, each with a terminator. */
bool dumpfile_read(struct source *s)
{
	struct lines lines = { 0 };
	const char *last_line = "";
	json_t *first, *last;
	size_t count = 0;
	char *line;
	bool ok;

	if (!read_text_file(s->path, DUMP_SIZE_LIMIT, &s->text, &s->fault))
		return false;
	lines.rest = buf_text(&s->text);
	s->text.len = 0;
	while ((line = lines_next(&lines))) {
		size_t size;

		line = text_trim(line);
		size = strlen(line) + 1;
		/* A banner or a prompt may stand above the header. */
		if (!*line || (!count && *line != '{'))
			continue;
		last_line = memmove(s->text.data + s->text.len, line, size);
		s->text.len += size;
		count++;
	}
	first = json_loads(count ? s->text.data : "", 0, NULL);
	last = json_loads(last_line, 0, NULL);
	ok = check(s, first, last, count - 2);
	json_decref(first);
	json_decref(last);
	return ok;
}

/* The request to which a record was an answer. */
static const char *op_of(const json_t *record)
{
	if (is_type(record, "dump") || is_type(record, "end"))
		return "";
	if (is_type(record, "status"))
		return "status";
	return is_type(record, "node") ? "nodes" : "subscribe";
}

bool dumpfile_ask(struct source *s, const char *op, record_fn *take,
		  void *context)
{
	size_t number = 0;

	for (const char *line = s->text.data; line < s->text.data + s->text.len;
	     line += strlen(line) + 1) {
		json_t *record = json_loads(line, 0, NULL);
		bool wanted = !strcmp(op_of(record), op);

		number++;
		if (!record)
			return fail(&s->fault, "%s: record %zu is damaged",
				    s->path, number);
		if (wanted)
			take(record, context);
		json_decref(record);
		if (wanted && !strcmp(op, "status"))
			break;
	}
	return true;
}
