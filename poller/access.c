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

const char *file_fault(const char *path)
{
	return fault_text("%s: %s", path,
			  errno == EILSEQ ? "not plain text" : strerror(errno));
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
