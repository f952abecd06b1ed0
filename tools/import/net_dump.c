// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* The bit error rates in ibdiagnet's .net_dump_ext, a row for each end of a link. */
#include <unistd.h>

#include "ibdiagnet.h"
#include "readers.h"
#include "tolerance.h"
#include "tools/util/phrases.h"

#define SIZE_LIMIT ((size_t)256 << 20)
/* A rate below this stands for no error; the devices say 1.5e-254. */
#define NO_ERRORS 1e-30

#define FIELD_LIMIT 64

/* Where a row has what we read, or -1. Older versions have fewer columns. */
struct columns {
	int count, num, guid, rate[N_BERS];
};

/* Returns how many fields there are. The quoted name may have colons itself. */
static int split_row(char *line, char *fields[FIELD_LIMIT])
{
	int n = 0;

	while (line && n < FIELD_LIMIT) {
		char *start = line + strspn(line, BLANKS);
		char *last = *start == '"' ? strrchr(start + 1, '"') : start;

		if (!last)
			break;
		line = strchr(last, ':');
		if (line)
			*line++ = '\0';
		fields[n++] = text_trim(start);
	}
	while (n && !*fields[n - 1])
		n--;
	return n;
}

static int find_heading(char *const *headings, int n, const char *heading)
{
	while (n-- && !is_heading(headings[n], heading))
		;
	return n;
}

static bool read_header(struct text_file *f, struct columns *c)
{
	static const char *const rates[N_BERS] = { "RawBER", "EffectiveBER",
						   "SymbolBER" };
	char *headings[FIELD_LIMIT];

	c->count = split_row(f->lines[f->at], headings);
	c->guid = find_heading(headings, c->count, "GUID");
	c->num = find_heading(headings, c->count, "#IB");
	/* Where ports have no labels, "#" is the number. */
	if (c->num < 0)
		c->num = find_heading(headings, c->count, "#");
	for (int ber = 0; ber < N_BERS; ber++)
		c->rate[ber] = find_heading(headings, c->count, rates[ber]);
	return (c->guid >= 0 && c->num >= 0 && c->rate[EFFECTIVE_BER] >= 0) ||
	       fail_here(
		       f,
		       "the header needs the columns GUID, #IB and Effective BER");
}

/* A blank field is not known, which is not the same as 0. */
static bool parse_rate(const char *text, float *rate)
{
	char *end;
	double value = strtod(text, &end);

	*rate = NAN;
	if (!*text || !strcasecmp(text, "N/A") || !strcmp(text, "-1"))
		return true;
	if (*end || !(value >= 0 && value <= 1))
		return false;
	*rate = value < NO_ERRORS ? 0 : (float)value;
	return true;
}

static void give_rates(struct port *port, struct phy phy)
{
	phy.fec = port_notes(port)->fec;
	for (enum ber ber = 0; ber < N_BERS; ber++)
		phy.limit[ber] = ber_limit(ber, port->info.speed,
					   node_notes(port->node)->chip,
					   phy.fec, UNKNOWN_MEDIUM);
	if (isnan(phy.limit[SYMBOL_BER]))
		phy.limit[SYMBOL_BER] =
			(float)tolerances[BIT_ERROR_RATE].standard;
	if (!port->phy)
		port->phy = NEW_ARRAY(struct phy, 0);
	*port->phy = phy;
}

static const char *field_at(char *const *fields, int column)
{
	return column >= 0 ? fields[column] : "";
}

static bool read_row(struct capture *c, struct text_file *f,
		     const struct columns *columns)
{
	struct phy phy = blank_phy();
	char *fields[FIELD_LIMIT], *end;
	int n = split_row(f->lines[f->at], fields);
	unsigned long num;
	struct port *port;
	uint64_t guid;

	if (n != columns->count)
		return fail_here(
			f,
			"this row has %d fields, and the header has %d; is the file cut short?",
			n, columns->count);
	num = strtoul(field_at(fields, columns->num), &end, 10);
	if (*end || num > UINT8_MAX ||
	    !guid_parse(field_at(fields, columns->guid), &guid))
		return fail_here(f,
				 "expected a port's number and a node's GUID");
	for (int ber = 0; ber < N_BERS; ber++) {
		const char *text = field_at(fields, columns->rate[ber]);

		if (!parse_rate(text, &phy.ber[ber]))
			return fail_here(f, "\"%.40s\" is not a bit error rate",
					 text);
		if (!isnan(phy.ber[ber]))
			phy.time = c->time;
	}
	port = node_port(fabric_find(&c->fabric, guid), (unsigned int)num);
	if (port)
		port_notes(port)->has_row = true;
	if (port && port_is_up(port) && phy.time)
		give_rates(port, phy);
	return true;
}

static bool starts_with_kind(const char *line, const char *kinds)
{
	char kind[4] = "";

	sscanf(line, " %3[A-Za-z]", kind);
	return strlen(kind) > 1 && strcasestr(kinds, kind);
}

/* The file has no last line by which to tell that it is whole. */
static void remark_on_missing_rows(struct capture *c, const char *path)
{
	size_t missing = 0;

	for_each_node(node, &c->fabric)
		for_each_port(port, node)
			missing +=
				port->peer && !port_notes(port)->has_row &&
				!names_aggregation_node(node->name) &&
				!names_aggregation_node(port->peer->node->name);
	if (missing)
		capture_remark(
			c,
			"%s has no row for %zu of the links' ends; is it cut short?",
			path, missing);
}

bool read_error_rates(struct capture *c, struct text_file *f)
{
	int64_t time = run_time_of(f);
	struct columns columns;

	/* A run overwrites only the files that it writes. */
	if (!time || time != c->time) {
		capture_remark(
			c,
			"%s is left out, since it is not of the same run; its time is %s",
			f->path, time ? time_text(time).s : "unknown");
		return true;
	}
	while (f->at < f->count && !starts_with_kind(f->lines[f->at], "Ty"))
		f->at++;
	if (f->at == f->count)
		return fail(f->fault, "%s is cut short: it has no table",
			    f->path);
	if (!read_header(f, &columns))
		return false;
	while (++f->at < f->count)
		if (starts_with_kind(f->lines[f->at], "SW CA HCA RTR") &&
		    !read_row(c, f, &columns))
			return false;
	remark_on_missing_rows(c, f->path);
	return true;
}

bool add_error_rates(struct capture *c, const char *db_csv_path,
		     struct fault *fault)
{
	struct buf text = { 0 };
	bool ok = true;
	char *path;

	if (!ends_with(db_csv_path, DB_CSV))
		return true;
	path = format("%.*s" NET_DUMP_EXT,
		      (int)(strlen(db_csv_path) - strlen(DB_CSV)), db_csv_path);
	if (!access(path, F_OK) &&
	    (ok = read_site_file(path, SIZE_LIMIT, &text, fault))) {
		struct text_file f = text_file_of(path, buf_text(&text), fault);

		ok = read_error_rates(c, &f);
		free(f.lines);
	}
	buf_free(&text);
	free(path);
	return ok;
}
