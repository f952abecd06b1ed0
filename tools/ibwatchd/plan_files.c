// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "plan_files.h"

#include <sys/stat.h>

#include "text.h"
#include "tools/util/files.h"

/* Returns whether they are as they were at the last look. */
static bool are_at_rest(struct plan_files *f)
{
	struct buf now = { 0 };
	bool same;

	for (size_t i = 0; i < f->count; i++) {
		struct stat s = { 0 };

		stat(f->paths[i], &s);
		buf_printf(&now, "%ju %jd %jd.%ld ", (uintmax_t)s.st_ino,
			   (intmax_t)s.st_size, (intmax_t)s.st_ctim.tv_sec,
			   s.st_ctim.tv_nsec);
	}
	same = !strcmp(buf_text(&now), buf_text(&f->seen));
	buf_free(&f->seen);
	f->seen = now;
	return same;
}

static bool read_all(struct plan_files *f, struct plans *plans,
		     struct fault *fault)
{
	json_t *texts = json_object();
	bool ok = true;

	buf_clear(&f->read);
	buf_str(&f->read, buf_text(&f->seen));
	for (size_t i = 0; ok && i < f->count; i++) {
		struct buf text = { 0 };

		ok = read_text_file(f->paths[i], PLAN_SIZE_LIMIT, &text, fault);
		json_object_set_new_nocheck(
			texts, f->paths[i],
			json_string_nocheck(buf_text(&text)));
		buf_free(&text);
	}
	if (!ok)
		json_decref(texts);
	return ok && plans_set(plans, texts, fault);
}

static void keep_last_good(struct plans *plans, struct fault *fault)
{
	json_decref(plans->troubles);
	plans->troubles = json_array();
	add_text(
		plans->troubles,
		"the last good plan stays in force, since an edit is broken: %s",
		text_clean(fault->text));
	note("%s", json_string_value(json_array_get(plans->troubles, 0)));
}

void plan_files_start(struct plan_files *f, struct plans *plans)
{
	bool stored = json_object_size(plans->texts) == f->count;
	struct fault fault;

	for (size_t i = 0; i < f->count; i++)
		stored = stored && json_object_get(plans->texts, f->paths[i]);
	are_at_rest(f);
	if (read_all(f, plans, &fault))
		return;
	if (!stored)
		die("%s", fault.text);
	keep_last_good(plans, &fault);
}

bool plan_files_look(struct plan_files *f, struct plans *plans)
{
	struct fault fault;

	/* A file that is being written may be a good plan of too few cables. */
	if (!are_at_rest(f) || !strcmp(buf_text(&f->seen), buf_text(&f->read)))
		return false;
	if (read_all(f, plans, &fault))
		note("the edited plan is in force");
	else
		keep_last_good(plans, &fault);
	return true;
}

void plan_files_free(struct plan_files *f)
{
	buf_free(&f->seen);
	buf_free(&f->read);
}
