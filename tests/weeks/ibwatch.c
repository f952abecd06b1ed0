// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* A site that does as ibwatch says: whom it drains, what it advises, and how it is told. */
#include "pace.h"
#include "tools/report/report.h"

/* As the Slurm scripts do: a host is resumed on "ok", and "unknown" changes nothing. */
static void drain_hosts(struct season *s, const struct judgement *j)
{
	char *lines, drain[32], unknown[32];
	size_t size;
	FILE *out = must(open_memstream(&lines, &size));

	report_drain(out, j, NULL);
	fclose(out);
	for (int host = 1; host < HOSTS; host++) {
		const char *line;

		sprintf(drain, "host%d drain:", host);
		sprintf(unknown, "host%d unknown:", host);
		line = strstr(lines, drain);
		if (line && !s->hosts[host].is_drained)
			write_down(s, NULL, "ibwatch: %.*s",
				   (int)strcspn(line, "\n"), line);
		if (line || !strstr(lines, unknown))
			s->hosts[host].is_drained = line;
	}
	free(lines);
}

static bool says(const struct finding *f, const char *words)
{
	for_each_in(symptom, &f->symptoms)
		if (symptom->severity > INFO &&
		    strstr(symptom->action.data, words))
			return true;
	return false;
}

static const struct host_link *first_link_of(struct season *s,
					     const struct finding *f)
{
	for_each_host_link(link, s)
		if (has_place(&f->incident->links, place_of_cable(link->cable)))
			return link;
	return NULL;
}

/* Returns whether a finding asks for work on the link. */
static bool read_errand(struct season *s, const struct host_link *link,
			const struct finding *f, struct errand *errand)
{
	static const enum handiwork works[N_WORKS] = {
		[RESEATED] = DO_RESEAT,	  [CLEANED] = DO_CLEAN,
		[NEW_CABLE] = DO_CABLE,	  [NEW_MODULE] = DO_MODULE,
		[NEW_PORT] = DO_PORT,	  [NEW_ADAPTER] = DO_ADAPTER,
		[NEW_SWITCH] = DO_SWITCH,
	};

	/* One visit replaces a switch for all of its links. */
	if (f->work == NEW_SWITCH && link != first_link_of(s, f))
		return false;
	*errand = (struct errand){ works[f->work],
				   f->work_at && f->work_at->node->info.kind ==
							 HOST };
	/* All cables of the model are fibres. */
	if (says(f, "clean it if it is a fibre"))
		errand->work = DO_CLEAN;
	else if (!f->work)
		return f->symptoms.list->severity > INFO &&
		       (says(f, "Reseat the cable") ||
			says(f, "Check the host's power, cooling"));
	return true;
}

static void follow_advice(struct season *s, const struct judgement *j,
			  struct host_link *link)
{
	const struct finding *f =
		finding_at(&j->findings, place_of_cable(link->cable));
	struct errand errand;

	/* That takes a command, and no visit. */
	if (f && says(f, "Clear the counter"))
		clear_counters(link->cable);
	if (!f || !read_errand(s, link, f, &errand)) {
		call_off_technician(s, link);
		return;
	}
	if (link->call == NOBODY_CALLED)
		write_down(s, link, "ibwatch: %s",
			   f->symptoms.list->summary.data);
	call_technician(s, link, errand);
}

static void act_on(void *season, const struct judgement *j)
{
	struct season *s = season;

	drain_hosts(s, j);
	if (j->sight == SEES_ALL)
		for_each_host_link(link, s)
			follow_advice(s, j, link);
}

static void mark(struct season *s, enum mark_kind kind, struct place place,
		 double length)
{
	show_topology(&s->site);
	make_quick_mark(&s->site, kind, place, (int64_t)(1000 * length));
}

static void visited(struct season *s, struct host_link *link, bool is_told)
{
	if (is_told)
		mark(s, REPAIRED, place_of_cable(link->cable), 0);
	pace_stir(s);
}

static void chore_done(struct season *s, const struct chore *c)
{
	if (c->is_marked)
		mark(s, MAINTENANCE,
		     c->kind == BEGIN_ON_LINK ?
			     place_of_cable(s->links[c->target].cable) :
			     place_of_node(s->cluster->devices[c->target].guid),
		     c->length);
	if (c->kind == RESTART_COLLECTOR) {
		stop_collector(&s->site);
		start_collector(&s->site);
	} else if (c->kind == RESTART_DAEMON) {
		stop_daemon(&s->site);
		start_daemon(&s->site);
	}
	pace_stir(s);
}

static void start(struct season *s, bool is_poller)
{
	s->site.setup = (struct setup){ SWEEP_TIME, is_poller,
					.tells_uptimes = is_poller,
					.tells_traffic = is_poller,
					.tells_modules = is_poller };
	s->site.judged = act_on;
	s->site.context = s;
	site_start(&s->site);
	pace_start();
}

static void start_plugin(struct season *s)
{
	start(s, false);
}

static void start_poller(struct season *s)
{
	start(s, true);
}

static void stop(struct season *s)
{
	site_stop(&s->site);
}

const struct policy plugin_policy = { "plugin",	 start_plugin, stop,
				      pace_look, pace_changed, chore_done,
				      visited };
const struct policy poller_policy = { "poller",	 start_poller, stop,
				      pace_look, pace_changed, chore_done,
				      visited };
