// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "plan.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>

#include "node_record.h"
#include "text.h"

#define BLANKS " \t"

/* One end's claim about a cable. Both ends must make the same. */
struct claim {
	struct loose_end end;
	unsigned int line;
};

struct parser {
	struct fabric *plan;
	const char *path;
	struct fault *fault;
	struct lines lines;
	struct node *node; /* whose ports are being listed */
	struct claim *claims;
	size_t n_claims, n_ports;
};

PRINTF(3, 4)
static bool fault_at(struct parser *p, unsigned int line, const char *format,
		     ...)
{
	char cause[512];
	va_list args;

	va_start(args, format);
	vsnprintf(cause, sizeof(cause), format, args);
	va_end(args);
	return fail(p->fault, "%s:%u: %s", p->path, line, cause);
}

/* Where a node is described. */
static unsigned int *line_of(const struct node *node)
{
	return node->own;
}

/* The scanners skip blanks, and pass what they are after if it is next. */

static bool scan_char(char **at, char c)
{
	*at += strspn(*at, BLANKS);
	return **at == c && ++*at;
}

static bool scan_number(char **at, unsigned long *number)
{
	*at += strspn(*at, BLANKS);
	if (!isdigit((unsigned char)**at))
		return false;
	*number = strtoul(*at, at, 10);
	return true;
}

/* "S-0002c903007b78b0" */
static bool scan_id(char **at, uint64_t *guid)
{
	if (!scan_char(at, '"') || !**at || (*at)[1] != '-' ||
	    strspn(*at + 2, "0123456789abcdefABCDEF") != 16)
		return false;
	*guid = strtoull(*at + 2, at, 16);
	return scan_char(at, '"');
}

/* [3], and after it [ext 3] or a port GUID, neither of which counts. */
static bool scan_port(char **at, unsigned long *num)
{
	if (!scan_char(at, '[') || !scan_number(at, num) || !scan_char(at, ']'))
		return false;
	while (scan_char(at, '[') || scan_char(at, '(')) {
		*at += strcspn(*at, "])");
		*at += !!**at;
	}
	return true;
}

/* The rate comes after the peer's name, which may hold anything. */
static struct rate find_rate(char *comment)
{
	char *quote = strrchr(comment, '"'),
	     *rest = quote ? quote + 1 : comment;
	struct rate rate = { 0 };
	char *word;

	while ((word = strsep(&rest, BLANKS "#")) && !rate_parse(word, &rate))
		;
	return rate;
}

static char *find_name(char *comment)
{
	char *start = strchr(comment, '"'), *end = strrchr(comment, '"');

	if (start == end)
		return must(strdup(UNKNOWN_NAME));
	*end = '\0';
	return text_clean(must(strndup(start + 1, NAME_LIMIT)));
}

static uint8_t scan_kind(char **at)
{
	static const char *const words[] = { "Ca", "Switch", "Rt", "Hca" };
	static const uint8_t kinds[] = { HOST, SWITCH, ROUTER, HOST };
	size_t len = strcspn(*at, BLANKS);

	for (size_t i = 0; i < ARRAY_SIZE(words); i++) {
		if (len == strlen(words[i]) &&
		    !strncasecmp(*at, words[i], len)) {
			*at += len;
			return kinds[i];
		}
	}
	return 0;
}

static bool read_node(struct parser *p, char *at)
{
	struct node_info info = { .kind = scan_kind(&at) };
	unsigned long ports;

	/* A banner may well start with the word Switch, and even a number. */
	if (!info.kind || !scan_number(&at, &ports) ||
	    at[strspn(at, BLANKS)] != '"')
		return true;
	if (!scan_id(&at, &info.guid))
		return fault_at(
			p, p->lines.number,
			"expected a node's GUID, as in "
			"\"S-0002c903007b78b0\"; is the file cut short?");
	if (!ports || ports > UINT8_MAX)
		return fault_at(p, p->lines.number,
				"a node has 1 to 255 ports");
	p->n_ports += ports;
	if (p->n_ports > PLAN_PORTS_LIMIT)
		return fault_at(p, p->lines.number, "more than %d ports",
				PLAN_PORTS_LIMIT);
	info.last_port = (uint8_t)ports;
	p->node = must(fabric_add(p->plan, &info));
	p->node->name = find_name(at);
	p->node->present = true;
	p->node->own = NEW_ARRAY(unsigned int, 1);
	*line_of(p->node) = p->lines.number;
	return true;
}

