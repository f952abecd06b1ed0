// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "phrases.h"

#include <inttypes.h>
#include <math.h>

#include "panel.h"

#define HOST_NAME_LETTERS \
	"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-"

struct phrase duration_text(double seconds)
{
	struct phrase w;

	if (seconds < 120)
		snprintf(w.s, sizeof(w.s), "%.0f s", fmax(seconds, 0));
	else if (seconds < 2 * 3600)
		snprintf(w.s, sizeof(w.s), "%.0f min", seconds / 60);
	else if (seconds < 2 * 86400)
		snprintf(w.s, sizeof(w.s), "%.0f h", seconds / 3600);
	else
		snprintf(w.s, sizeof(w.s), "%.0f d", seconds / 86400);
	return w;
}

struct phrase times_text(uint64_t n)
{
	struct phrase w;

	if (n == 1 || n == 2)
		stpcpy(w.s, n == 1 ? "once" : "twice");
	else
		snprintf(w.s, sizeof(w.s), "%" PRIu64 " times", n);
	return w;
}

struct phrase time_text(int64_t unix_ms)
{
	time_t seconds = unix_ms / 1000;
	struct phrase w = { "unknown" };
	struct tm local;

	if (localtime_r(&seconds, &local))
		strftime(w.s, sizeof(w.s), "%F %T", &local);
	return w;
}

struct phrase value_text(double value)
{
	struct phrase w = { "no value" };

	if (fabs(value) >= 1000 && fabs(value) < 1e9)
		snprintf(w.s, sizeof(w.s), "%.0f", value);
	else if (!isnan(value))
		snprintf(w.s, sizeof(w.s), "%.4g", value);
	return w;
}

struct phrase percent_text(double share, bool at_least)
{
	struct phrase w = { "-" };

	if (!isnan(share))
		snprintf(w.s, sizeof(w.s), "%.1f%%%s", 100 * share,
			 at_least ? "+" : "");
	return w;
}

/* Other letters could mean something else where a NODE is typed. */
static bool is_plain(struct span text, const char *letters)
{
	return strspn(text.text, letters) >= text.len;
}

/* To scontrol, ALL in any letter case means every node. */
bool is_plain_host_name(const char *name)
{
	return *name && *name != '-' &&
	       !name[strspn(name, HOST_NAME_LETTERS)] &&
	       strcasecmp(name, "ALL") != 0;
}

struct port_phrase shorten(const char *name)
{
	struct managed_name m;
	struct port_phrase w;

	if (!parse_managed_name(name, &m) || !m.own.len ||
	    !is_plain(m.own, HOST_NAME_LETTERS) ||
	    !is_plain(m.chip, HOST_NAME_LETTERS "/")) {
		*(char *)mempcpy(w.s, name, strnlen(name, NAME_LIMIT)) = '\0';
		return w;
	}
	/* U1 is the only chip, but not in an XDR switch such as the Q3400. */
	if (m.chip.len == 3 && !strncmp(m.chip.text, "/U1", 3) &&
	    strncmp(m.model.text, "Q3", 2) != 0)
		m.chip.len = 0;
	snprintf(w.s, NAME_LIMIT + 1, "%.*s%.*s", (int)m.own.len, m.own.text,
		 (int)m.chip.len, m.chip.text);
	return w;
}

static struct port_phrase bare_name(const char *name, bool has_namesake)
{
	struct port_phrase w = shorten(name);

	if (has_namesake)
		sprintf(w.s, "%.*s", NAME_LIMIT, name);
	text_clean(w.s);
	return w;
}

struct port_phrase short_name(const struct node *node)
{
	return bare_name(node->name, node->has_namesake);
}

static struct port_phrase name_text(struct end end)
{
	struct port_phrase w;
	int len = sprintf(w.s, "\"%.*s\"", NAME_LIMIT,
			  bare_name(end.name, end.has_namesake).s);

	if (end.has_namesake || name_is_factory_set(end.name))
		sprintf(w.s + len, " (0x%016" PRIx64 ")", end.guid);
	return w;
}

struct port_phrase node_text(const struct node *node)
{
	return name_text((struct end){ node->info.guid, node->name,
				       .has_namesake = node->has_namesake });
}

