// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* The nodes, ports, cables and managers of ibdiagnet's .db_csv. */
#include "ibdiagnet.h"
#include "readers.h"

#define USUAL_PAUSE_MS 1000
#define DAY_S 86400

/* "2026-03-01 14:00:00 UTC +0000" as Unix time in ms, or 0. */
static int64_t parse_run_time(const char *text)
{
	struct tm when = { 0 }, zone = { 0 };
	const char *rest = strptime(text, " %F %T", &when);

	if (!rest || when.tm_year <= 70)
		return 0;
	rest = strpbrk(rest, "+-");
	if (rest)
		strptime(rest, "%z", &zone);
	return (timegm(&when) - zone.tm_gmtoff) * 1000;
}

int64_t run_time_of(const struct text_file *f)
{
	for (unsigned int i = 0; i < f->count; i++) {
		const char *line = f->lines[i] + strspn(f->lines[i], BLANKS);
		const char *word =
			*line == '#' ? strcasestr(line, "timestamp") : NULL;
		const char *colon = word ? strchr(word, ':') : NULL;

		if (colon && parse_run_time(colon + 1))
			return parse_run_time(colon + 1);
	}
	return 0;
}

struct port_columns need_port_columns(struct section *t)
{
	int guid = section_needs(t, "NodeGUID");
	int num = section_column(t, "PortNumber");

	return (struct port_columns){ guid,
				      num >= 0 ? num :
						 section_needs(t, "PortNum") };
}

static struct node *node_of_row(struct capture *c, struct section *t,
				int column)
{
	struct node *node =
		fabric_find(&c->fabric, cell_number(t, column, UINT64_MAX));

	if (!node)
		section_fail(t, "the node %.40s is not in the section NODES",
			     cell_text(t, column));
	return node;
}

struct port *port_of_row(struct capture *c, struct section *t,
			 struct port_columns columns)
{
	struct node *node = node_of_row(c, t, columns.guid);
	struct port *port = node_port(
		node, (unsigned int)cell_number(t, columns.num, UINT8_MAX));

	if (node && !port)
		section_fail(t, "\"%s\" has no port %.40s", node->name,
			     cell_text(t, columns.num));
	return port;
}

static void set_date(struct capture *c, int64_t time)
{
	c->has_date |= !!time;
	c->time = time ? time : c->time;
}

/* The pause between the two readings of the counters. */
static int64_t pause_of(const char *arguments)
{
	const char *at = strstr(arguments, "pm_pause_time");
	long seconds;

	if (!at)
		return USUAL_PAUSE_MS;
	seconds = strtol(at + strcspn(at, "0123456789"), NULL, 10);
	return seconds <= 7 * DAY_S ? seconds * 1000 : 0;
}

/* Whether -pc or --pc is among the arguments. */
static bool clears_counters(const char *arguments)
{
	for (const char *at = arguments; (at = strstr(at, "-pc")); at++)
		if ((at == arguments || strchr("- ", at[-1])) &&
		    strchr(" \"", at[3]))
			return true;
	return false;
}

static void read_run(struct capture *c, struct section *t)
{
	int date = section_column(t, "Date");

	t->text_column = section_column(t, "Args");
	while (section_next(t)) {
		set_date(c, parse_run_time(cell_text(t, date)));
		c->has_cleared = clears_counters(cell_text(t, t->text_column));
		c->interval_ms = pause_of(cell_text(t, t->text_column));
	}
}