static bool read_cable(struct parser *p, char *at)
{
	unsigned int line = p->lines.number;
	unsigned long num, peer_num;
	struct rate rate;
	struct port *port;
	uint64_t peer;

	/* Prompts and job notices start with a bracket too. */
	if (!scan_port(&at, &num) || *at != '"')
		return true;
	if (!scan_id(&at, &peer) || !scan_port(&at, &peer_num))
		return fault_at(
			p, line,
			"expected a peer, as in \"S-0002c903007b78b0\"[1]"
			"; is the file cut short?");
	if (!p->node)
		return fault_at(
			p, line,
			"a port before any node; is the start cut off?");
	port = num && num <= UINT8_MAX ? node_port(p->node, (uint8_t)num) :
					 NULL;
	if (!port || !peer_num || peer_num > UINT8_MAX)
		return fault_at(p, line, "there is no port %lu",
				port ? peer_num : num);
	if (port->listed)
		return fault_at(p, line, "port %lu of \"%s\" is listed twice",
				num, p->node->name);
	rate = find_rate(at);
	port->listed = true;
	port->state = LINK_UP;
	port->info.width = rate.width;
	port->info.speed = rate.speed;
	*APPEND(p->claims, p->n_claims) =
		(struct claim){ { port, peer, (uint8_t)peer_num }, line };
	return true;
}

static bool check_nodes(struct parser *p)
{
	const struct fabric_entry *e = p->plan->entries;

	if (!p->plan->count)
		return fault_at(p, p->lines.number ? p->lines.number : 1,
				"no node in the file; expected the output of "
				"ibnetdiscover");
	for (size_t i = 1; i < p->plan->count; i++) {
		unsigned int a = *line_of(e[i - 1].node),
			     b = *line_of(e[i].node);

		if (e[i].guid == e[i - 1].guid)
			return fault_at(p, a > b ? a : b,
					"node 0x%016" PRIx64
					" is already on line %u",
					e[i].guid, a > b ? b : a);
	}
	return p->n_claims ||
	       fault_at(p, p->lines.number,
			"no cable in the file; is it cut short?");
}

static bool check_cables(struct parser *p)
{
	const struct claim *c, *end = p->claims + p->n_claims;

	for (c = p->claims; c < end; c++) {
		struct node *peer = fabric_find(p->plan, c->end.guid);

		if (!peer)
			return fault_at(p, c->line,
					"the peer 0x%016" PRIx64
					" is not described; is the file cut "
					"short, at line %u?",
					c->end.guid, p->lines.number);
		c->end.port->peer = node_port(peer, c->end.num);
		if (!c->end.port->peer)
			return fault_at(p, c->line, "\"%s\" has no port %u",
					peer->name, c->end.num);
	}
	for (c = p->claims; c < end; c++) {
		const struct port *peer = c->end.port->peer;

		if (peer->peer != c->end.port || peer == c->end.port)
			return fault_at(p, c->line,
					"port %u of \"%s\" (line %u) %s",
					peer->num, peer->node->name,
					*line_of(peer->node),
					peer->peer ? "contradicts this line" :
						     "is not listed; is the "
						     "file cut short?");
	}
	return true;
}

bool plan_parse(struct fabric *plan, const char *path, char *text,
		struct fault *fault)
{
	struct parser p = { plan, path, fault, .lines.rest = text };
	bool ok = true;
	char *line;

	while (ok && (line = lines_next(&p.lines))) {
		line = text_trim(line);
		ok = *line == '[' ? read_cable(&p, line) : read_node(&p, line);
	}
	fabric_sort(plan);
	ok = ok && check_nodes(&p) && check_cables(&p);
	free(p.claims);
	return ok;
}
