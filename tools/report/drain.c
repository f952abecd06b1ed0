// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB

#include <ctype.h>
#include <inttypes.h>

#include "report.h"
#include "tools/metrics/export.h"
#include "tools/names/hosts.h"

#define MARKS_TO_LIST 500
#define REASON_LIMIT 200

static bool is_drained(const struct judgement *j, const struct host *host)
{
	return j->sight <= SEES_CABLING && host->drain.finding;
}

/* Whether a host that is not drained may be called fine; if not, why. */
static bool is_sure(const struct judgement *j, const struct host *host,
		    const char *doubt, struct fault *why)
{
	struct answer answer = { j, .scoped = true };

	answer_weigh(&answer, &host->unknowns, doubt);
	*why = answer.why;
	answer_free(&answer);
	return !answer.is_unsure;
}

static void put_reason(FILE *out, const char *text)
{
	for (size_t n = 0; *text && *text != '\n' && n < REASON_LIMIT; text++) {
		bool plain = (*text > 0 && isalnum(*text)) ||
			     strchr(" .,:/_=+-", *text);

		if (plain || !strchr("\"'()", *text))
			n += putc(plain		      ? *text :
				  strchr(";?", *text) ? ',' :
							'_',
				  out) != EOF;
	}
	putc('\n', out);
}

static void put_verdict(FILE *out, const struct judgement *j,
			const struct host *host, const char *doubt)
{
	struct fault why;

	if (is_drained(j, host)) {
		char *heading = finding_heading(host->drain);

		fprintf(out, "drain: %s %s: ",
			severity_names[severity_of_view(host->drain)],
			cause_names[lead_of(host->drain)->cause]);
		if (lead_of(host->drain)->is_proving)
			fputs("the repair is not proven yet: ", out);
		put_reason(out, heading);
		free(heading);
	} else if (is_sure(j, host, doubt, &why)) {
		fputs("ok\n", out);
	} else {
		fputs("unknown: ", out);
		put_reason(out, why.text);
	}
}

void report_check(FILE *out, const struct answer *a, const char *doubt)
{
	const struct judgement *j = a->judgement;
	struct host sum = { 0 };

	for_each_in(host, &j->hosts) {
		bool is_chosen = false;

		for_each_adapter(adapter, host->node, j->survey.hosts)
			is_chosen |= a->chosen[adapter->index];
		if (is_chosen)
			add_host(&sum, host);
	}
	put_verdict(out, j, &sum, a->misnamed ? a->why.text : doubt);
}

/* What no host name should have is written as in a URL. */
static void put_host(FILE *out, const char *host)
{
	for (const char *p = host; *p; p++) {
		/* Slurm gives a meaning of its own to a name such as ALL. */
		bool is_plain =
			((*p > 0 && isalnum(*p)) || strchr("._-", *p)) &&
			(p > host || is_plain_host_name(host));

		fprintf(out, is_plain ? "%c" : "%%%02X", (unsigned char)*p);
	}
}

size_t report_drain(FILE *out, const struct judgement *j, const char *doubt)
{
	struct fault unused;
	size_t count = 0;

	for_each_in(host, &j->hosts) {
		if (!host->node->host)
			continue;
		count++;
		if (!is_drained(j, host) && is_sure(j, host, doubt, &unused))
			continue;
		put_host(out, host->node->host);
		putc(' ', out);
		put_verdict(out, j, host, doubt);
	}
	return count;
}

void report_drain_prometheus(FILE *out, const struct judgement *j)
{
	prometheus_family(out, "ibwatch_host_drain", "gauge",
			  "1 for each host that should take no job.");
	for_each_in(host, &j->hosts) {
		if (!host->node->host || !is_drained(j, host))
			continue;
		fputs("ibwatch_host_drain{host=\"", out);
		put_host(out, host->node->host);
		fputs("\"} 1\n", out);
	}
}

static bool is_chosen(const bool *chosen, const struct node *node)
{
	return chosen ? chosen[node->index] : name_tells_host(node);
}

void list_marks(struct buf *ids, const struct judgement *j, const bool *chosen)
{
	int64_t *list = NULL;
	size_t count = 0, listed = 0;

	for_each_in(s, &j->set_aside)
		if (is_chosen(chosen, s->port->node) ||
		    is_chosen(chosen, s->port->peer->node))
			*APPEND(list, count) = s->mark->id;
	for_each_in(f, &j->findings)
		for_each_in(node, &f->nodes)
			if (f->mark && is_chosen(chosen, *node))
				*APPEND(list, count) = f->mark->id;
	SORT(list, count, by_number);
	for (size_t i = 0; i < count && listed <= MARKS_TO_LIST; i++) {
		if (i && list[i] == list[i - 1])
			continue;
		buf_str(ids, i ? ", " : "");
		if (listed++ < MARKS_TO_LIST)
			buf_printf(ids, "%" PRId64, list[i]);
		else
			buf_str(ids, "more");
	}
	free(list);
}