static void read_nodes(struct capture *c, struct section *t)
{
	int guid = section_needs(t, "NodeGUID");
	int kind = section_needs(t, "NodeType");
	int ports = section_needs(t, "NumPorts");
	int system = section_column(t, "SystemImageGUID");
	int vendor = section_column(t, "VendorID");
	int device = section_column(t, "DeviceID");

	t->text_column = section_needs(t, "NodeDesc");
	while (section_next(t)) {
		const struct node_info info = {
			.guid = cell_or_zero(t, guid, UINT64_MAX),
			.system_guid = cell_or_zero(t, system, UINT64_MAX),
			.vendor = (uint32_t)cell_or_zero(t, vendor, UINT32_MAX),
			.device = (uint16_t)cell_or_zero(t, device, UINT16_MAX),
			.kind = (uint8_t)cell_or_zero(t, kind, ROUTER),
		};
		uint64_t n_ports = cell_or_zero(t, ports, UINT8_MAX);
		struct node *node;

		if (!info.guid || !info.kind)
			section_fail(t, "a node needs a GUID and a type");
		if (t->failed)
			return;
		node = capture_add_node(c, t->file, info, n_ports);
		t->failed = !node;
		if (node)
			node->name = copy_name(cell_text(t, t->text_column),
					       NAME_LIMIT);
	}
	if (!t->failed && !c->fabric.count)
		t->failed = !fail(t->file->fault, "%s lists no node",
				  t->file->path);
	t->failed = t->failed || !capture_end_nodes(c, t->file);
}

static void read_switches(struct capture *c, struct section *t)
{
	int guid = section_needs(t, "NodeGUID");
	int enhanced = section_column(t, "ENP0");
	struct node *node;

	while (section_next(t) && (node = node_of_row(c, t, guid)))
		node->info.enhanced_port0 = cell_or_zero(t, enhanced, 1);
}

/* A byte each for PortInfo's old speeds, its extended ones, FDR10 and XDR. */
static uint16_t speeds_of(uint64_t mask)
{
	return (uint16_t)(speeds_from_wire(mask & 0xff, mask >> 8 & 0xff,
					   mask >> 16 & 1) |
			  (mask >> 24 & 1) << SPEED_XDR);
}

/* A bit that we do not know may be a speed above all that we do. */
static uint8_t active_speed(uint64_t mask)
{
	const uint64_t known = 0x01010f07;

	return mask & ~known ? 0 : best_of(speeds_of(mask));
}

/* FECActv has codes of its own, which differ from those of the registers. */
static uint8_t fec_of(uint64_t code, enum speed speed)
{
	static const uint8_t by_code[] = {
		NO_FEC,
		FIRECODE,
		RS_528,
		RS_271,
		RS_544,
		[13] = RS_544_RESEND,
		[14] = RS_271_RESEND,
	};

	/* The short code with retransmission is another one from NDR on. */
	if (code == 14 && speed >= SPEED_NDR)
		return RS_272_RESEND;
	return code < ARRAY_SIZE(by_code) ? by_code[code] : UNKNOWN_FEC;
}

