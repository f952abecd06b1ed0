// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "plan_files.h"

#include <sys/stat.h>

#include "tools/import/capture.h"

/* Returns whether they are as they were at the last look. */
static bool are_at_rest(struct plan_files *f)
{
	struct buf now = { 0 };
	bool same;

	for (size_t i = 0; i < f->count; i++) {
		struct fault unused;
		char *file = capture_path(f->paths[i], &unused);
		struct stat s = { 0 };

		if (file)
			stat(file, &s);
		free(file);
		buf_printf(&now, "%ju %jd %jd.%ld ", (uintmax_t)s.st_ino,
			   (intmax_t)s.st_size, (intmax_t)s.st_ctim.tv_sec,
			   s.st_ctim.tv_nsec);
	}
	same = !strcmp(buf_text(&now), buf_text(&f->seen));
	buf_free(&f->seen);
	f->seen = now;
	return same;
}

static bool read_all(struct plan_files *f, struct plans **plans,
		     struct fault *fault)
{
	struct texts paths = { 0 }, texts = { 0 };
	struct plans *new = NULL;
	bool ok = true;

	buf_clear(&f->read);
	buf_str(&f->read, buf_text(&f->seen));
	for (size_t i = 0; ok && i < f->count; i++) {
		struct buf text = { 0 };

		ok = plan_text(f->paths[i], &text, fault);
		texts_add(&paths, "%s", f->paths[i]);
		*PUSH(&texts) = copy_text(buf_text(&text));
		buf_free(&text);
	}
	if (!ok) {
		texts_free(&paths);
		texts_free(&texts);
	} else if ((new = plans_create(paths, texts, fault))) {
		plans_release(*plans);
		*plans = new;
		f->trouble.text[0] = '\0';
	}
	return new;
}

static void keep_last_good(struct plan_files *f, const struct fault *fault)
{
	fail(&f->trouble,
	     "the last good plan stays in force, since an edit is broken: %s",
	     fault->text);
	note("%s", f->trouble.text);
}

void plan_files_start(struct plan_files *f, struct plans **plans)
{
	bool stored = *plans && (*plans)->paths.count == f->count;
	struct fault fault;

	for (size_t i = 0; i < f->count; i++)
		stored = stored &&
			 !strcmp((*plans)->paths.list[i], f->paths[i]);
	are_at_rest(f);
	if (read_all(f, plans, &fault))
		return;
	if (!stored)
		die("%s", fault.text);
	keep_last_good(f, &fault);
}

bool plan_files_look(struct plan_files *f, struct plans **plans)
{
	struct fault fault;

	/* A file that is being written may be a good plan of too few cables. */
	if (!are_at_rest(f) || !strcmp(buf_text(&f->seen), buf_text(&f->read)))
		return false;
	if (read_all(f, plans, &fault))
		note("the edited plan is in force");
	else
		keep_last_good(f, &fault);
	return true;
}

void plan_files_free(struct plan_files *f)
{
	buf_free(&f->seen);
	buf_free(&f->read);
}
