// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "reload.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#define DEFAULT_CONFIG SYSCONFDIR "/opensm/ibwatch.conf"
#define COMPLAINT_LIMIT 100

struct reader {
	struct config *config;
	struct logger *log;
};

static void complain(void *context, unsigned int line, const char *cause)
{
	const struct reader *r = context;

	if (++r->config->faults <= COMPLAINT_LIMIT)
		logger_complain(r->log, "%s:%u: %s; line skipped",
				r->config->path, line, cause);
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

bool config_refresh(struct config *config, struct settings *settings,
		    struct logger *log)
{
	struct reader reader = { config, log };
	struct stat now = { 0 };
	struct buf text = { 0 };
	int error;

	config->checked = now_ns();
	stat(config->path, &now);
	if (!config->error && same_file(&now, &config->stat))
		return false;
	/* An editor that is saving leaves no file, or an empty one, for a moment. */
	if (config->loaded && !now.st_size && !config->error &&
	    !config->was_empty) {
		config->was_empty = true;
		return false;
	}
	config->was_empty = false;
	error = read_text(config->path, &text);
	if (error == ENOENT && !config->named)
		error = 0;
	if (error && error != config->error)
		logger_complain(log, "%s: %s; the settings stay as they are",
				config->path, strerror(error));
	config->error = error;
	if (error) {
		buf_free(&text);
		return false;
	}
	config->stat = now;
	config->loaded = text.data;
	config->faults = 0;
	buf_free(&settings->text);
	settings->text = text;
	settings_parse(settings, complain, &reader);
	if (config->faults > COMPLAINT_LIMIT)
		logger_complain(log, "%s: %u more lines skipped", config->path,
				config->faults - COMPLAINT_LIMIT);
	return true;
}

void config_init(struct config *config, const char *path,
		 struct settings *settings, struct logger *log)
{
	snprintf(config->path, sizeof(config->path), "%s",
		 path ? path : DEFAULT_CONFIG);
	config->named = path;
	config->stat.st_size = -1;
	settings_parse(settings, NULL, NULL);
	config_refresh(config, settings, log);
}

bool config_is_due(const struct config *config)
{
	return now_ns() - config->checked >= SECOND;
}
