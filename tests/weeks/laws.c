// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* What must be true of every verdict, whatever the story. */
#include <inttypes.h>

#include "tools/report/report.h"
#include "tools/ingest/whole_fabric.h"
#include "week.h"

void write_diary(struct week *w, const char *format, ...)
{
	va_list args;

	buf_printf(&w->diary, "  %s ", time_text(unix_ms()).s);
	va_start(args, format);
	buf_vprintf(&w->diary, format, args);
	va_end(args);
	buf_str(&w->diary, "\n");
}

static void break_law(struct week *w, const char *law, const char *details)
{
	if (*w->broken_law.text)
		return;
	fail(&w->broken_law, "%s", law);
	write_diary(w, "BROKEN: %s\n%s", law, details);
}

static void break_law_by(struct week *w, const char *law,
			 const struct finding *f)
{
	char *text, *heading = finding_heading((struct view){ f });
	size_t size;
	FILE *out = must(open_memstream(&text, &size));

	fprintf(out, "%s\n", heading);
	print_finding_body(out, (struct view){ f });
	fclose(out);
	break_law(w, law, text);
	free(heading);
	free(text);
}

static bool is_on_suspect(const struct week *w, const struct finding *f)
{
	return w->suspect && same_place(f->place, place_of_cable(w->suspect));
}

/* A line for each finding, with all that a scheduler or an alert acts on. */
static char *list_findings(const struct judgement *j)
{
	struct buf b = { 0 };

	for_each_in(f, &j->findings) {
		const struct symptom *lead = f->symptoms.list;
		char *heading;

		/* What is held is worded as it was at its worst, which may have come later. */
		if (f->incident && !f->incident->closed &&
		    (is_held(f->incident) || lead->is_proving)) {
			buf_printf(&b, "    %s%s: %s\n", f->id.s,
				   f->drain ? " drains" : "",
				   severity_names[lead->severity]);
			continue;
		}
		heading = finding_heading((struct view){ f });

		buf_printf(&b, "    %s%s:", heading, f->drain ? " drains" : "");
		for_each_in(s, &f->symptoms)
			buf_printf(&b, " %s %s", severity_names[s->severity],
				   cause_names[s->cause]);
		buf_str(&b, "\n");
		free(heading);
	}
	buf_str(&b, "    and no more\n");
	return buf_text(&b);
}

/* A cable that is sound now keeps its host drained if two repairs of it have failed. */
static bool is_wary_probation(const struct finding *f)
{
	return f->incident && state_of(f->incident) == PROBATION &&
	       count_failures(f->incident) >= 2;
}

void check_judgement(void *week, const struct judgement *j)
{
	struct week *w = week;

	w->counts->judgements++;
	for_each_in(f, &j->findings)
		for_each_in(s, &f->symptoms)
			if ((s->cause == CAUSE_PHYSICAL ||
			     s->cause == CAUSE_FLAPPING) &&
			    s->for_its_host > INFO && !is_on_suspect(w, f) &&
			    !is_wary_probation(f))
				break_law_by(
					w,
					"routine work has blamed a sound cable",
					f);
	if (w->must_stay_open) {
		const struct finding *f =
			finding_at(&j->findings, place_of_cable(w->suspect));

		if (!f || f->worst_for_host->for_its_host == INFO)
			break_law(w, "a mark alone has cleared a fault", "");
	}
	if (w->is_to_remember && j->sight == SEES_ALL &&
	    !roll(&w->site.cluster, 0, 5)) {
		w->remembered[w->n_remembered++] =
			(struct verdict_then){ j->time, list_findings(j) };
		w->is_to_remember = false;
	}
}

static void compare_with_command(struct week *w, const char *law,
				 const char *daemon, int64_t until)
{
	char *command, *both;
	struct inquiry q;

	ask_command(&w->site, &q, until);
	command = list_findings(&q.judgement);
	both = format("  the daemon, at %s:\n%s  the command:\n%s",
		      time_text(q.judgement.time).s, daemon, command);
	if (strcmp(daemon, command) != 0)
		break_law(w, law, both);
	w->counts->comparisons++;
	free(both);
	free(command);
	inquiry_free(&q);
}

