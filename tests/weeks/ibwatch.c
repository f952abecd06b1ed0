// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* A site that does as ibwatch says: whom it drains, what it advises, and how it is told. */
#include "pace.h"
#include "tools/diagnose/drain.h"

/* How often each link's technician has been told to try other ports. */
static size_t ports_tried[HOST_LINKS];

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

/* Returns whether the advice asks for work on the link. */
static bool read_advice(const struct symptom *lead,
			const struct host_link *link, size_t tried,
			struct errand *errand)
{
	static const enum handiwork other_ports[] = { DO_PORT, DO_ADAPTER,
						      DO_SWITCH };
	static const struct {
		const char *words;
		enum handiwork work;
	} phrases[] = {
		{ "Reseat the", DO_RESEAT },
		{ "reseat the cable", DO_RESEAT },
		{ "reseat or replace", DO_RESEAT },
		{ "cable is in place", DO_RESEAT },
		{ "Clean the fibre", DO_CLEAN },
		{ "Replace the cable", DO_CABLE },
		{ "Replace it", DO_CABLE },
		{ "Replace this module", DO_MODULE },
		{ "Try other ports", DO_PORT },
		{ "Keep the cable", DO_PORT },
	};

	for (size_t i = 0; i < ARRAY_SIZE(phrases); i++) {
		if (!strstr(lead->action.data, phrases[i].words))
			continue;
		errand->work = phrases[i].work;
		errand->end = lead->port->node->info.guid ==
			      link->cable->ends[1]->device->guid;
		if (errand->work == DO_PORT)
			errand->work =
				other_ports[tried % ARRAY_SIZE(other_ports)];
		return true;
	}
	return false;
}

static void follow_advice(struct season *s, const struct judgement *j,
			  struct host_link *link)
{
	const struct finding *f =
		finding_at(&j->findings, place_of_cable(link->cable));
	struct errand errand;

	for (size_t i = 0; f && i < f->symptoms.count; i++) {
		const struct symptom *symptom = &f->symptoms.list[i];

		if (symptom->severity == INFO)
			break;
		/* That takes a command, and no visit. */
		if (strstr(symptom->action.data, "Clear the counter"))
			clear_counters(link->cable);
		if (!read_advice(symptom, link, ports_tried[link - s->links],
				 &errand))
			continue;
		if (link->call == NOBODY_CALLED)
			write_down(s, link, "ibwatch: %.*s",
				   (int)symptom->summary.len,
				   symptom->summary.data);
		call_technician(s, link, errand);
		return;
	}
	call_off_technician(s, link);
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
	ports_tried[link - s->links] += link->errand.work >= DO_PORT;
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
	memset(ports_tried, 0, sizeof(ports_tried));
	s->site.setup = (struct setup){ SWEEP_TIME, is_poller,
					.tells_uptimes = is_poller,
					.tells_traffic = is_poller,
					.tells_modules = is_poller };
	s->site.judged = act_on;
	s->site.context = s;
	site_start(&s->site);
	pace_start(s);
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
