// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* Devices by model and firmware version, with the odd ones named. */
#include <inttypes.h>

#include "command.h"
#include "tools/client/health.h"
#include "tools/names/hosts.h"
#include "tools/util/phrases.h"

#define NVIDIA 0x2c9
#define NAMES_IN_A_ROW 8

/* Devices of one model and one PSID, which is the board's, with one version. */
struct group {
	struct node **nodes;
	size_t count;
};

static const struct device_report *report_of(const struct node *node)
{
	static const struct device_report unknown;

	return node->report ? node->report : &unknown;
}

static struct phrase model_text(const struct node_info *info)
{
	static const struct {
		uint16_t device;
		const char *name;
	} models[] = {
		{ 0x1003, "ConnectX-3" },  { 0x1007, "ConnectX-3 Pro" },
		{ 0x1011, "Connect-IB" },  { 0x1013, "ConnectX-4" },
		{ 0x1017, "ConnectX-5" },  { 0x1019, "ConnectX-5 Ex" },
		{ 0x101b, "ConnectX-6" },  { 0x1021, "ConnectX-7" },
		{ 0x1023, "ConnectX-8" },  { 0xa2d6, "BlueField-2" },
		{ 0xa2dc, "BlueField-3" }, { 0xc738, "SwitchX" },
		{ 0xcb20, "Switch-IB" },   { 0xcf08, "Switch-IB 2" },
		{ 0xd2f0, "Quantum" },	   { 0xd2f2, "Quantum-2" },
		{ 0xd2f4, "Quantum-3" },
	};
	struct phrase text;

	snprintf(text.s, sizeof(text.s), "device 0x%x of vendor 0x%" PRIx32,
		 info->device, info->vendor);
	for (size_t i = 0; info->vendor == NVIDIA && i < ARRAY_SIZE(models);
	     i++)
		if (models[i].device == info->device)
			stpcpy(text.s, models[i].name);
	return text;
}

/* Switches come first. */
static int model_order(const struct node *a, const struct node *b)
{
	if (a->info.kind != b->info.kind)
		return COMPARE(b->info.kind, a->info.kind);
	if (a->info.vendor != b->info.vendor)
		return COMPARE(a->info.vendor, b->info.vendor);
	return COMPARE(a->info.device, b->info.device);
}

static int group_order(const struct node *a, const struct node *b)
{
	int order = model_order(a, b);

	if (!order)
		order = strcmp(report_of(b)->psid, report_of(a)->psid);
	return order ? order :
		       natural_order(report_of(b)->firmware,
				     report_of(a)->firmware);
}

static int by_group_and_name(const void *x, const void *y)
{
	const struct node *a = *(struct node *const *)x;
	const struct node *b = *(struct node *const *)y;
	int order = group_order(a, b);

	return order ? order : node_order(a, b);
}

static json_t *device_json(const struct node *node)
{
	const struct device_report *report = report_of(node);
	json_t *record = json_pack("{ss so ss ss si ss}", "type", "device",
				   "guid", guid_json(node->info.guid), "name",
				   node->name, "kind",
				   kind_names[node->info.kind], "device",
				   node->info.device, "model",
				   model_text(&node->info).s);

	if (*report->firmware)
		json_object_set_new(record, "firmware",
				    json_string(report->firmware));
	if (*report->psid)
		json_object_set_new(record, "psid", json_string(report->psid));
	if (report->booted)
		json_object_set_new(record, "booted",
				    time_json(report->booted));
	return record;
}

/* Whether more devices of its model have another version, or tell one at all. */
static bool is_odd(const struct group *groups, size_t n, const struct group *g)
{
	const char *firmware = report_of(g->nodes[0])->firmware;
	size_t alike = 0, largest_other = 0;

	for (const struct group *other = groups; other < groups + n; other++) {
		const char *theirs = report_of(other->nodes[0])->firmware;

		if (model_order(other->nodes[0], g->nodes[0]))
			continue;
		if (!strcmp(theirs, firmware))
			alike += other->count;
		else if (*theirs && other->count > largest_other)
			largest_other = other->count;
	}
	return largest_other >= alike;
}

static void add_names(struct buf *text, const struct group *g)
{
	for (size_t i = 0; i < g->count && i < NAMES_IN_A_ROW; i++)
		buf_printf(text, "%s%s", i ? ", " : "",
			   node_text(g->nodes[i]).s);
	if (g->count > NAMES_IN_A_ROW)
		buf_printf(text, " and %zu more; see --json",
			   g->count - NAMES_IN_A_ROW);
}

static const char *or_unknown(const char *text)
{
	return *text ? text : "unknown";
}

static void print_groups(struct node **nodes, size_t n_nodes)
{
	struct libscols_table *table = table_create(CELLS(
		"KIND", "MODEL", "PSID", "FIRMWARE", ">COUNT", "ODD ONES"));
	struct group *groups = NULL;
	size_t n = 0;

	for (size_t i = 0; i < n_nodes; i++) {
		if (!i || group_order(nodes[i - 1], nodes[i]))
			APPEND(groups, n)->nodes = &nodes[i];
		groups[n - 1].count++;
	}
	for (const struct group *g = groups; n && g < groups + n; g++) {
		const struct node *first = g->nodes[0];
		struct buf names = { 0 };
		char count[24];

		snprintf(count, sizeof(count), "%zu", g->count);
		if (is_odd(groups, n, g))
			add_names(&names, g);
		table_add(table, CELLS(kind_names[first->info.kind],
				       model_text(&first->info).s,
				       or_unknown(report_of(first)->psid),
				       or_unknown(report_of(first)->firmware),
				       count, buf_text(&names)));
		buf_free(&names);
	}
	table_print(table);
	free(groups);
}

static int run(struct call *call)
{
	struct snapshot *s = need_combined_snapshot(call, "none");
	struct node **nodes = NEW_ARRAY(struct node *, s->n_nodes);
	size_t n = 0, told = 0;

	for (size_t i = 0; i < s->n_nodes; i++) {
		if (!s->nodes[i]->present || is_aggregation_node(s->nodes[i]))
			continue;
		nodes[n++] = s->nodes[i];
		told += !!*report_of(s->nodes[i])->firmware;
	}
	if (call->json) {
		for (size_t i = 0; i < n; i++)
			emit(device_json(nodes[i]));
	} else {
		SORT(nodes, n, by_group_and_name);
		print_groups(nodes, n);
	}
	free(nodes);
	if (told < n)
		note("the firmware of %zu of %zu devices is unknown: only ibwatch-poller and "
		     "\"ibwatch scan\" read it, from NVIDIA's devices that run no subnet manager",
		     n - told, n);
	return exit_status(call, topology_is_current);
}

const struct command inventory_command = {
	.name = "inventory",
	.operands = "[NODE...]",
	.max_operands = ANY_NUMBER,
	.answers = "Which models and firmware are there?",
	.example = "inventory 'gpu*'",
	.run = run,
};
