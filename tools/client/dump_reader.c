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

/* The files of other tools that have been read. */
struct runs {
	struct run {
		const char *path;
		struct capture capture;
	} * list;
	size_t count;
	size_t n_ports; /* of all together */
};

static bool take_run(struct text_file *f, const char *path, struct runs *runs)
{
	bool has_counters = capture_format_of(f->lines[f->at]) == IBDIAGNET;
	struct run *run = PUSH(runs);
	struct capture *c = &run->capture;

	run->path = path;
	c->fabric.without_counters = !has_counters;
	c->time = last_change(f->path);
	c->n_ports = runs->n_ports;
	if (!capture_read(c, f))
		return false;
	runs->n_ports = c->n_ports;
	return !has_counters || add_error_rates(c, f->path, f->fault);
}

/* Goes to the first line that gives the format away. */
static enum capture_format find_format(struct text_file *f)
{
	for (; f->at < f->count; f->at++) {
		enum capture_format format = capture_format_of(f->lines[f->at]);

		if (format)
			return format;
	}
	fail(f->fault,
	     "%s is not a dump of ibwatch, a " DB_CSV " of ibdiagnet, or the "
	     "output of ibnetdiscover without -p",
	     f->path);
	return NO_CAPTURE;
}

/* Leaves a dump in the text, and adds any other file to the runs. */
static bool read_file(const char *path, bool is_alone, struct runs *runs,
		      struct buf *text, struct fault *fault)
{
	char *file = capture_path(path, fault);
	bool ok;

	buf_clear(text);
	ok = file && read_site_file(file, DUMP_SIZE_LIMIT, text, fault);
	if (ok) {
		struct text_file f = text_file_of(file, buf_text(text), fault);
		enum capture_format format = find_format(&f);

		if (format != DUMP)
			ok = format && take_run(&f, path, runs);
		else if (is_alone)
			ok = take_dump(&f, text);
		else
			ok = fail(
				fault,
				"%s is a dump, which has its own history; give it alone",
				file);
		free(f.lines);
	}
	free(file);
	return ok;
}

static int by_date(const void *a, const void *b)
{
	return COMPARE(((const struct run *)a)->capture.time,
		       ((const struct run *)b)->capture.time);
}

/* The last run takes in all the others, and becomes the dump. */
static bool join_runs(struct runs *runs, struct buf *text, struct fault *fault)
{
	struct run *before = NULL;

	SORT(runs->list, runs->count, by_date);
	for_each_in(run, runs) {
		struct capture *c = &run->capture;
		const char *why;

		/* The time between runs counts from the end of one's pause. */
		if (runs->count > 1)
			c->time += c->interval_ms;
		why = before ? capture_mismatch(c, &before->capture) : NULL;
		if (why)
			return fail(fault, "%s and %s are not one history: %s",
				    before->path, run->path, why);
		capture_follow(c, before ? &before->capture : NULL);
		if (before)
			capture_free(&before->capture);
		before = run;
	}
	buf_clear(text);
	capture_write(text, &runs->list[runs->count - 1].capture);
	must(text->failed ? NULL : text->data);
	for (size_t i = 0; i < text->len; i++)
		if (text->data[i] == '\n')
			text->data[i] = '\0';
	return true;
}

bool dump_read(const char *const *paths, size_t n, struct buf *text,
	       struct fault *fault)
{
	struct runs runs = { 0 };
	bool ok = n <= FILE_COUNT_LIMIT ||
		  fail(fault, "there may be %d runs", FILE_COUNT_LIMIT);

	for (size_t i = 0; ok && i < n; i++)
		ok = read_file(paths[i], n == 1, &runs, text, fault);
	if (ok && runs.count)
		ok = join_runs(&runs, text, fault);
	for_each_in(run, &runs)
		capture_free(&run->capture);
	free(runs.list);
	return ok;
}
