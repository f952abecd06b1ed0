// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include <ctype.h>

#include "formats.h"
#include "tools/util/files.h"

bool fail_at(struct fault *fault, struct origin origin, const char *format, ...)
{
	char cause[sizeof(fault->text)];
	va_list args;

	va_start(args, format);
	vsnprintf(cause, sizeof(cause), format, args);
	va_end(args);
	return fail(fault, "%s:%u: %s", origin.path, origin.line,
		    text_clean(cause));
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

static bool read_any_format(struct plan_file *f)
{
	unsigned int header = 0;

	for (f->at = 0; f->at < f->count; f->at++) {
		const char *line = f->lines[f->at];

		if (is_netdiscover_line(line))
			return read_netdiscover(f);
		if (is_port_list_line(line))
			return read_port_list(f);
		if (is_sheet_header(line))
			return read_sheet(f);
		if (strcasestr(line, "StartDevice") ||
		    strcasestr(line, "EndDevice"))
			header = f->at + 1;
	}
	if (header)
		return fail_at(
			f->fault, (struct origin){ f->path, header },
			"the header needs StartDevice, StartPort, EndDevice and "
			"EndPort, with commas, semicolons, tabs or bars between them");
	return fail_at(
		f->fault, (struct origin){ f->path, f->count ? f->count : 1 },
		"no node in the file; expected the output of ibnetdiscover or "
		"ibnetdiscover -p, or a table with the columns StartDevice, "
		"StartPort, EndDevice and EndPort");
}

bool plan_parse(struct plan *plan, const char *path, const char *text,
		struct fault *fault)
{
	struct plan_file f = { plan, path, fault };
	char *copy = must(strdup(text)), *line;
	struct lines lines = { copy };
	size_t before = plan->count;
	bool ok;

	while ((line = lines_next(&lines)))
		*APPEND(f.lines, f.count) = line;
	ok = read_any_format(&f);
	if (ok && plan->count == before)
		ok = fail_at(fault, (struct origin){ path, f.count },
			     "no cable in the file; is it cut short?");
	free(f.lines);
	free(copy);
	return ok;
}

bool plan_read(struct plan *plan, const char *path, struct fault *fault)
{
	struct buf text = { 0 };
	bool ok = read_text_file(path, PLAN_SIZE_LIMIT, &text, fault) &&
		  plan_parse(plan, path, buf_text(&text), fault);

	buf_free(&text);
	return ok;
}

void plan_free(struct plan *plan)
{
	for (size_t i = 0; i < 2 * plan->count; i++) {
		free(plan->cables[i / 2].ends[i % 2].name);
		free(plan->cables[i / 2].ends[i % 2].label);
		free(plan->cables[i / 2].ends[i % 2].location);
	}
	free(plan->cables);
	*plan = (struct plan){ 0 };
}
