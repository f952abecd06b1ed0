// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* The findings that are work for the machine room, in the order to do them. */
#include "report.h"

#include <math.h>

static void put_row(FILE *out, struct view v)
{
	const struct finding *f = v.finding;
	const struct symptom *lead = lead_of(v);
	const struct port *port = lead->host ? NULL : lead->port,
			  *peer = peer_of(port);
	char *summary = summary_sentence(lead);
	struct buf hosts = { 0 };

	fprintf(out, "%s,%s,%s", severity_names[severity_of_view(v)],
		cause_names[lead->cause], time_text(f->opened).s);
	put_end_cells(out, subject_of(lead, 0));
	put_end_cells(out, subject_of(lead, 1));
	put_cell(out, lead->action.data, false);
	put_cell(out, summary, false);
	fprintf(out, ",%s,%s,%s", f->drain ? "yes" : "no",
		f->mark ? mark_names[f->mark->kind] : "", f->id.s);
	put_cell(out, port ? panel_label(port).s : "", true);
	put_cell(out, peer ? panel_label(peer).s : "", true);
	put_cell(out, f->cable.part, true);
	fprintf(out, f->cable.length > 0 ? ",%g" : ",",
		round(10.0 * f->cable.length) / 10);
	put_cell(out, f->cable.serial, true);
	put_cell(out, location_of(f, lead->port), true);
	put_cell(out, location_of(f, peer), true);
	put_cell(out, f->has_pull ? pull_names[f->pull] : "", false);
	for_each_in(host, &f->drain_first)
		buf_printf(&hosts, "%s%s", hosts.len ? "," : "", *host);
	put_cell(out, buf_text(&hosts), true);
	put_cell(out, f->part ? part_names[f->part] : "", false);
	fputs("\r\n", out);
	buf_free(&hosts);
	free(summary);
}

struct row {
	struct view view;
	size_t rank,
		rank_of_switch; /* the second is that of its switch's worst row */
};

struct rows {
	struct row *list;
	size_t count;
};

static int by_turn(const void *x, const void *y)
{
	const struct row *a = x, *b = y;

	if (a->view.finding->pull != b->view.finding->pull)
		return COMPARE(a->view.finding->pull, b->view.finding->pull);
	return a->rank_of_switch != b->rank_of_switch ?
		       COMPARE(a->rank_of_switch, b->rank_of_switch) :
		       COMPARE(a->rank, b->rank);
}

static bool has_work(struct view v)
{
	if (v.finding->incident && v.finding->incident->closed)
		return false;
	return v.finding->part ||
	       (severity_of_view(v) > INFO && !lead_of(v)->is_proving);
}

/* Of a trunk's two switches, the one at which it is named. */
static const struct node *switch_at(const struct port *port)
{
	if (port && port->node->info.kind != SWITCH)
		port = peer_of(port);
	return port ? port->node : NULL;
}

/* The safe rows come first, as they can all be out at once. Those of one switch stay together. */
static struct rows list_work(const struct answer *a)
{
	size_t *first_rank = NEW_ARRAY(
		size_t, N_PULLS * a->judgement->snapshot.fabric.count);
	struct rows rows = { 0 };

	for_each_in(f, &a->findings) {
		const struct node *node = switch_at(lead_of(f->view)->port);
		size_t rank = rows.count + 1,
		       *first = node ? &first_rank[N_PULLS * node->index +
						   f->view.finding->pull] :
				       &rank;

		if (!has_work(f->view) && !f->where)
			continue;
		*first = *first ? *first : rank;
		*PUSH(&rows) = (struct row){ .view = f->view,
					     .rank = rank,
					     .rank_of_switch = *first };
	}
	SORT(rows.list, rows.count, by_turn);
	free(first_rank);
	return rows;
}

json_t *work_list_json(const struct answer *a)
{
	struct rows rows = list_work(a);
	json_t *ids = json_array();

	for_each_in(row, &rows)
		json_array_append_new(ids,
				      json_string(row->view.finding->id.s));
	free(rows.list);
	return ids;
}

void report_csv(FILE *out, const struct answer *a)
{
	struct rows rows = list_work(a);

	fputs("severity,cause,since,node,port,guid,peer,peer_port,peer_guid,action,"
	      "summary,drain,mark,id,label,peer_label,part,length,serial,location,"
	      "peer_location,pull,drain_first,act_on\r\n",
	      out);
	for_each_in(row, &rows)
		put_row(out, row->view);
	free(rows.list);
}
