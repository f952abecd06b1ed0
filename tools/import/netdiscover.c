// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* The output of ibnetdiscover, among whatever else a terminal caught. */
#include <ctype.h>
#include <inttypes.h>

#include "node_record.h"
#include "readers.h"

/* The lines that a terminal or a mailer may have made of one. */
#define WRAP_LIMIT 4

#define LINK_IS_UP 5 /* as PortInfo's PortPhysicalState */

/* One end's claim about a cable. Both ends must make the same. */
struct claim {
	struct loose_end end;
	unsigned int line;
	bool has_rate;
};

struct parser {
	struct text_file *file;
	struct capture *capture;
	struct node_info next; /* from the lines above a node's heading */
	uint64_t next_port_guid;
	struct node *node; /* whose ports are being listed */
	struct claim *claims;
	size_t n_claims;
};

#define fault_at(p, line, ...)                                                \
	fail_at((p)->file->fault, (struct origin){ (p)->file->path, (line) }, \
		__VA_ARGS__)

/* The scanners skip blanks, and pass what they are after if it is next. */

static bool scan_char(char **at, char c)
{
	*at += strspn(*at, BLANKS);
	return **at == c && ++*at;
}

static bool scan_word(char **at, const char *word)
{
	*at += strspn(*at, BLANKS);
	if (strncasecmp(*at, word, strlen(word)) != 0)
		return false;
	*at += strlen(word);
	return true;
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

/* [3], and after it perhaps [ext 3] and the port's GUID in parentheses. */
static bool scan_port(char **at, unsigned long *num, uint64_t *guid)
{
	if (!scan_char(at, '[') || !scan_number(at, num) || !scan_char(at, ']'))
		return false;
	while (scan_char(at, '[') || scan_char(at, '(')) {
		if ((*at)[-1] == '(')
			*guid = strtoull(*at, NULL, 16);
		*at += strcspn(*at, "])");
		*at += !!**at;
	}
	return true;
}

/* A banner may well start with the word Switch, and even a number. */
static uint8_t scan_heading(char **at, unsigned long *ports)
{
	static const char *const words[] = { "Ca", "Switch", "Rt", "Hca" };
	static const uint8_t kinds[] = { HOST, SWITCH, ROUTER, HOST };

	for (size_t i = 0; i < ARRAY_SIZE(words); i++) {
		if (!scan_word(at, words[i]))
			continue;
		return scan_number(at, ports) &&
				       (*at)[strspn(*at, BLANKS)] == '"' ?
			       kinds[i] :
			       0;
	}
	return 0;
}

bool is_netdiscover_line(const char *line)
{
	char *heading = (char *)line, *cable = (char *)line;
	unsigned long number;
	uint64_t guid;

	/* Prompts and job notices start with a bracket too. */
	return (scan_heading(&heading, &number) && scan_id(&heading, &guid)) ||
	       (scan_port(&cable, &number, &guid) && scan_id(&cable, &guid));
}

/* The nth line after this one, if it may be a wrapped part of it; or NULL. */
static const char *wrapped_part(const struct text_file *f, unsigned int n)
{
	const char *line = f->at + n < f->count ? f->lines[f->at + n] : "";

	return n < WRAP_LIMIT && line[strspn(line, BLANKS)] &&
			       !is_netdiscover_line(line) ?
		       line :
		       NULL;
}

static char *find_name(const struct text_file *f, const char *comment)
{
	const char *start, *end, *part;
	struct buf b = { 0 };
	unsigned int n = 0;
	char *name;

	buf_str(&b, comment);
	do {
		start = strchr(buf_text(&b), '"');
		end = strrchr(buf_text(&b), '"');
		part = start == end && *comment ? wrapped_part(f, ++n) : NULL;
		buf_str(&b, part ? part : "");
	} while (part);
	name = start == end ? must(strdup(UNKNOWN_NAME)) :
			      copy_name(start + 1, (size_t)(end - start - 1));
	buf_free(&b);
	return name;
}

/* The rate follows the peer's name, which may hold anything, and its LID. */
static enum rate_found rate_in(char *comment, struct rate *rate)
{
	char *rest = NULL, *last = NULL, word[16] = "";
	unsigned long lid;
	int quotes = 0;

	for (char *at = comment; (at = strchr(at, '"')); quotes++) {
		last = ++at;
		if (scan_word(&at, "lid") && scan_number(&at, &lid))
			rest = at;
	}
	if (!rest && quotes == 1)
		return NO_RATE;
	rest = rest ? rest : last ? last : comment;
	if (isalpha((unsigned char)*rest))
		return NO_RATE;
	sscanf(rest, "%15s", word);
	if (*word && rate_parse_typed(word, rate))
		return RATE;
	return find_rate(rest, rate);
}

/* A terminal breaks a line anywhere, and a mailer in place of a blank. */
static enum rate_found wrapped_rate(const struct text_file *f, char *comment,
				    struct rate *rate)
{
	enum rate_found found = rate_in(comment, rate);
	const char *part = wrapped_part(f, 1);
	struct buf joined[2] = { 0 };

	if (found == RATE &&
	    !(rate->speed == SPEED_FDR && part && *part == '1'))
		return RATE;
	for (unsigned int n = 1; (part = wrapped_part(f, n)); n++) {
		for (int i = 0; i < 2; i++)
			buf_printf(&joined[i], "%s%s%s", n == 1 ? comment : "",
				   i ? " " : "", part);
		if (rate_in(joined[0].data, rate) == RATE ||
		    rate_in(joined[1].data, rate) == RATE) {
			found = RATE;
			break;
		}
	}
	buf_free(&joined[0]);
	buf_free(&joined[1]);
	return found;
}

/* "lid 13 lmc 0", which is a switch's or an adapter's own address. */
static void scan_address(char *at, struct port_info *info)
{
	unsigned long lid, lmc;

	if (scan_word(&at, "lid") && scan_number(&at, &lid) &&
	    scan_word(&at, "lmc") && scan_number(&at, &lmc) &&
	    lid <= UINT16_MAX) {
		info->lid = (uint16_t)lid;
		info->lmc = lmc & 7;
	}
}

/* The lines above a heading, such as "devid=0xd2f0". */
static void read_property(struct parser *p, char *at)
{
	if (scan_word(&at, "vendid="))
		p->next.vendor = (uint32_t)strtoul(at, NULL, 16);
	else if (scan_word(&at, "devid="))
		p->next.device = (uint16_t)strtoul(at, NULL, 16);
	else if (scan_word(&at, "sysimgguid="))
		p->next.system_guid = strtoull(at, NULL, 16);
	else if (scan_word(&at, "switchguid=") && strchr(at, '('))
		p->next_port_guid = strtoull(strchr(at, '(') + 1, NULL, 16);
}

/* The comments at the top say when it ran, in local time, and where. */
static void read_comment(struct capture *c, const char *line)
{
	static const char *const forms[] = {
		"# Topology file: generated on %a %b %d %T %Y",
		"# Topology file: generated by ibwatch, as of %F %T",
	};
	const char *port = strstr(line, " port ");

	for (size_t i = 0; i < ARRAY_SIZE(forms); i++) {
		struct tm local = { .tm_isdst = -1 };

		if (strptime(line, forms[i], &local) && local.tm_year > 70)
			c->time = mktime(&local) * 1000;
	}
	if (port && strstr(line, "Initiated from node"))
		c->local_port = strtoull(port + strlen(" port "), NULL, 16);
}

static void describe_port_0(struct node *node, char *comment)
{
	char *at = strrchr(comment, '"');

	if (!at)
		return;
	at++;
	node->info.enhanced_port0 = scan_word(&at, "enhanced");
	scan_word(&at, "base");
	if (scan_word(&at, "port 0"))
		scan_address(at, &node->ports[0].info);
}

static bool read_node(struct parser *p, char *line)
{
	struct node_info info = p->next;
	unsigned long ports;
	char *at = line;

	info.kind = scan_heading(&at, &ports);
	if (!info.kind) {
		read_property(p, line);
		return true;
	}
	if (!scan_id(&at, &info.guid) || !info.guid)
		return fail_here(
			p->file,
			"expected a node's GUID, as in "
			"\"S-0002c903007b78b0\"; is the file cut short?");
	p->node = capture_add_node(p->capture, p->file, info, ports);
	if (!p->node)
		return false;
	p->node->name = find_name(p->file, at);
	if (info.kind == SWITCH) {
		p->node->ports[0].info.guid = p->next_port_guid;
		describe_port_0(p->node, at);
	}
	p->next = (struct node_info){ 0 };
	p->next_port_guid = 0;
	return true;
}

static bool read_cable(struct parser *p, char *at)
{
	unsigned int line = here(p->file).line;
	uint64_t peer, guid = 0, peer_guid;
	unsigned long num, peer_num;
	struct rate rate = { 0 };
	enum rate_found found;
	struct port *port;

	if (!scan_port(&at, &num, &guid) || *at != '"')
		return true;
	if (!scan_id(&at, &peer) || !scan_port(&at, &peer_num, &peer_guid))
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
	found = wrapped_rate(p->file, at, &rate);
	if (found == BAD_RATE)
		return fault_at(p, line, BAD_RATE_TEXT);
	port->listed = true;
	port_notes(port)->line = line;
	if (scan_char(&at, '#'))
		scan_address(at, &port->info);
	port->info.guid = guid;
	port->info.physical_state = LINK_IS_UP;
	port->info.width = rate.width;
	port->info.speed = rate.speed;
	*APPEND(p->claims, p->n_claims) = (struct claim){
		{ port, peer, (uint8_t)peer_num }, line, found == RATE
	};
	return true;
}

static bool check_cables(struct parser *p)
{
	const struct claim *c,
		*end = p->claims ? p->claims + p->n_claims : NULL;

	for (c = p->claims; c < end; c++) {
		struct node *peer =
			fabric_find(&p->capture->fabric, c->end.guid);

		if (!peer)
			return fault_at(p, c->line,
					"the peer 0x%016" PRIx64
					" is not described; is the file cut "
					"short, at line %u?",
					c->end.guid, p->file->count);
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
					capture_line(peer->node, 0),
					peer->peer ? "contradicts this line" :
						     "is not listed; is the "
						     "file cut short?");
	}
	return true;
}

