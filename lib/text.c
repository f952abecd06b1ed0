// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "text.h"

#include <fnmatch.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include <jansson.h>

#define BLANKS " \t\r\n\v\f"

static bool is_utf8(const char *text)
{
	json_t *string = json_string(text);
	bool valid = string;

	json_decref(string);
	return valid;
}

/* Whether a terminal obeys this character, or shows nothing for it. */
static bool is_control(uint32_t code)
{
	static const struct {
		uint32_t first, last;
	} ranges[] = {
		{ 0x80, 0x9f }, /* the C1 controls */
		{ 0xad, 0xad }, /* soft hyphen */
		{ 0x34f, 0x34f }, /* grapheme joiner */
		{ 0x61c, 0x61c }, /* Arabic letter mark */
		{ 0x180e, 0x180e }, /* Mongolian vowel separator */
		{ 0x200b, 0x200f }, /* zero width, and marks of direction */
		{ 0x2028, 0x202e }, /* line ends, embeddings and overrides */
		{ 0x2060, 0x206f }, /* invisible operators, and isolates */
		{ 0xfeff, 0xfeff }, /* byte-order mark */
		{ 0xfff9, 0xfffb }, /* annotations */
		{ 0x13430, 0x1343f }, /* layout of hieroglyphs */
		{ 0x1bca0, 0x1bca3 }, /* layout of shorthand */
		{ 0x1d173, 0x1d17a }, /* layout of music */
		{ 0xe0000, 0xe007f }, /* tags */
	};

	for (size_t i = 0; i < ARRAY_SIZE(ranges); i++)
		if (code >= ranges[i].first && code <= ranges[i].last)
			return true;
	return false;
}

/* The text must be UTF-8. Each byte of a control becomes a blank. */
static void blank_wide_controls(unsigned char *text)
{
	for (unsigned char *p = text; *p; p++) {
		size_t len = *p >= 0xf0 ? 4 : *p >= 0xe0 ? 3 : 2;
		uint32_t code = *p & (0x7fU >> len);

		if (*p < 0xc0) /* no character of several bytes starts here */
			continue;
		for (size_t i = 1; i < len; i++)
			code = code << 6 | (p[i] & 0x3fU);
		if (is_control(code))
			memset(p, ' ', len);
	}
}

char *text_clean(char *text)
{
	bool ascii = true;

	for (unsigned char *p = (unsigned char *)text; *p; p++) {
		if (*p < ' ' || *p == 0x7f)
			*p = ' ';
		ascii &= *p < 0x80;
	}
	if (ascii)
		return text;
	if (is_utf8(text))
		blank_wide_controls((unsigned char *)text);
	else
		for (char *p = text; *p; p++)
			if (*p & 0x80)
				*p = '?';
	return text;
}

char *text_trim(char *text)
{
	size_t len;

	text += strspn(text, BLANKS);
	len = strlen(text);
	while (len && strchr(BLANKS, text[len - 1]))
		text[--len] = '\0';
	return text;
}

bool ends_with(const char *text, const char *end)
{
	return strlen(text) >= strlen(end) &&
	       !strcasecmp(text + strlen(text) - strlen(end), end);
}

void name_host(const char *name, char host[NAME_LIMIT + 1])
{
	size_t len;

	name += strspn(name, " ");
	len = strcspn(name, " ");
	if (len > NAME_LIMIT)
		len = NAME_LIMIT;
	memcpy(host, name, len);
	host[len] = '\0';
}

size_t without_domain(const char *host)
{
	size_t len = strcspn(host, ".");

	return len == strspn(host, "0123456789") ? strlen(host) : len;
}

bool same_host_name(const char *a, const char *b)
{
	char x[NAME_LIMIT + 1], y[NAME_LIMIT + 1];

	name_host(a, x);
	name_host(b, y);
	if (!x[without_domain(x)] || !y[without_domain(y)])
		x[without_domain(x)] = y[without_domain(y)] = '\0';
	return !strcasecmp(x, y);
}

