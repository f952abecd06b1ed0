// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "protocol.h"
#include "text.h"

#define COMPLAINT_LIMIT 100

static void tell_wrong_line(void *context, unsigned int line, const char *cause)
{
	struct settings_file *file = context;

	if (++file->faults <= COMPLAINT_LIMIT)
		complainf(file->complain, file->context,
			  "%s:%u: %s; line skipped", file->path, line, cause);
}

static int read_text(const char *path, struct buf *text)
{
	int fd = open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
	int error;

	if (fd < 0)
		return errno;
	error = buf_read(text, fd, SETTINGS_SIZE_LIMIT) ? 0 : errno;
	close(fd);
	return error;
}

static bool same_file(const struct stat *a, const struct stat *b)
{
	return a->st_ino == b->st_ino && a->st_size == b->st_size &&
	       a->st_ctim.tv_sec == b->st_ctim.tv_sec &&
	       a->st_ctim.tv_nsec == b->st_ctim.tv_nsec;
}

bool settings_file_refresh(struct settings_file *file,
			   struct settings *settings)
{
	struct stat now = { 0 };
	struct buf text = { 0 };
	int error;

	stat(file->path, &now);
	if (!file->error && same_file(&now, &file->stat))
		return false;
	/* An editor that is saving leaves no file, or an empty one, for a moment. */
	if (file->loaded && !now.st_size && !file->error && !file->was_empty) {
		file->was_empty = true;
		return false;
	}
	file->was_empty = false;
	error = read_text(file->path, &text);
	if (error == ENOENT && !file->named)
		error = 0;
	if (error && error != file->error)
		complainf(file->complain, file->context,
			  "%s: %s; the settings stay as they are", file->path,
			  strerror(error));
	file->error = error;
	if (error) {
		buf_free(&text);
		return false;
	}
	file->stat = now;
	file->loaded = text.data;
	file->faults = 0;
	buf_free(&settings->text);
	settings->text = text;
	settings_parse(settings, tell_wrong_line, file);
	if (file->faults > COMPLAINT_LIMIT)
		complainf(file->complain, file->context,
			  "%s: %u more lines skipped", file->path,
			  file->faults - COMPLAINT_LIMIT);
	return true;
}

void settings_file_init(struct settings_file *file, const char *path,
			complain_fn *complain, void *context)
{
	*file = (struct settings_file){ .complain = complain,
					.context = context,
					.named = path,
					.stat.st_size = -1 };
	snprintf(file->path, sizeof(file->path), "%s",
		 path ? path : DEFAULT_SETTINGS);
}