/* A capture of an old version has no rates at all, which needs no remark. */
static void remark_on_rates(struct parser *p)
{
	const struct claim *without = NULL;
	bool has_rates = false;

	for (size_t i = 0; i < p->n_claims; i++) {
		const struct claim *c = &p->claims[i];

		has_rates |= c->has_rate;
		if (!without && !c->has_rate && !c->end.port->peer->info.speed)
			without = c;
	}
	if (has_rates && without)
		capture_remark(
			p->capture,
			"%s:%u: this cable has no rate, so that is not checked",
			p->file->path, without->line);
}

bool read_netdiscover(struct capture *c, struct text_file *f)
{
	struct parser p = { f, c };
	unsigned int first = f->at;
	bool ok = true;

	for (f->at = 0; ok && f->at < f->count; f->at++) {
		char *line = f->lines[f->at] + strspn(f->lines[f->at], BLANKS);

		if (*line == '#')
			read_comment(c, line);
		else if (f->at < first)
			read_property(&p, line);
		else
			ok = *line == '[' ? read_cable(&p, line) :
					    read_node(&p, line);
	}
	ok = ok && capture_end_nodes(c, f) && check_cables(&p);
	if (ok && !p.n_claims)
		ok = fault_at(&p, f->count,
			      "no cable in the file; is it cut short?");
	if (ok) {
		remark_on_rates(&p);
		capture_end_ports(c);
	}
	free(p.claims);
	return ok;
}
