// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "plan.h"
#include "tools/import/capture.h"

static struct plan_end end_of(const struct port *port)
{
	const struct node_info *info = &port->node->info;

	return (struct plan_end){ .name = format("%s", port->node->name),
				  .guid = info->guid,
				  .port_guid = port->info.guid,
				  .num = port->num,
				  .kind = info->kind,
				  .last_port = info->last_port };
}

/* A dump also knows cables that are down, and those are not part of the plan. */
static void add_cables(struct plan *plan, struct node *node, const char *path)
{
	for_each_port(port, node)
		if (port->num && port_is_up(port) && port_is_cabled(port))
			*APPEND(plan->cables, plan->count) =
				(struct plan_cable){
					{ end_of(port), end_of(port->peer) },
					port_rate(port),
					{ path, capture_line(node, port->num) }
				};
}

static bool read_capture(struct plan *plan, struct text_file *f)
{
	struct capture c = { .fabric.without_counters = true };
	bool ok = capture_read(&c, f);

	if (ok) {
		for_each_node(node, &c.fabric)
			add_cables(plan, node, f->path);
		plan->is_whole = true;
	}
	if (ok && c.remarks.count)
		fail(&plan->remark, "%s", c.remarks.list[0]);
	capture_free(&c);
	return ok;
}

static bool read_any_format(struct plan *plan, struct text_file *f)
{
	unsigned int header = 0;

	for (f->at = 0; f->at < f->count; f->at++) {
		const char *line = f->lines[f->at];

		if (capture_format_of(line))
			return read_capture(plan, f);
		if (is_port_list_line(line))
			return read_port_list(plan, f);
		if (is_sheet_header(line))
			return read_sheet(plan, f);
		if (strcasestr(line, "StartDevice") ||
		    strcasestr(line, "EndDevice"))
			header = f->at + 1;
	}
	if (header)
		return fail_at(
			f->fault, (struct origin){ f->path, header },
			"the header needs StartDevice, StartPort, EndDevice and "
			"EndPort, with commas, semicolons, tabs or bars between them");
	return fail_at(
		f->fault, (struct origin){ f->path, f->count ? f->count : 1 },
		"no node in the file; expected the output of ibnetdiscover or "
		"ibnetdiscover -p, a .db_csv of ibdiagnet, a dump, or a table with the columns StartDevice, "
		"StartPort, EndDevice and EndPort");
}

bool plan_parse(struct plan *plan, const char *path, const char *text,
		struct fault *fault)
{
	char *copy = must(strdup(text));
	struct text_file f = text_file_of(path, copy, fault);
	size_t before = plan->count;
	bool ok = read_any_format(plan, &f);

	if (ok && plan->count == before)
		ok = fail_at(fault, (struct origin){ path, f.count },
			     "no cable in the file; is it cut short?");
	free(f.lines);
	free(copy);
	return ok;
}

bool plan_text(const char *path, struct buf *text, struct fault *fault)
{
	char *file = capture_path(path, fault);
	bool ok = file && read_site_file(file, PLAN_SIZE_LIMIT, text, fault);

	free(file);
	return ok;
}

bool plan_read(struct plan *plan, const char *path, struct fault *fault)
{
	struct buf text = { 0 };
	bool ok = plan_text(path, &text, fault) &&
		  plan_parse(plan, path, buf_text(&text), fault);

	buf_free(&text);
	return ok;
}

void plan_free(struct plan *plan)
{
	for (size_t i = 0; i < 2 * plan->count; i++) {
		free(plan->cables[i / 2].ends[i % 2].name);
		free(plan->cables[i / 2].ends[i % 2].label);
		free(plan->cables[i / 2].ends[i % 2].location);
	}
	free(plan->cables);
	*plan = (struct plan){ 0 };
}
