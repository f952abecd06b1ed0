// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/*
 * Read without an INI library, because the keys of [expect] are globs over
 * switch names, with colons, semicolons and brackets of their own.
 */
#include "settings.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

#include "protocol.h"
#include "text.h"

#define FACILITY_DAEMON 3

const char *const check_names[2] = { "enabled", "supported" };
const char *const facility_names[24] = {
	[1] = "user", "mail",	       "daemon", "auth",   "syslog",
	"lpr",	      "news",	       "uucp",	 "cron",   "authpriv",
	"ftp",	      [16] = "local0", "local1", "local2", "local3",
	"local4",     "local5",	       "local6", "local7",
};

/* Each section's reader returns NULL, or what is wrong with the line. */
#define UNKNOWN_KEY "unknown key"

/* The message for this one has the host's word for its log in it. */
static const char unknown_destination[] = "";

static bool is(const char *text, const char *word)
{
	return !strcasecmp(text, word);
}

static bool parse_number(const char *text, int base, uint64_t max,
			 uint64_t *number)
{
	char *end;
	uint64_t value;

	errno = 0;
	value = strtoull(text, &end, base);
	if (*text < '0' || *text > '9' || *end || errno || value > max)
		return false;
	*number = value;
	return true;
}

static const char *choose(int *choice, int found, const char *otherwise)
{
	if (found < 0)
		return otherwise;
	*choice = found;
	return NULL;
}

static const char *read_log(struct settings *s, const char *key,
			    const char *value)
{
	if (is(key, "to"))
		return choose(&s->to, FIND_WORD(s->destination_names, value),
			      unknown_destination);
	if (is(key, "facility"))
		return choose(&s->facility, FIND_WORD(facility_names, value),
			      "expected a facility such as daemon or local0");
	if (!is(key, "max_lines_per_sweep"))
		return UNKNOWN_KEY;
	if (!parse_number(value, 10, 1000000, &s->max_lines_per_sweep))
		return "expected a whole number up to 1000000";
	return NULL;
}

static const char *read_threshold(struct settings *s, const char *key,
				  const char *value)
{
	int counter = -1;

	for_each_counter(c, LOGGED_COUNTERS)
		if (is(key, counters[c].name) || is(key, counter_log_name(c)))
			counter = c;
	if (counter < 0)
		return "unknown error counter";
	if (is(value, "off"))
		s->threshold[counter] = THRESHOLD_OFF;
	else if (!parse_number(value, 10, INT64_MAX, &s->threshold[counter]))
		return "expected a whole number or off";
	return NULL;
}

static const char *read_links(struct settings *s, const char *key,
			      const char *value)
{
	if (!is(key, "check"))
		return UNKNOWN_KEY;
	return choose(&s->check_supported, FIND_WORD(check_names, value),
		      "expected enabled or supported");
}

static const char *read_expect(struct settings *s, const char *key,
			       const char *value)
{
	struct expectation rule = { .nodes = key };
	struct expansion names = s->expected;

	if (!is(value, "off") && !rate_parse_typed(value, &rule.rate))
		return "expected a rate such as 4xEDR, HDR100 or 200G, or off";
	if (s->n_expect == EXPECT_LIMIT)
		return "more than 1024 rules";
	if (!hostlist_check(&names, key))
		return names.fault;
	s->expected = names;
	s->expect[s->n_expect++] = rule;
	return NULL;
}

/* In much of the world, 10.000 is ten thousand. */
static bool may_be_thousands(const char *value)
{
	size_t whole = strspn(value, "0123456789");

	return whole && whole <= 3 && *value != '0' && value[whole] == '.' &&
	       strspn(value + whole + 1, "0123456789") == 3 &&
	       !value[whole + 4];
}

static const char *read_drain_limit(struct drain_limit *limit,
				    const char *value)
{
	char *end;
	double percent = strtod(value, &end);
	uint64_t hosts;

	if (is(value, "off"))
		*limit = (struct drain_limit){ .percent = 100 };
	else if (parse_number(value, 10, 1000000, &hosts))
		*limit = (struct drain_limit){ .hosts = (double)hosts };
	else if (end > value && is(end + strspn(end, " \t"), "%") &&
		 percent >= 0 && percent <= 100)
		*limit = (struct drain_limit){ .percent = percent };
	else
		return "expected a number of hosts up to 1000000, a share such as 25%, or off";
	return NULL;
}

