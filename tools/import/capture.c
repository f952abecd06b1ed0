// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include <dirent.h>
#include <errno.h>
#include <inttypes.h>
#include <sys/stat.h>

#include "ibdiagnet.h"
#include "readers.h"

#define REMARKS_TO_TELL 20

enum capture_format capture_format_of(const char *line)
{
	if (is_dump_line(line))
		return DUMP;
	if (is_db_csv_line(line))
		return IBDIAGNET;
	return is_netdiscover_line(line) ? IBNETDISCOVER : NO_CAPTURE;
}

bool capture_read(struct capture *c, struct text_file *f)
{
	c->format = capture_format_of(f->lines[f->at]);
	if (c->format == DUMP)
		return read_dump(c, f);
	return c->format == IBDIAGNET ? read_db_csv(c, f) :
					read_netdiscover(c, f);
}

void capture_free(struct capture *c)
{
	fabric_free(&c->fabric);
	texts_free(&c->remarks);
	free(c->complaints.list);
	free(c->history.unwatched.list);
	buf_free(&c->history.events);
	*c = (struct capture){ 0 };
}

static int is_db_csv(const struct dirent *entry)
{
	return *entry->d_name != '.' && ends_with(entry->d_name, DB_CSV);
}

static char *find_db_csv(const char *directory, struct fault *fault)
{
	struct dirent **found = NULL;
	int n = scandir(directory, &found, is_db_csv, alphasort);
	char *path = NULL;

	if (n < 0)
		fail(fault, "%s: %s", directory, strerror(errno));
	else if (!n)
		fail(fault,
		     "%s is a directory, and has no %s file of ibdiagnet",
		     directory, DB_CSV);
	else if (n > 1)
		fail(fault, "%s has several runs, such as %s and %s; name one",
		     directory, found[0]->d_name, found[1]->d_name);
	else
		path = format("%s%s%s", directory,
			      ends_with(directory, "/") ? "" : "/",
			      found[0]->d_name);
	while (n > 0)
		free(found[--n]);
	free(found);
	return path;
}

char *capture_path(const char *path, struct fault *fault)
{
	struct stat file;

	if (!stat(path, &file) && S_ISDIR(file.st_mode))
		return find_db_csv(path, fault);
	if (ends_with(path, NET_DUMP_EXT))
		return format("%.*s" DB_CSV,
			      (int)(strlen(path) - strlen(NET_DUMP_EXT)), path);
	return format("%s", path);
}

unsigned int capture_line(const struct node *node, unsigned int num)
{
	return node_notes(node) ? node_notes(node)->ports[num].line : 0;
}

struct node *add_noted_node(struct fabric *fabric, const struct node_info *info)
{
	struct node *node = must(fabric_add(fabric, info));

	node->own = must(calloc(1, sizeof(struct node_notes) +
					   (info->last_port + 1U) *
						   sizeof(struct port_notes)));
	return node;
}

struct node *capture_add_node(struct capture *c, struct text_file *f,
			      struct node_info info, uint64_t ports)
{
	struct node *node;

	if (!ports || ports > UINT8_MAX) {
		fail_here(f, "a node has 1 to 255 ports");
		return NULL;
	}
	c->n_ports += ports;
	if (c->n_ports > CAPTURE_PORTS_LIMIT) {
		fail_here(f, "more than %d ports, in all files together",
			  CAPTURE_PORTS_LIMIT);
		return NULL;
	}
	info.last_port = (uint8_t)ports;
	node = add_noted_node(&c->fabric, &info);
	node->present = true;
	node_notes(node)->ports[0].line = here(f).line;
	return node;
}

