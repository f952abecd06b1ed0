// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "json_reader.h"

#include <ctype.h>
#include <stdlib.h>

static const char escapes[] = "\"\\/bfnrt", escaped[] = "\"\\/\b\f\n\r\t";

/* From here on the text looks empty, so every loop over it ends. */
static bool give_up(struct json_reader *r)
{
	r->at = "";
	r->failed = true;
	return false;
}

void json_reader_start(struct json_reader *r, const char *text)
{
	*r = (struct json_reader){ text, text, r->strings };
	buf_clear(&r->strings);
	/* Room for each string once, and for passing any again: it never moves. */
	if (!buf_reserve(&r->strings, 2 * strlen(text)))
		give_up(r);
}

bool json_reader_done(struct json_reader *r)
{
	return !peek_value(r) && !r->failed;
}

void json_reader_free(struct json_reader *r)
{
	buf_free(&r->strings);
}

char peek_value(struct json_reader *r)
{
	while (*r->at == ' ' || *r->at == '\t' || *r->at == '\r' ||
	       *r->at == '\n')
		r->at++;
	return *r->at;
}

static bool pass(struct json_reader *r, char c)
{
	return peek_value(r) == c && r->at++;
}

static bool is_digit(char c)
{
	return c >= '0' && c <= '9';
}

static void pass_digits(struct json_reader *r)
{
	const char *p = r->at;

	while (is_digit(*p))
		p++;
	if (p == r->at)
		give_up(r);
	else
		r->at = p;
}

static void pass_number(struct json_reader *r)
{
	r->at += *r->at == '-';
	if (*r->at == '0')
		r->at++;
	else
		pass_digits(r);
	if (*r->at == '.') {
		r->at++;
		pass_digits(r);
	}
	if (*r->at == 'e' || *r->at == 'E') {
		r->at += 1 + (r->at[1] == '+' || r->at[1] == '-');
		pass_digits(r);
	}
}

/* The value of \uXXXX, or -1 if that is not what p points to. */
static long code_unit(const char *p)
{
	char digits[5] = "";

	if (p[0] != '\\' || p[1] != 'u')
		return -1;
	for (int i = 0; i < 4; i++) {
		if (!isxdigit((unsigned char)p[2 + i]))
			return -1;
		digits[i] = p[2 + i];
	}
	return strtol(digits, NULL, 16);
}

/* Writes what an escape stands for as UTF-8. Returns its length, or 0. */
static size_t unescape(const char *p, char **out)
{
	static const unsigned char lead[] = { 0, 0xc0, 0xe0, 0xf0 };
	const char *simple = p[1] ? strchr(escapes, p[1]) : NULL;
	long code = simple ? escaped[simple - escapes] : code_unit(p);
	size_t len = simple ? 2 : 6;
	int more;

	if (code < 0)
		return 0;
	if (code >= 0xd800 && code < 0xdc00 && code_unit(p + 6) >= 0) {
		code = 0x10000 +
		       ((code & 1023) << 10 | (code_unit(p + 6) & 1023));
		len = 12;
	}
	more = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
	*(*out)++ = (char)(lead[more] | code >> (6 * more));
	while (more--)
		*(*out)++ = (char)(0x80 | (code >> (6 * more) & 63));
	return len;
}

static bool is_plain(char c)
{
	return (unsigned char)c >= ' ' && c != '\\';
}

/* Decodes a string behind those that are kept. Returns its size, or 0. */
static size_t decode(struct json_reader *r)
{
	char *start, *out;
	const char *p;

	if (!pass(r, '"'))
		return give_up(r);
	start = out = r->strings.data + r->strings.len;
	for (p = r->at; *p != '"';) {
		size_t len;

		if (is_plain(*p))
			*out++ = *p++;
		else if (*p == '\\' && (len = unescape(p, &out)))
			p += len;
		else
			return give_up(r);
	}
	*out++ = '\0';
	r->at = p + 1;
	return (size_t)(out - start);
}