static const char *read_diagnose(struct settings *s, const char *key,
				 const char *value)
{
	char *end;
	double limit = strtod(value, &end);

	if (is(key, "drain_limit"))
		return read_drain_limit(&s->drain_limit, value);
	for (int i = 0; i < N_TOLERANCES; i++) {
		if (!is(key, tolerances[i].name))
			continue;
		if (is(value, "off"))
			limit = TOLERANCE_OFF;
		else if (*end || !(limit >= 1e-30 && limit <= 1e15))
			return "expected a number above 0, or off";
		else if (i != STALL_PERCENT && may_be_thousands(value))
			return "ambiguous: the dot may mark thousands or a fraction, so leave it out";
		s->tolerance[i] = limit;
		return NULL;
	}
	return UNKNOWN_KEY;
}

static const char *read_socket(struct settings *s, const char *key,
			       const char *value)
{
	uint64_t mode;

	if (is(key, "path")) {
		s->socket_path = value;
	} else if (is(key, "group")) {
		s->socket_group = value;
	} else if (is(key, "mode")) {
		if (!parse_number(value, 8, 0777, &mode))
			return "expected an octal mode such as 0660";
		s->socket_mode = (mode_t)mode;
	} else {
		return UNKNOWN_KEY;
	}
	return NULL;
}

static const char *read_interval(uint64_t *seconds, const char *value)
{
	uint64_t number;

	if (!parse_number(value, 10, 86400, &number) || !number)
		return "expected seconds, from 1 to 86400";
	*seconds = number;
	return NULL;
}

static const char *read_rate(uint64_t *per_second, bool *is_set,
			     const char *value)
{
	uint64_t number = 0;

	if (!is(value, "off") &&
	    (!parse_number(value, 10, 10000000, &number) || !number))
		return "expected a number from 1 to 10000000, or off";
	*per_second = number;
	*is_set = true;
	return NULL;
}

static const char *read_on_or_off(bool *is_on, const char *value)
{
	static const char *const words[] = { "off", "on",    "no",
					     "yes", "false", "true" };
	int word = FIND_WORD(words, value);

	if (word < 0)
		return "expected on or off";
	*is_on = word % 2;
	return NULL;
}

static const char *read_poller(struct settings *s, const char *key,
			       const char *value)
{
	struct poller_settings *p = &s->poller;
	uint64_t number;

	if (is(key, "interval"))
		return read_interval(&p->interval, value);
	if (is(key, "queries_per_second"))
		return read_rate(&p->queries_per_second, &p->has_query_rate,
				 value);
	if (is(key, "smps_per_second"))
		return read_rate(&p->smps_per_second, &p->has_smp_rate, value);
	if (is(key, "read_routes"))
		return read_on_or_off(&p->reads_routes, value);
	if (is(key, "port")) {
		if (!parse_number(value, 10, UINT8_MAX, &p->port))
			return "expected a port's number";
	} else if (is(key, "m_key")) {
		if (*value != '/' &&
		    !parse_number(value, 0, UINT64_MAX, &number))
			return "expected a number, or the whole path of a file with one";
		p->m_key = value;
	} else if (is(key, "keys")) {
		if (*value != '/')
			return "expected the whole path of a directory";
		p->keys = value;
	} else if (is(key, "ca")) {
		p->ca = value;
	} else if (is(key, "name_map")) {
		p->name_map = value;
	} else {
		return UNKNOWN_KEY;
	}
	return NULL;
}

static const char *read_phy(struct settings *s, const char *key,
			    const char *value)
{
	if (is(key, "read"))
		return read_on_or_off(&s->poller.reads_phy, value);
	if (is(key, "interval"))
		return read_interval(&s->poller.phy_interval, value);
	return UNKNOWN_KEY;
}

static const char *read_unknown(struct settings *s, const char *key,
				const char *value)
{
	return "not in a known section";
}

typedef const char *read_fn(struct settings *, const char *, const char *);