static void read_ports(struct capture *c, struct section *t)
{
	enum {
		GUID,
		LID,
		LMC,
		STATE,
		PHYSICAL_STATE,
		WIDTH,
		WIDTHS_ENABLED,
		WIDTHS_SUPPORTED,
		SPEED,
		SPEEDS_ENABLED,
		SPEEDS_SUPPORTED,
		HOQ_LIFE,
		STALL_COUNT,
		N_VALUES
	};
	static const struct {
		const char *heading;
		uint64_t max;
	} values[N_VALUES] = {
		{ "PortGUID", UINT64_MAX },
		{ "LID", UINT16_MAX },
		{ "LMC", 7 },
		{ "PortState", PORT_ACTIVE },
		{ "PortPhyState", 15 },
		{ "LinkWidthActv", UINT8_MAX },
		{ "LinkWidthEn", UINT8_MAX },
		{ "LinkWidthSup", UINT8_MAX },
		{ "LinkSpeedActv", UINT32_MAX },
		{ "LinkSpeedEn", UINT32_MAX },
		{ "LinkSpeedSup", UINT32_MAX },
		{ "HoQLife", 31 },
		{ "VLStallCnt", 7 },
	};
	struct port_columns key = need_port_columns(t);
	int columns[N_VALUES], fec = section_column(t, "FECActv");
	struct port *port;

	for (int i = 0; i < N_VALUES; i++)
		columns[i] = section_column(t, values[i].heading);
	while (section_next(t) && (port = port_of_row(c, t, key))) {
		struct port_info *info = &port->info;
		uint64_t v[N_VALUES];

		for (int i = 0; i < N_VALUES; i++)
			v[i] = cell_or_zero(t, columns[i], values[i].max);
		info->guid = v[GUID];
		info->lid = (uint16_t)v[LID];
		info->lmc = (uint16_t)v[LMC];
		info->port_state = (uint16_t)v[STATE];
		info->physical_state = (uint16_t)v[PHYSICAL_STATE];
		/* A port that is not Active yet is a finding by that. */
		if (has_own_address(port) && info->port_state == PORT_ACTIVE &&
		    cell_number(t, columns[LID], UINT16_MAX) != NO_VALUE &&
		    (!info->lid || info->lid > LAST_UNICAST_LID))
			capture_complain(c, port, INVALID_LID);
		/* The rest of a down port's information is left over from before. */
		if (info->port_state == PORT_DOWN)
			continue;
		info->width = best_of(widths_from_wire((uint8_t)v[WIDTH]));
		info->widths_enabled =
			widths_from_wire((uint8_t)v[WIDTHS_ENABLED]);
		info->widths_supported =
			widths_from_wire((uint8_t)v[WIDTHS_SUPPORTED]);
		info->speed = active_speed(v[SPEED]);
		info->speeds_enabled = speeds_of(v[SPEEDS_ENABLED]);
		info->speeds_supported = speeds_of(v[SPEEDS_SUPPORTED]);
		info->widths_enabled &= info->widths_supported;
		info->speeds_enabled &= info->speeds_supported;
		info->hoq_life = (uint16_t)v[HOQ_LIFE];
		info->vl_stall_count = (uint16_t)v[STALL_COUNT];
		port_notes(port)->fec =
			fec_of(cell_number(t, fec, UINT64_MAX), info->speed);
	}
}

static void read_links(struct capture *c, struct section *t)
{
	struct port_columns ends[2];
	struct port *a = NULL, *b;

	ends[0].guid = section_needs(t, "NodeGUID1");
	ends[0].num = section_needs(t, "PortNum1");
	ends[1].guid = section_needs(t, "NodeGUID2");
	ends[1].num = section_needs(t, "PortNum2");
	while (section_next(t) && (a = port_of_row(c, t, ends[0])) &&
	       (b = port_of_row(c, t, ends[1]))) {
		const struct port *taken = a->peer && a->peer != b ? a : b;

		if (a == b || !a->num || !b->num) {
			section_fail(t, "no cable can join these ports");
		} else if (taken->peer && a->peer != b) {
			section_fail(
				t,
				"port %u of \"%s\" has another cable on line %u",
				taken->num, taken->node->name,
				capture_line(taken->node, taken->num));
		} else {
			a->peer = b;
			b->peer = a;
			port_notes(a)->line = port_notes(b)->line =
				here(t->file).line;
		}
	}
	if (!a && !t->failed)
		t->failed = !fail(
			t->file->fault,
			"%s lists no cable: its section LINKS is empty or absent",
			t->file->path);
}

/* Old firmware leaves the extended fields at 0, and new firmware the others. */
static void read_firmware(struct section *t, const int columns[2][3],
			  struct device_report *report)
{
	for (int form = 0; form < 2 && !*report->firmware; form++) {
		unsigned int part[3];

		for (int i = 0; i < 3; i++)
			part[i] = (unsigned int)cell_or_zero(
				t, columns[form][i], UINT32_MAX);
		if (part[0] || part[1] || part[2])
			snprintf(report->firmware, sizeof(report->firmware),
				 "%u.%u.%04u", part[0] % 100000,
				 part[1] % 100000, part[2] % 100000);
	}
}