static bool open_value(struct json_reader *r)
{
	r->at++;
	r->opened = true;
	return ++r->depth <= JSON_DEPTH_LIMIT || give_up(r);
}

static bool has_more(struct json_reader *r, char closer)
{
	bool first = r->opened;

	r->opened = false;
	if (pass(r, closer)) {
		r->depth--;
		return false;
	}
	return first || pass(r, ',') || give_up(r);
}

bool next_member(struct json_reader *r)
{
	return has_more(r, '}');
}

const char *take_key(struct json_reader *r)
{
	if (!decode(r) || !(pass(r, ':') || give_up(r)))
		return NULL;
	return r->strings.data + r->strings.len;
}

const char *next_key(struct json_reader *r)
{
	return next_member(r) ? take_key(r) : NULL;
}

bool next_element(struct json_reader *r)
{
	return has_more(r, ']');
}

static bool pass_word(struct json_reader *r, const char *word)
{
	if (*r->at != *word || strncmp(r->at, word, strlen(word)) != 0)
		return false;
	r->at += strlen(word);
	return true;
}

/* NOLINTNEXTLINE(misc-no-recursion): as deep as JSON_DEPTH_LIMIT */
void skip_value(struct json_reader *r)
{
	char c = peek_value(r);

	if (c == '{' || c == '[') {
		if (open_value(r))
			while (c == '{' ? !!next_key(r) : next_element(r))
				skip_value(r);
	} else if (c == '"') {
		decode(r);
	} else if (!pass_word(r, "true") && !pass_word(r, "false") &&
		   !pass_word(r, "null")) {
		pass_number(r);
	}
}

bool take_opener(struct json_reader *r, char opener)
{
	if (peek_value(r) == opener)
		return open_value(r);
	skip_value(r);
	return false;
}

const char *take_string(struct json_reader *r)
{
	size_t start = r->strings.len;

	if (peek_value(r) != '"') {
		skip_value(r);
		return NULL;
	}
	r->strings.len += decode(r);
	return r->failed ? NULL : r->strings.data + start;
}

/* Appends the digits at *p to a number, which stops at its maximum. */
static uint64_t add_digits(uint64_t n, const char **p)
{
	for (; is_digit(**p); ++*p)
		if (__builtin_mul_overflow(n, 10, &n) ||
		    __builtin_add_overflow(n, **p - '0', &n))
			n = UINT64_MAX;
	return n;
}

bool take_whole_number(struct json_reader *r, uint64_t *number)
{
	bool is_zero = peek_value(r) == '0';
	const char *p = r->at;
	uint64_t n = add_digits(0, &p);
	bool whole = (is_zero ? p == r->at + 1 : p > r->at) && *p != '.' &&
		     *p != 'e' && *p != 'E';

	*number = whole ? n : 0;
	if (whole)
		r->at = p;
	else
		skip_value(r);
	return whole;
}

/* Passes a value, and returns where it began. */
static const char *pass_value(struct json_reader *r)
{
	bool is_number = is_digit(peek_value(r));
	const char *start = r->at;

	if (is_number)
		pass_number(r);
	else
		skip_value(r);
	return start;
}

double take_real(struct json_reader *r)
{
	const char *start = pass_value(r), *p = start;
	uint64_t n = add_digits(0, &p);

	/* Times have three decimals, and strtod() is slow. */
	if (!r->failed && *p == '.' && r->at - p == 4 && n < 1000000000000) {
		p++;
		n = add_digits(n, &p);
		if (p == r->at)
			return (double)n / 1000;
	}
	return is_digit(*start) || *start == '-' ? strtod(start, NULL) : 0;
}

bool seek_member(struct json_reader *r, const char *key)
{
	bool found = false;

	if (r->failed)
		return false;
	r->at = r->text;
	r->depth = 0;
	for_each_member(name, r) {
		found = !strcmp(name, key);
		if (found)
			break;
		skip_value(r);
	}
	return found && peek_value(r) != 'n';
}
