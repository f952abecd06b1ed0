// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "client.h"

#include <sys/stat.h>

#include "tools/import/ibdiagnet.h"

/* The lines lie in the text, in order, so each moves only toward its start. */
static bool take_dump(struct text_file *f, struct buf *text)
{
	if (!dump_check(f))
		return false;
	text->len = 0;
	for (unsigned int i = 0; i < f->count; i++) {
		size_t size = strlen(f->lines[i]) + 1;

		memmove(text->data + text->len, f->lines[i], size);
		text->len += size;
	}
	return true;
}

static int64_t last_change(const char *path)
{
	struct stat file;

	if (stat(path, &file) || !S_ISREG(file.st_mode) || file.st_mtime <= 0)
		return unix_ms();
	return file.st_mtime * 1000;
}

static bool take_capture(struct text_file *f, struct buf *text)
{
	bool has_counters = capture_format_of(f->lines[f->at]) == IBDIAGNET;
	struct capture c = { .fabric.without_counters = !has_counters,
			     .time = last_change(f->path) };
	bool ok = capture_read(&c, f) &&
		  (!has_counters || add_error_rates(&c, f->path, f->fault));

	if (ok) {
		buf_clear(text);
		capture_write(text, &c);
		must(text->failed ? NULL : text->data);
		for (size_t i = 0; i < text->len; i++)
			if (text->data[i] == '\n')
				text->data[i] = '\0';
	}
	capture_free(&c);
	return ok;
}

static bool take_any_format(struct text_file *f, struct buf *text)
{
	for (; f->at < f->count; f->at++) {
		enum capture_format format = capture_format_of(f->lines[f->at]);

		if (format)
			return format == DUMP ? take_dump(f, text) :
						take_capture(f, text);
	}
	return fail(f->fault,
		    "%s is not a dump of ibwatch, a " DB_CSV
		    " of ibdiagnet, or the "
		    "output of ibnetdiscover without -p",
		    f->path);
}

bool dump_read(const char *path, struct buf *text, struct fault *fault)
{
	char *file = capture_path(path, fault);
	bool ok = file && read_site_file(file, DUMP_SIZE_LIMIT, text, fault);

	if (ok) {
		struct text_file f = text_file_of(file, buf_text(text), fault);

		ok = take_any_format(&f, text);
		free(f.lines);
	}
	free(file);
	return ok;
}