static void read_devices(struct capture *c, struct section *t)
{
	static const uint8_t nanometres[] = { [2] = 28, 16, 7, 5 };
	const int firmware[2][3] = {
		{ section_column(t, "FWInfo_Extended_Major"),
		  section_column(t, "FWInfo_Extended_Minor"),
		  section_column(t, "FWInfo_Extended_SubMinor") },
		{ section_column(t, "FWInfo_Major"),
		  section_column(t, "FWInfo_Minor"),
		  section_column(t, "FWInfo_SubMinor") },
	};
	int guid = section_needs(t, "NodeGUID");
	int uptime = section_column(t, "HWInfo_UpTime");
	int technology = section_column(t, "HWInfo_technology");
	int psid = section_column(t, "FWInfo_PSID");
	struct node *node;

	while (section_next(t) && (node = node_of_row(c, t, guid))) {
		int64_t up_ms =
			(int64_t)cell_or_zero(t, uptime, UINT32_MAX) * 1000;
		uint64_t chip = cell_number(t, technology, UINT64_MAX);
		struct device_report *report =
			NEW_ARRAY(struct device_report, 0);

		free(node->report);
		node->report = report;
		read_firmware(t, firmware, report);
		if (strcasecmp(cell_text(t, psid), "N/A") != 0)
			snprintf(report->psid, sizeof(report->psid), "%s",
				 cell_text(t, psid));
		text_clean(report->psid);
		if (up_ms && up_ms < c->time)
			report->booted = c->time - up_ms;
		if (chip < ARRAY_SIZE(nanometres))
			node_notes(node)->chip = nanometres[chip];
	}
}

static int masters_first(const void *x, const void *y)
{
	const struct manager *a = x, *b = y;

	return a->state != b->state ? COMPARE(b->state, a->state) :
				      COMPARE(a->guid, b->guid);
}

/* An empty section is no proof that there is none: the stage can be skipped. */
static void read_managers(struct capture *c, struct section *t)
{
	struct port_columns key = need_port_columns(t);
	int guid = section_column(t, "PortGUID");
	int state = section_needs(t, "SmState");
	int priority = section_column(t, "Priority");
	struct managers *all = &c->managers;
	struct port *port;

	while (all->count < MANAGER_LIMIT && section_next(t) &&
	       (port = port_of_row(c, t, key))) {
		struct manager *m = &all->list[all->count++];
		uint64_t told = cell_number(t, state, MANAGER_MASTER);

		m->guid = cell_or_zero(t, guid, UINT64_MAX);
		m->node = port->node->info.guid;
		m->num = port->num;
		m->state = told == NO_VALUE ? MANAGER_SILENT : (uint8_t)told;
		m->priority = (uint8_t)cell_or_zero(t, priority, 15);
		m->since = c->time;
		snprintf(m->name, sizeof(m->name), "%s", port->node->name);
		text_clean(m->name);
		all->known = true;
	}
	SORT(all->list, all->count, masters_first);
}

/* As a collector does: a link should train to the best that both ends enable. */
static void check_training(struct port *port)
{
	const struct port_info *a = &port->info, *b = &port->peer->info;
	const struct rate enabled = {
		best_of(a->widths_enabled & b->widths_enabled),
		best_of(a->speeds_enabled & b->speeds_enabled),
	};

	if (rate_bps(link_rate(port)) > 0)
		port->rate_check = short_of(link_rate(port), enabled, TRAINING);
}

bool read_db_csv(struct capture *c, struct text_file *f)
{
	static const struct {
		const char *name;
		void (*read)(struct capture *, struct section *);
	} parts[] = {
		{ "RUN_INFO", read_run },      { "NODES", read_nodes },
		{ "SWITCHES", read_switches }, { "PORTS", read_ports },
		{ "LINKS", read_links },       { "NODES_INFO", read_devices },
		{ "SM_INFO", read_managers },
	};
	struct section t;

	if (!sections_check(f))
		return false;
	set_date(c, run_time_of(f));
	c->interval_ms = USUAL_PAUSE_MS;
	for (size_t i = 0; i < ARRAY_SIZE(parts); i++) {
		section_open(&t, f, parts[i].name);
		parts[i].read(c, &t);
		if (t.failed)
			return false;
	}
	capture_end_ports(c);
	for_each_node(node, &c->fabric)
		for_each_port(port, node)
			if (port->peer)
				check_training(port);
	if (c->fabric.without_counters)
		return true;
	if (!read_counters(c, f))
		return false;
	read_checks(c, f);
	return true;
}