struct port_phrase end_text(struct end end)
{
	struct port_phrase w = { "no known peer" };

	if (end.name) {
		w = name_text(end);
		sprintf(w.s + strlen(w.s), " port %u", end.num);
	}
	return w;
}

struct port_phrase subject_text(struct end end)
{
	return end.name && !end.num ? name_text(end) : end_text(end);
}

struct port_phrase port_text(const struct port *port)
{
	return end_text(port_end(port));
}

struct phrase panel_label(const struct port *port)
{
	struct panel_place at = panel_place(port);
	struct phrase w = { "" };

	/* A switch that is set up for splitting may still run a port whole. */
	if (at.port &&
	    (!at.split || (at.split == 1 && rate_lanes(port_rate(port)) == 4)))
		sprintf(w.s, "1/%u/%u", at.cage, at.port);
	else if (at.port)
		sprintf(w.s, "1/%u/%u/%u", at.cage, at.port, at.split);
	else if (at.cage)
		sprintf(w.s, "%u/%u", at.cage, at.split);
	return w;
}

struct port_phrase label_text(const struct module_label *l)
{
	struct port_phrase w;
	char *end = w.s;

	if (*l->vendor || *l->part)
		end += sprintf(end, "%s%s%s, ", l->vendor,
			       *l->vendor && *l->part ? " " : "", l->part);
	end = stpcpy(end,
		     l->medium ? medium_names[l->medium] : "of unknown kind");
	if (!isnan(l->length))
		end += sprintf(end, ", %g m", l->length);
	if (*l->serial)
		sprintf(end, ", serial %s", l->serial);
	return w;
}

/* In perfquery's mask, CounterSelect2 lies above the 16 bits of CounterSelect. */
#define SELECT_XMIT_WAIT 0x10000U

/* CounterSelect has a bit for each error counter, in the order of our table. */
struct phrase clear_command(const struct port *port)
{
	struct phrase w;

	sprintf(w.s, "perfquery -R %u %u 0x%x", port->info.lid, port->num,
		(unsigned int)(port->meter->full &
			       COUNTER_RANGE(SYMBOL_ERRORS, VL15_DROPPED)) |
			(port->meter->full & COUNTER(XMIT_WAIT) ?
				 SELECT_XMIT_WAIT :
				 0));
	return w;
}

void add_amounts(struct buf *b, const uint64_t value[N_COUNTERS],
		 counter_set set)
{
	const char *separator = "";

	for_each_counter(c, counters_nonzero(value, set)) {
		buf_printf(b, "%s%s %" PRIu64, separator, counters[c].name,
			   value[c]);
		separator = ", ";
	}
}

bool parse_duration(const char *text, int64_t *ms)
{
	static const char *const units[] = { "s", "m", "min", "h", "d", "w" };
	static const int seconds[] = { 1, 60, 60, 3600, 86400, 7 * 86400 };
	char *end;
	double number = strtod(text, &end);
	int unit = FIND_WORD(units, end + strspn(end, " "));

	if (end == text || unit < 0 || !(number > 0 && number < 1e8))
		return false;
	*ms = llround(number * seconds[unit] * 1000);
	return true;
}

static bool parse_unix_time(const char *text, int64_t *time)
{
	char *end;
	double seconds = strtod(text, &end);

	if (end == text || *end || !(seconds >= 0 && seconds < 1e12))
		return false;
	*time = llround(seconds * 1000);
	return true;
}

bool parse_time(const char *text, int64_t now, int64_t *time)
{
	static const char *const forms[] = { "%F", "%F %R", "%F %T", "%FT%R",
					     "%FT%T" };

	if (*text == '@')
		return parse_unix_time(text + 1, time);
	if (parse_duration(text, time)) {
		*time = now - *time;
		return true;
	}
	for (size_t i = 0; i < ARRAY_SIZE(forms); i++) {
		struct tm local = { .tm_isdst = -1 };
		const char *end = strptime(text, forms[i], &local);
		int day = local.tm_mday;

		if (!end || *end || local.tm_year < 70)
			continue;
		*time = mktime(&local) * 1000;
		return local.tm_mday == day; /* no 31 February */
	}
	return false;
}
