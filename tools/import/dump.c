// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "dump.h"

#include <inttypes.h>

#include "node_record.h"
#include "readers.h"

bool is_dump_line(const char *line)
{
	return line[strspn(line, BLANKS)] == '{' && strstr(line, "\"type\"");
}

static bool check(const char *path, const json_t *first, const json_t *last,
		  size_t records, struct fault *fault)
{
	if (!is_type(first, "dump"))
		return fail(fault, "%s is not a dump of ibwatch", path);
	if (get_count(first, "version") > DUMP_VERSION)
		return fail(fault,
			    "%s has format %" PRIu64 ", from a newer ibwatch",
			    path, get_count(first, "version"));
	if (!is_type(last, "end"))
		return fail(fault, "%s is cut short: it has no end record",
			    path);
	if (get_count(last, "records") != records)
		return fail(fault,
			    "%s is not whole: it has %zu records of %" PRIu64,
			    path, records, get_count(last, "records"));
	return true;
}

static bool is_end(const char *line)
{
	json_t *record = strlen(line) < 100 ? json_loads(line, 0, NULL) : NULL;
	bool found = is_type(record, "end");

	json_decref(record);
	return found;
}

bool dump_check(struct text_file *f)
{
	unsigned int kept = 0;
	json_t *first, *last;
	bool ok;

	for (; f->at < f->count; f->at++) {
		char *line = text_trim(f->lines[f->at]);

		/* A prompt may stand below the end. */
		if (*line == '{' || (*line && !is_end(f->lines[kept - 1])))
			f->lines[kept++] = line;
	}
	f->count = kept;
	first = json_loads(f->lines[0], 0, NULL);
	last = json_loads(f->lines[kept - 1], 0, NULL);
	ok = check(f->path, first, last, (size_t)kept - 2, f->fault);
	json_decref(first);
	json_decref(last);
	return ok;
}

static bool is_node_record(struct json_reader *r, const char *line)
{
	const char *type;

	json_reader_start(r, line);
	type = seek_member(r, "type") ? take_string(r) : NULL;
	return type && !strcmp(type, "node");
}

bool read_dump(struct capture *c, struct text_file *f)
{
	struct node_reader reader = { &c->fabric };
	bool ok = dump_check(f);

	for (f->at = 0; ok && f->at < f->count; f->at++)
		if (is_node_record(&reader.json, f->lines[f->at]) &&
		    !node_record_read(&reader, f->lines[f->at]))
			ok = fail(f->fault, "%s: record %u is damaged", f->path,
				  f->at + 1);
	if (ok)
		node_reader_connect(&reader);
	node_reader_free(&reader);
	return ok;
}
