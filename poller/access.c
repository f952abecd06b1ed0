// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "access.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "text.h"

#define DIAGS_SETTINGS "/etc/infiniband-diags/ibdiag.conf"
#define FILE_LIMIT (64 << 20)

const char *fault_text(const char *format, ...)
{
	static char text[512];
	va_list args;

	va_start(args, format);
	vsnprintf(text, sizeof(text), format, args);
	va_end(args);
	return text;
}

bool read_file(const char *path, struct buf *text)
{
	int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	int error = fd >= 0 && buf_read(text, fd, FILE_LIMIT) ? 0 : errno;

	if (fd >= 0)
		close(fd);
	if (!error && strlen(buf_text(text)) != text->len)
		error = EILSEQ;
	errno = error;
	return !error;
}

void diags_setting(const char *key, char value[DIAGS_VALUE_SIZE])
{
	const char *path = getenv("IBWATCH_DIAGS_SETTINGS");
	struct buf text = { 0 };
	struct lines lines = { 0 };
	char *line;

	*value = '\0';
	if (read_file(path ? path : DIAGS_SETTINGS, &text))
		lines.rest = buf_text(&text);
	while (lines.rest && (line = lines_next(&lines))) {
		line[strcspn(line, "#")] = '\0';
		if (!strcasecmp(text_trim(strsep(&line, "=")), key) && line)
			snprintf(value, DIAGS_VALUE_SIZE, "%s",
				 text_trim(line));
	}
	buf_free(&text);
}

static bool parse_key(const char *text, uint64_t *key)
{
	char *end;

	errno = 0;
	*key = strtoull(text, &end, 0);
	return *text >= '0' && *text <= '9' && !*end && !errno;
}

/* The key alone, or OpenSM's guid2mkey if all its ports have the same. */
static const char *read_key_file(uint64_t *m_key, const char *path)
{
	const char *fault = NULL;
	struct buf text = { 0 };
	struct lines lines = { 0 };
	size_t found = 0;
	char *line;

	if (read_file(path, &text))
		lines.rest = buf_text(&text);
	else
		fault = fault_text("%s: %s", path,
				   errno == EILSEQ ? "not plain text" :
						     strerror(errno));
	while (!fault && (line = lines_next(&lines))) {
		uint64_t key;
		char *word;

		line[strcspn(line, "#")] = '\0';
		line = text_trim(line);
		for (word = line + strlen(line);
		     word > line && !strchr(" \t=", word[-1]);)
			word--;
		if (!*line)
			continue;
		if (!parse_key(word, &key))
			fault = fault_text(
				"%s:%u: expected a key such as 0x1234", path,
				lines.number);
		else if (found++ && key != *m_key)
			fault = fault_text(
				"%s:%u: a second key; the poller takes one for all ports",
				path, lines.number);
		else
			*m_key = key;
	}
	buf_free(&text);
	return fault || found ? fault :
				fault_text("%s: there is no key in it", path);
}

const char *access_key(uint64_t *m_key, const struct poller_settings *settings)
{
	char value[DIAGS_VALUE_SIZE];

	if (settings->m_key && *settings->m_key == '/')
		return read_key_file(m_key, settings->m_key);
	diags_setting("m_key", value);
	if (parse_key(settings->m_key ? settings->m_key :
		      *value	      ? value :
					"0",
		      m_key))
		return NULL;
	return "the m_key in the settings of infiniband-diags is not a number";
}