bool parse_managed_name(const char *name, struct managed_name *parts)
{
	const char *own = strchr(name, ';'), *model, *chip;

	if (!own || strncmp(name, "MF", 2) != 0)
		return false;
	own++;
	parts->own = (struct span){ own, strcspn(own, ":") };
	model = own + parts->own.len + (own[parts->own.len] == ':');
	parts->model = (struct span){ model, strcspn(model, "/") };
	chip = model + parts->model.len;
	parts->chip = (struct span){ chip, strlen(chip) };
	while (parts->chip.len && chip[parts->chip.len - 1] == ' ')
		parts->chip.len--;
	return true;
}

bool names_aggregation_node(const char *description)
{
	return strstr(description, "Aggregation Node");
}

bool name_is_factory_set(const char *name)
{
	/* The host did not know its name yet, or still has its installer's. */
	static const char *const first_words[] = {
		"",	     UNKNOWN_NAME, "(none)",
		"localhost", "ubuntu",	   "ubuntu-server",
		"debian",    "fedora",	   "linux",
	};
	char host[NAME_LIMIT + 1];

	name_host(name, host);
	return strstr(name, "Mellanox Technologies") ||
	       strstr(name, "QLogic Infiniband HCA") ||
	       (!strncmp(host, "MT", 2) && strstr(name, " ConnectX")) ||
	       FIND_WORD(first_words, host) >= 0 ||
	       !strncasecmp(host, "localhost.", 10) ||
	       !strncmp(host, "HCA-", 4) || !strncmp(host, "mlx5_", 5);
}

bool name_matches(const char *glob, const char *name)
{
	char host[NAME_LIMIT + 1];

	if (!strcmp(glob, name) || !fnmatch(glob, name, 0))
		return true;
	name_host(name, host);
	return !fnmatch(glob, host, 0);
}

static int hex_digit(char c)
{
	if (c >= '0' && c <= '9')
		return c - '0';
	c |= 'a' - 'A';
	return c >= 'a' && c <= 'f' ? c - 'a' + 10 : -1;
}

bool guid_parse(const char *text, uint64_t *guid)
{
	uint64_t value = 0;
	size_t len = 2;

	if (!text || text[0] != '0' || (text[1] != 'x' && text[1] != 'X'))
		return false;
	for (; len < 18 && hex_digit(text[len]) >= 0; len++)
		value = value << 4 | (uint64_t)hex_digit(text[len]);
	if (len == 2 || text[len])
		return false;
	*guid = value;
	return true;
}

void complainf(complain_fn *complain, void *context, const char *format, ...)
{
	char line[4096];
	va_list args;

	va_start(args, format);
	vsnprintf(line, sizeof(line), format, args);
	va_end(args);
	complain(context, line);
}

/* What is pasted from a web page or a document has blanks of other kinds. */
static void mend_blanks(char *line)
{
	static const char *const kinds[][2] = {
		{ "\u00a0", " " }, /* no-break */
		{ "\u2007", " " }, /* as wide as a digit */
		{ "\u202f", " " }, /* narrow */
		{ "\u200b", "" }, /* of no width */
	};
	char *from = strpbrk(line, "\xc2\xe2"), *to = from;

	while (from && *from) {
		size_t i = 0;

		while (i < ARRAY_SIZE(kinds) &&
		       strncmp(from, kinds[i][0], strlen(kinds[i][0])) != 0)
			i++;
		if (i < ARRAY_SIZE(kinds)) {
			from += strlen(kinds[i][0]);
			to = mempcpy(to, kinds[i][1], strlen(kinds[i][1]));
		} else {
			*to++ = *from++;
		}
	}
	if (to)
		*to = '\0';
}

char *lines_next(struct lines *lines)
{
	char *line = lines->rest, *end;

	if (!*line)
		return NULL;
	if (!strncmp(line, "\xef\xbb\xbf", 3))
		line += 3;
	end = line + strcspn(line, "\r\n");
	lines->rest = end + strspn(end, "\r");
	if (*lines->rest == '\n')
		lines->rest++;
	else if (*end)
		lines->rest = end + 1;
	*end = '\0';
	mend_blanks(line);
	lines->number++;
	return line;
}