static read_fn *find_section(const char *name)
{
	static const struct {
		const char *name;
		read_fn *read;
	} sections[] = {
		{ "log", read_log },	       { "thresholds", read_threshold },
		{ "links", read_links },       { "expect", read_expect },
		{ "diagnose", read_diagnose }, { "socket", read_socket },
		{ "poller", read_poller },     { "phy", read_phy },
	};

	for (size_t i = 0; i < ARRAY_SIZE(sections); i++)
		if (is(name, sections[i].name))
			return sections[i].read;
	return read_unknown;
}

/* A comment starts a line, or follows a blank outside quotes, or a value. */
static char *cut_comment(char *line)
{
	bool quoted = false, in_value = false;

	for (char *p = line; *p; p++) {
		bool starts_word = p == line || p[-1] == ' ' || p[-1] == '\t';

		quoted ^= *p == '"';
		in_value |= *p == '=';
		if (!quoted && ((*p == '#' && starts_word) ||
				(*p == ';' && (starts_word || in_value)))) {
			*p = '\0';
			break;
		}
	}
	return text_trim(line);
}

static char *unquote(char *text)
{
	size_t len;

	text = text_trim(text);
	len = strlen(text);
	if (len < 2 || !strchr("\"'", text[0]) || text[len - 1] != text[0])
		return text;
	text[len - 1] = '\0';
	return text + 1;
}

static const char *read_line(struct settings *s, char *line, read_fn **section)
{
	char *equals = strrchr(line, '='), *key, *value;

	if (!equals && *line == '[') {
		char *end = strchr(line, ']');

		*section = read_unknown;
		if (!end || end[1])
			return "expected [section]";
		*end = '\0';
		*section = find_section(text_trim(line + 1));
		return *section == read_unknown ? "unknown section" : NULL;
	}
	if (!equals)
		return "expected key = value";
	*equals = '\0';
	key = unquote(line);
	value = unquote(equals + 1);
	return *key && *value ? (*section)(s, key, value) :
				"expected key = value";
}

void settings_init(struct settings *s, const char *host_log)
{
	*s = (struct settings){ { "none", "syslog", host_log, "both" } };
	s->to = TO_SYSLOG;
	s->facility = FACILITY_DAEMON;
	s->max_lines_per_sweep = 1000;
	s->threshold[XMIT_WAIT] = THRESHOLD_OFF;
	for (int i = 0; i < N_TOLERANCES; i++)
		s->tolerance[i] = i == BIT_ERROR_RATE ? 0 :
							tolerances[i].standard;
	s->drain_limit = USUAL_DRAIN_LIMIT;
	s->socket_path = DEFAULT_SOCKET;
	s->socket_mode = 0660;
	s->poller = (struct poller_settings){
		.interval = 30,
		.queries_per_second = 20000,
		.smps_per_second = 5000,
		.phy_interval = 600,
		.reads_routes = true,
	};
}

/* However its line is mistyped, a key must not get into a log. */
static void hide_key(char *line)
{
	char *key = strcasestr(line, "key");

	if (key)
		key[strncasecmp(key, "keys", 4) ? 3 : 4] = '\0';
	else if (*line >= '0' && *line <= '9' && line[1] && !strchr(line, '='))
		line[2] = '\0';
}

void settings_parse(struct settings *s, wrong_line_fn *complain, void *context)
{
	const char *host_log = s->destination_names[TO_HOST];
	struct buf text = s->text;
	struct lines lines = { .rest = buf_text(&s->text) };
	read_fn *section = read_unknown;
	char *line;

	settings_init(s, host_log);
	s->text = text;
	if (strlen(lines.rest) != s->text.len) {
		complain(context, 1, "not plain text; save the file as UTF-8");
		return;
	}
	while ((line = lines_next(&lines))) {
		char shown[81], cause[200];
		const char *fault;

		line = cut_comment(line);
		snprintf(shown, sizeof(shown), "%s", line);
		hide_key(shown);
		fault = *line ? read_line(s, line, &section) : NULL;
		if (!fault)
			continue;
		if (fault == unknown_destination)
			snprintf(cause, sizeof(cause),
				 "%s: expected syslog, %s, both or none",
				 text_clean(shown), host_log);
		else
			snprintf(cause, sizeof(cause), "%s: %s",
				 text_clean(shown), fault);
		complain(context, lines.number, cause);
	}
}
