// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "command.h"
#include "tools/client/health.h"
#include "tools/names/hosts.h"
#include "tools/plan/compare.h"

static json_t *rate_at(const struct port *port)
{
	return port ? rate_json(port_rate(port)) : json_null();
}

static void emit_difference(const struct difference *d, const char *summary,
			    const char *action)
{
	json_t *record = json_pack(
		"{ss ss so so so so so ss ss*}", "type", "difference", "kind",
		difference_names[d->kind], "port", planned_port_json(d->port),
		"peer", planned_port_json(d->peer), "planned_peer",
		planned_port_json(d->planned_peer), "rate",
		rate_at(d->peer ? d->port : NULL), "planned_rate",
		rate_at(d->planned_peer), "summary", summary, "action", action);

	if (d->cables)
		json_object_set_new(record, "cables",
				    json_integer((json_int_t)d->cables));
	if (d->crossed)
		json_object_set_new(
			record, "crossed",
			json_pack("{so so}", "port",
				  planned_port_json(d->crossed), "peer",
				  planned_port_json(d->crossed->peer)));
	emit(record);
}

static void print(const struct difference *d, bool json)
{
	char *summary = difference_text(d), *action = difference_action(d);

	if (json)
		emit_difference(d, summary, action);
	else
		printf("%s%-12s%s%s%s%s\n", paint(YELLOW),
		       difference_names[d->kind], paint(PLAIN), summary,
		       d->crossed ? ". " : "", d->crossed ? action : "");
	free(summary);
	free(action);
}

static void read_plan(struct plan *plan, const char *path)
{
	struct fault fault;

	if (!plan_read(plan, path, &fault))
		die("%s", fault.text);
	if (*plan->remark.text)
		note("%s", plan->remark.text);
	*plan->remark.text = '\0';
}

static void need_layout(struct layout *layout, const struct plan *plan,
			const struct fabric *fabric, bool is_sketch)
{
	lay_out(layout, plan, fabric, is_sketch);
	texts_note(&layout->faults);
	if (layout->n_faults)
		quit(EXIT_UNKNOWN);
}

/* Either file may have the GUIDs that the other's names stand for. */
static void read_against(struct layout *layout, const char *path,
			 const struct plan *plan)
{
	struct plan against = { 0 };
	struct layout sketch;

	read_plan(&against, path);
	lay_out(&sketch, plan, &(struct fabric){ 0 }, true);
	need_layout(layout, &against, &sketch.fabric, true);
	/* The file stands for the fabric, so a cable that it lacks is missing. */
	for_each_node(node, &layout->fabric)
		for_each_port(port, node)
			port->state = port->peer ? LINK_UP : LINK_DOWN;
	layout_free(&sketch);
	plan_free(&against);
}

static const struct fabric *need_fabric(struct call *call)
{
	const struct snapshot *s =
		need_snapshot(call, &(struct query){ .counters = "none" });
	struct fault fault;

	if (!topology_is_current(s->status, &fault))
		die("%s", fault.text);
	return &s->fabric;
}

static int run(struct call *call)
{
	const char *path = option(call, "against");
	int status = EXIT_FINE;
	struct layout planned, against = { 0 };
	const struct fabric *live;
	struct differences found;
	struct plan plan = { 0 };

	for (size_t i = 0; i < call->n_operands; i++)
		read_plan(&plan, call->operands[i]);
	if (path)
		read_against(&against, path, &plan);
	live = path ? &against.fabric : need_fabric(call);
	need_layout(&planned, &plan, live, path);
	found = compare_plan(&planned, live);
	for_each_difference(d, &found) {
		/* A spreadsheet has cables, and not the links inside switches. */
		if (path && !d->peer &&
		    is_aggregation_node(d->planned_peer->node))
			continue;
		if (path && d->kind == UNREACHABLE)
			d->kind = MISSING;
		print(d, call->json);
		status = EXIT_WARNING;
	}
	free(found.list);
	layout_free(&planned);
	layout_free(&against);
	plan_free(&plan);
	return status;
}

const struct command diff_command = {
	.name = "diff",
	.operands = "PLAN...",
	.min_operands = 1,
	.max_operands = ANY_NUMBER,
	.answers = "How does the cabling differ from the plan?",
	.example = "topology --format csv > plan.csv; ibwatch diff plan.csv",
	.options = {
		{ "against", 0, "FILE", "compare with this plan, in place of the fabric" },
	},
	.run = run,
};