bool capture_end_nodes(struct capture *c, struct text_file *f)
{
	const struct fabric_entry *e = c->fabric.entries;

	fabric_sort(&c->fabric);
	for (size_t i = 1; i < c->fabric.count; i++) {
		unsigned int a = capture_line(e[i - 1].node, 0);
		unsigned int b = capture_line(e[i].node, 0);

		if (e[i].guid == e[i - 1].guid)
			return fail_at(
				f->fault,
				(struct origin){ f->path, a > b ? a : b },
				"node 0x%016" PRIx64 " is already on line %u",
				e[i].guid, a > b ? b : a);
	}
	return true;
}

/* Both tools ask every port of a switch, and leave out those that are down. */
static void end_switch_port(struct port *port)
{
	const struct node *node = port->node;
	const struct port_info *own = &node->ports[0].info;

	port->listed = port->num || node->info.enhanced_port0;
	port->info.guid = own->guid ? own->guid : node->info.guid;
	port->info.lid = own->lid;
	port->info.lmc = own->lmc;
	if (!port->info.port_state)
		port->info.port_state = port->num ? PORT_DOWN : PORT_LINKED;
}

/* The planes of an XDR adapter or switch may share an address. */
static bool are_one_device(const struct node *a, const struct node *b)
{
	return a == b || (a->info.system_guid &&
			  a->info.system_guid == b->info.system_guid);
}

/* `owners` has, for each LID, the first node that was found with it. */
static void claim_lids(struct managers *all, const struct node **owners,
		       const struct port *port)
{
	unsigned int end =
		MIN(port->info.lid + BIT(port->info.lmc), LAST_UNICAST_LID + 1);

	for (unsigned int lid = port->info.lid; lid < end; lid++) {
		struct duplicate *d;

		owners[lid] = owners[lid] ? owners[lid] : port->node;
		if (are_one_device(owners[lid], port->node) ||
		    all->n_duplicates == DUPLICATE_LIMIT)
			continue;
		d = &all->duplicates[all->n_duplicates++];
		*d = (struct duplicate){ .kind = DUPLICATE_LID,
					 .value = lid,
					 .node = port->node->info.guid,
					 .num = port->num };
		snprintf(d->name, sizeof(d->name), "%s", port->node->name);
		text_clean(d->name);
		return;
	}
}

static void find_duplicate_lids(struct capture *c)
{
	const struct node **owners =
		NEW_ARRAY(const struct node *, LAST_UNICAST_LID + 1);

	for_each_node(node, &c->fabric)
		for_each_port(port, node)
			if (has_own_address(port) && port->info.lid &&
			    port->info.port_state > PORT_DOWN)
				claim_lids(&c->managers, owners, port);
	free(owners);
}

void capture_end_ports(struct capture *c)
{
	for_each_node(node, &c->fabric) {
		for_each_port(port, node) {
			if (port->peer && port->info.port_state <= PORT_DOWN)
				port->info.port_state = PORT_LINKED;
			port->listed = port->info.port_state;
			if (node->info.kind == SWITCH)
				end_switch_port(port);
			if (port->listed)
				port->state = port->info.port_state >
							      PORT_DOWN ?
						      LINK_UP :
						      LINK_DOWN;
		}
	}
	find_duplicate_lids(c);
}

struct complaint *capture_complain(struct capture *c, const struct port *port,
				   enum complaint_kind kind)
{
	struct complaint *complaint = PUSH(&c->complaints);

	complaint->kind = kind;
	complaint->guid = port->node->info.guid;
	complaint->num = port->num;
	return complaint;
}

void capture_remark(struct capture *c, const char *format, ...)
{
	char text[2 * NAME_LIMIT];
	va_list args;

	va_start(args, format);
	vsnprintf(text, sizeof(text), format, args);
	va_end(args);
	if (++c->n_remarks <= REMARKS_TO_TELL) {
		texts_add(&c->remarks, "%s", text_clean(text));
		return;
	}
	if (c->remarks.count > REMARKS_TO_TELL)
		free(c->remarks.list[--c->remarks.count]);
	texts_add(&c->remarks, "and %zu more such remarks",
		  c->n_remarks - REMARKS_TO_TELL);
}
