// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "text_file.h"

#include <ctype.h>

#include "tools/util/files.h"

static bool is_packed(const struct buf *text)
{
	static const struct {
		size_t at;
		const char *magic;
	} kinds[] = {
		{ 0, "\x1f\x8b" }, /* gzip */
		{ 0, "PK\3\4" }, /* zip */
		{ 0, "\3757zXZ" }, /* xz */
		{ 4, "1AY&SY" }, /* bzip2 */
		{ 0, "\x28\xb5\x2f\xfd" }, /* zstd */
		{ 257, "ustar" }, /* tar */
	};

	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++) {
		size_t len = strlen(kinds[i].magic);

		if (text->len >= kinds[i].at + len &&
		    !memcmp(text->data + kinds[i].at, kinds[i].magic, len))
			return true;
	}
	return false;
}

static bool has_too_many_lines(const char *text)
{
	size_t lines = 0;

	for (; *text && lines <= LINE_COUNT_LIMIT; text++)
		lines += *text == '\n' || (*text == '\r' && text[1] != '\n');
	return lines > LINE_COUNT_LIMIT;
}

bool read_site_file(const char *path, size_t limit, struct buf *text,
		    struct fault *fault)
{
	if (!read_text_file(path, limit, text, fault))
		return is_packed(text) &&
		       fail(fault,
			    "%s is an archive or is compressed; unpack it first",
			    path);
	return !has_too_many_lines(buf_text(text)) ||
	       fail(fault, "%s: more than the limit of %d lines", path,
		    LINE_COUNT_LIMIT);
}

struct text_file text_file_of(const char *path, char *text, struct fault *fault)
{
	struct text_file f = { path, fault };
	struct lines lines = { 0 };
	char *line;

	lines.rest = text;
	while ((line = lines_next(&lines)))
		*APPEND(f.lines, f.count) = line;
	return f;
}

bool fail_at(struct fault *fault, struct origin origin, const char *format, ...)
{
	char cause[sizeof(fault->text)];
	va_list args;

	va_start(args, format);
	vsnprintf(cause, sizeof(cause), format, args);
	va_end(args);
	if (!origin.line)
		return fail(fault, "%s: %s", origin.path, cause);
	return fail(fault, "%s:%u: %s", origin.path, origin.line, cause);
}

char *copy_name(const char *text, size_t len)
{
	return text_clean(
		must(strndup(text, len < NAME_LIMIT ? len : NAME_LIMIT)));
}

enum rate_found find_rate(const char *words, struct rate *rate)
{
	for (const char *p = words; *p; p++) {
		size_t digits, len = 0;
		const char *speed;
		char text[32];

		if (p > words && isalnum((unsigned char)p[-1]))
			continue;
		digits = strspn(p, "0123456789");
		if (!digits || digits > 8 ||
		    tolower((unsigned char)p[digits]) != 'x')
			continue;
		speed = p + digits + 1 + strspn(p + digits + 1, BLANKS);
		if (*speed == '?')
			return RATE;
		if (*p == '0')
			continue;
		while (len < 8 && isalnum((unsigned char)speed[len]))
			len++;
		snprintf(text, sizeof(text), "%.*sx%.*s", (int)digits, p,
			 (int)len, speed);
		return rate_parse(text, rate) ? RATE : BAD_RATE;
	}
	return NO_RATE;
}
