// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "scan.h"

#include <stdlib.h>
#include <string.h>

#define DIGITS "0123456789"
#define ESCAPES "\"\\/bfnrt"

/* Each past_ function returns where its part ends, or NULL if it is wrong. */

static const char *past_blanks(const char *p)
{
	return p ? p + strspn(p, " \t\r\n") : NULL;
}

static const char *past_digits(const char *p)
{
	return strspn(p, DIGITS) ? p + strspn(p, DIGITS) : NULL;
}

static const char *past_number(const char *p)
{
	p += *p == '-';
	p = *p == '0' ? p + 1 : past_digits(p);
	if (p && *p == '.')
		p = past_digits(p + 1);
	if (p && (*p == 'e' || *p == 'E'))
		p = past_digits(p + 1 + (p[1] == '+' || p[1] == '-'));
	return p;
}

static const char *past_string(const char *p)
{
	if (*p++ != '"')
		return NULL;
	for (; *p != '"'; p++) {
		if ((unsigned char)*p < ' ')
			return NULL;
		if (*p != '\\')
			continue;
		p++;
		if (*p == 'u' ? strspn(p + 1, DIGITS "abcdefABCDEF") < 4 :
				!*p || !strchr(ESCAPES, *p))
			return NULL;
	}
	return p + 1;
}

static const char *past_key(const char *p)
{
	p = past_blanks(past_string(p));
	return p && *p == ':' ? past_blanks(p + 1) : NULL;
}

/* NOLINTNEXTLINE(misc-no-recursion): as deep as SCAN_DEPTH_LIMIT */
static const char *past_value(const char *p, int depth)
{
	static const char *const words[] = { "true", "false", "null" };
	char closer = *p == '{' ? '}' : ']';

	for (size_t i = 0; i < ARRAY_SIZE(words); i++)
		if (!strncmp(p, words[i], strlen(words[i])))
			return p + strlen(words[i]);
	if (*p != '{' && *p != '[')
		return *p == '"' ? past_string(p) : past_number(p);
	if (depth == SCAN_DEPTH_LIMIT)
		return NULL;
	if (*past_blanks(p + 1) == closer)
		return past_blanks(p + 1) + 1;
	do {
		p = past_blanks(p + 1);
		p = closer == '}' ? past_key(p) : p;
		p = p ? past_blanks(past_value(p, depth + 1)) : NULL;
	} while (p && *p == ',');
	return p && *p == closer ? p + 1 : NULL;
}

const char *scan_object(const char *text)
{
	const char *start = past_blanks(text);
	const char *end = past_blanks(past_value(start, 0));

	return *start == '{' && end && !*end ? start : NULL;
}

size_t scan_length(const char *value)
{
	return (size_t)(past_value(value, 0) - value);
}

const char *scan_first(const char *array)
{
	const char *p = array ? past_blanks(array + 1) : "]";

	return *p == ']' || *p == '}' ? NULL : p;
}

const char *scan_next(const char *element)
{
	const char *p = past_blanks(element + scan_length(element));

	return *p == ',' ? past_blanks(p + 1) : NULL;
}

const char *scan_member(const char *object, const char *key)
{
	size_t len = strlen(key);

	for (const char *p = scan_first(object); p; p = scan_next(past_key(p)))
		if (!strncmp(p + 1, key, len) && p[1 + len] == '"')
			return *past_key(p) == 'n' ? NULL : past_key(p);
	return NULL;
}

static unsigned long code_unit(const char *u)
{
	char digits[5] = { u[1], u[2], u[3], u[4] };

	return strtoul(digits, NULL, 16);
}

/* Writes \uXXXX, or a pair of them, as UTF-8. *p ends on the last digit. */
static char *decode_unicode(const char **p, char *out)
{
	static const unsigned char lead[] = { 0, 0xc0, 0xe0, 0xf0 };
	unsigned long code = code_unit(*p);
	int more;

	*p += 4;
	if (code >> 10 == 0x36 && !strncmp(*p + 1, "\\u", 2)) {
		code = 0x10000 +
		       ((code & 1023) << 10 | (code_unit(*p + 2) & 1023));
		*p += 6;
	}
	more = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
	*out++ = (char)(lead[more] | code >> (6 * more));
	while (more--)
		*out++ = (char)(0x80 | (code >> (6 * more) & 63));
	return out;
}

const char *scan_string(const char *value, char **pool)
{
	char *start = *pool, *out = start;

	if (!value || *value != '"')
		return NULL;
	for (const char *p = value + 1; *p != '"'; p++) {
		if (*p != '\\')
			*out++ = *p;
		else if (*++p == 'u')
			out = decode_unicode(&p, out);
		else
			*out++ = "\"\\/\b\f\n\r\t"[strcspn(ESCAPES,
							   (char[]){ *p, 0 })];
	}
	*out++ = '\0';
	*pool = out;
	return start;
}

bool scan_whole_number(const char *value, uint64_t *number)
{
	*number = strtoull(value, NULL, 10);
	return strspn(value, DIGITS) == scan_length(value);
}
