// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/*
 * The output of ibnetdiscover -p, which has a line for each port:
 *
 *   CA 3 1 0x0002c90300b00031 4x EDR - SW 2 3 0x0002c90300a00001 ( 'a' - 'b' )
 *   SW 2 4 0x0002c90300a00001 4x SDR 'b'
 */
#include <ctype.h>

#include "plan.h"

#define WRAP_LIMIT 4 /* lines that a terminal may have made of one */

/* "CA 3 1 0x0002c90300b00031". Returns what follows, or NULL. */
static const char *scan_end(const char *at, struct plan_end *end)
{
	static const char *const words[N_KINDS] = { NULL, "CA", "SW", "RT" };
	char word[4], num[4], guid[20];
	int len = 0, kind;

	if (sscanf(at, " %3s %*[0-9] %3[0-9] %19[0-9a-fA-FxX]%n", word, num,
		   guid, &len) < 3 ||
	    (kind = FIND_WORD(words, word)) < 0 || strlen(guid) != 18 ||
	    !guid_parse(guid, &end->port_guid) ||
	    strtoul(num, NULL, 10) > UINT8_MAX)
		return NULL;
	end->kind = (uint8_t)kind;
	end->num = (uint8_t)strtoul(num, NULL, 10);
	return at + len;
}

bool is_port_list_line(const char *line)
{
	return scan_end(line, &(struct plan_end){ 0 });
}

/* The start of such a line, and no more. */
static bool is_stump(const char *line)
{
	char word[3], lid[8];

	return sscanf(line, " %2[CASWRT] %7[0-9]", word, lid) == 2 &&
	       strstr(line, " 0x");
}

static bool is_complete(const char *line)
{
	const char *first = strchr(line, '\''), *last = strrchr(line, '\'');

	return first != last && (!memchr(line, '(', (size_t)(first - line)) ||
				 strchr(last, ')'));
}

static void scan_names(const char *at, struct plan_cable *c)
{
	const char *first = strchr(at, '\'') + 1, *last = strrchr(at, '\'');
	const char *between = strstr(first, "' - '");

	if (!c->ends[1].kind) {
		c->ends[0].name = copy_name(first, (size_t)(last - first));
	} else if (between && between + 5 <= last) {
		c->ends[0].name = copy_name(first, (size_t)(between - first));
		c->ends[1].name =
			copy_name(between + 5, (size_t)(last - between - 5));
	} else {
		c->ends[0].name = must(strdup(UNKNOWN_NAME));
		c->ends[1].name = must(strdup(UNKNOWN_NAME));
	}
}

static bool read_port(struct plan *plan, struct text_file *f, const char *line,
		      struct origin at)
{
	struct plan_cable c = { .origin = at };
	const char *rest = scan_end(line, &c.ends[0]);
	size_t len = rest ? strcspn(rest, "-'") : 0;
	char rate[32];

	if (!rest || !is_complete(line) ||
	    (rest[len] == '-' && !scan_end(rest + len + 1, &c.ends[1])))
		return fail_at(
			f->fault, at,
			"expected a port, its peer and their names, as "
			"ibnetdiscover -p prints them; is the line cut short?");
	snprintf(rate, sizeof(rate), "%.*s", (int)len, rest);
	if (c.ends[1].kind && find_rate(rate, &c.rate) == BAD_RATE)
		return fail_at(f->fault, at, BAD_RATE_TEXT);
	if (c.ends[1].kind && !(c.ends[0].num && c.ends[1].num))
		return fail_at(f->fault, at, "port 0 takes no cable");
	if (!c.ends[0].num)
		return true;
	scan_names(line, &c);
	*APPEND(plan->cables, plan->count) = c;
	return true;
}

bool read_port_list(struct plan *plan, struct text_file *f)
{
	struct buf line = { 0 };
	bool ok = true;

	for (; ok && f->at < f->count; f->at++) {
		struct origin at = here(f);

		if (!is_port_list_line(f->lines[f->at]) &&
		    !is_stump(f->lines[f->at]))
			continue;
		buf_clear(&line);
		buf_str(&line, f->lines[f->at]);
		while (!is_complete(buf_text(&line)) && f->at + 1 < f->count &&
		       f->at + 1 < at.line + WRAP_LIMIT &&
		       !is_port_list_line(f->lines[f->at + 1]))
			buf_str(&line, f->lines[++f->at]);
		ok = read_port(plan, f, buf_text(&line), at);
	}
	buf_free(&line);
	return ok;
}