/* A dead cable's host is dark if it has no other, and that is told to whoever asks. */
static void check_fault_is_found(struct week *w, const struct judgement *j)
{
	static const enum cause causes[N_FAULTS] = {
		[HAS_BIT_ERRORS] = CAUSE_PHYSICAL,
		[FLAPS_OFTEN] = CAUSE_FLAPPING,
		[DEAD_CABLE] = CAUSE_LINK_DOWN,
		[NARROW_CABLE] = CAUSE_DEGRADED,
	};
	const struct finding *f =
		finding_at(&j->findings, place_of_cable(w->suspect));
	int host = w->suspect->ends[1]->device->host;
	bool is_found = false;
	char name[16];

	for (size_t i = 0; f && i < f->symptoms.count; i++)
		is_found |= f->symptoms.list[i].for_its_host > INFO &&
			    f->symptoms.list[i].cause == causes[w->fault];
	/* Once its drop counters stand full, only the noise of its drops shows. */
	is_found |= w->fault == FLAPS_OFTEN &&
		    w->suspect->ends[0]->counters.drops == UINT8_MAX && f &&
		    f->incident && state_of(f->incident) <= PROVING &&
		    f->incident->held_for == CAUSE_FLAPPING;
	if (!is_found) {
		char *all = list_findings(j);

		break_law(w, "a fault has not been found", all);
		free(all);
		return;
	}
	sprintf(name, "host%d", host);
	if (f->drain != (host >= 0) || f->hosts.count != (host >= 0) ||
	    (host >= 0 && strcmp(f->hosts.list[0], name) != 0))
		break_law_by(w, "a fault does not drain exactly its host", f);
}

void check_at_rest(struct week *w)
{
	const struct judgement *j = &w->site.daemon.latest->judgement;
	char *findings = list_findings(j);

	if (j->sight != SEES_ALL)
		break_law(w, "the daemon does not see the fabric", j->why.text);
	for_each_in(f, &j->findings)
		if (f->worst_for_host->for_its_host > INFO &&
		    !is_on_suspect(w, f) && !is_wary_probation(f))
			break_law_by(
				w,
				"routine work has left a warning or a drained host",
				f);
	if (w->fault)
		check_fault_is_found(w, j);
	compare_with_command(w, "the daemon and the command disagree", findings,
			     0);
	free(findings);
}

void check_past_verdicts(struct week *w)
{
	while (w->n_remembered) {
		struct verdict_then *then = &w->remembered[--w->n_remembered];

		compare_with_command(
			w, "--until disagrees with what the daemon said then",
			then->findings, then->time);
		free(then->findings);
	}
}

static enum severity severity_at(const struct judgement *j, struct place place,
				 bool *any)
{
	const struct finding *f = finding_at(&j->findings, place);

	*any = f;
	return f ? f->worst_for_host->for_its_host : INFO;
}

void mark_and_check(struct week *w, enum mark_kind kind,
		    const struct cable *cable, int64_t length_ms)
{
	struct published *before = published_take(&w->site.daemon);

	make_mark(&w->site, kind, place_of_cable(cable), length_ms);
	for_each_in(f, &w->site.daemon.latest->judgement.findings) {
		bool had_one;
		enum severity was =
			severity_at(&before->judgement, f->place, &had_one);

		if (!same_place(f->place, place_of_cable(cable)) &&
		    (!had_one || f->worst_for_host->for_its_host > was))
			break_law_by(w, "a mark has worsened another cable", f);
	}
	published_release(&w->site.daemon, before);
}

/* Those of the last half day, so that none ages out between two calls. */
static char *list_explanations(struct week *w, int64_t since)
{
	struct hash_table outages;
	struct buf b = { 0 };
	struct inquiry q;

	ask_command(&w->site, &q, 0);
	outages = explain_outages(
		&(struct scope){ &q.intake.timeline, &q.intake.inventory,
				 q.judgement.snapshot.status, since, PRESENT });
	buf_printf(&b, "%" PRId64 "\n", since);
	for_each_in_table(struct outages, link, &outages)
		for_each_in(o, link)
			if (o->earliest >= since && o->explanation != PENDING &&
			    o->to != ONGOING &&
			    !(w->suspect &&
			      same_place(link->place,
					 place_of_cable(w->suspect))))
				buf_printf(&b, "%s at %" PRId64 ": %d\n",
					   id_of_place(link->place).s,
					   o->noticed.time, o->explanation);
	outage_table_free(&outages);
	inquiry_free(&q);
	return buf_text(&b);
}

char *explanations_before(struct week *w)
{
	return list_explanations(w, unix_ms() - DAY_MS / 2);
}

void check_explanations_stay(struct week *w, char *before)
{
	char *after = list_explanations(w, strtoll(before, NULL, 10));
	char *rest = before, *line;

	while ((line = strsep(&rest, "\n")))
		if (!strstr(after, line))
			break_law(w,
				  "recabling has changed a settled explanation",
				  line);
	free(before);
	free(after);
}
