// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "dump_reader.h"

#include <inttypes.h>

#include "text.h"
#include "tools/util/json_tree.h"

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

bool dump_read(const char *path, struct buf *text, struct fault *fault)
{
	struct lines lines = { 0 };
	const char *last_line = "";
	json_t *first, *last;
	size_t count = 0;
	char *line;
	bool ok;

	if (!read_text_file(path, DUMP_SIZE_LIMIT, text, fault))
		return false;
	lines.rest = buf_text(text);
	text->len = 0;
	while ((line = lines_next(&lines))) {
		size_t size;

		line = text_trim(line);
		size = strlen(line) + 1;
		/* A banner or a prompt may stand above the header, or below the end. */
		if (!*line || (*line != '{' && (!count || is_end(last_line))))
			continue;
		last_line = memmove(text->data + text->len, line, size);
		text->len += size;
		count++;
	}
	first = json_loads(count ? text->data : "", 0, NULL);
	last = json_loads(last_line, 0, NULL);
	ok = check(path, first, last, count - 2, fault);
	json_decref(first);
	json_decref(last);
	return ok;
}
