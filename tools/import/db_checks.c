// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* What ibdiagnet's own checks have flagged, in the sections WARNINGS_ and ERRORS_. */
#include "ibdiagnet.h"
#include "readers.h"
#include "tools/util/phrases.h"

struct columns {
	int guid, num, event, summary;
};

/* Whether a name such as BER_THRESHOLD_ERROR has a word, given here as "_BER_". */
static bool has_word(const char *name, const char *word)
{
	char padded[128];

	snprintf(padded, sizeof(padded), "_%s_", name);
	return strcasestr(padded, word);
}

/* The same checks also tell of ports for which they have no rate or no threshold. */
static bool is_about_a_bad_rate(const char *event)
{
	return has_word(event, "_BER_") && has_word(event, "_THRESHOLD_") &&
	       !has_word(event, "_NO_") && !has_word(event, "_NOT_");
}

/* Returns whether the row has become a complaint. */
static bool take_rate(struct capture *c, struct section *t,
		      const struct columns *columns, struct node *node)
{
	const char *event = cell_text(t, columns->event);
	const char *summary = cell_text(t, columns->summary);
	const struct port *port = node_port(
		node, (unsigned int)cell_or_zero(t, columns->num, UINT8_MAX));
	struct complaint *complaint;

	if (!port || !port->peer || !is_about_a_bad_rate(event))
		return false;
	complaint = capture_complain(c, port,
				     has_word(t->name, "_RAW_") ||
						     has_word(event, "_RAW_") ?
					     FLAGGED_RAW_RATE :
					     FLAGGED_RATE);
	snprintf(complaint->text, sizeof(complaint->text), "%s",
		 *summary ? summary : event);
	text_clean(complaint->text);
	return true;
}

/* What we cannot judge is counted, with its first row as an example. */
static void read_check(struct capture *c, struct section *t)
{
	const struct columns columns = {
		.guid = section_column(t, "NodeGUID"),
		.num = section_column(t, "PortNumber"),
		.event = section_needs(t, "EventName"),
		.summary = section_needs(t, "Summary"),
	};
	char *example = NULL;
	size_t n = 0;

	t->text_column = columns.summary;
	while (section_next(t)) {
		struct node *node = fabric_find(
			&c->fabric, cell_number(t, columns.guid, UINT64_MAX));

		/* Aggregation nodes refuse some queries on every sound fabric. */
		if ((node && names_aggregation_node(node->name)) ||
		    take_rate(c, t, &columns, node) || n++)
			continue;
		example = format("%s%s%.200s", node ? node_text(node).s : "",
				 node ? ": " : "",
				 cell_text(t, columns.summary));
	}
	if (n)
		capture_remark(c, "ibdiagnet itself lists %zu under %s%s %s", n,
			       t->name, n > 1 ? ", such as" : ":", example);
	if (t->failed)
		capture_remark(c, "not all of ibdiagnet's %s is read, since %s",
			       t->name, t->file->fault->text);
	free(example);
}

static bool names_a_check(struct span name)
{
	return !strncasecmp(name.text, "WARNINGS_", strlen("WARNINGS_")) ||
	       !strncasecmp(name.text, "ERRORS_", strlen("ERRORS_"));
}

void read_checks(struct capture *c, const struct text_file *file)
{
	struct text_file f = *file;
	struct fault fault;
	char name[80] = "";
	struct section t;

	f.fault = &fault;
	for (f.at = 0; f.at < f.count; f.at++) {
		struct span start = section_marker(f.lines[f.at], "START_");
		struct span end = section_marker(f.lines[f.at], "END_");

		if (names_a_check(end) && !*name)
			capture_remark(
				c,
				"ibdiagnet's %.*s has no start, and is left out",
				(int)end.len, end.text);
		if (start.len || end.len)
			*name = '\0';
		if (!names_a_check(start))
			continue;
		snprintf(name, sizeof(name), "%.*s", (int)start.len,
			 start.text);
		section_open_here(&t, &f, name);
		read_check(c, &t);
	}
}
