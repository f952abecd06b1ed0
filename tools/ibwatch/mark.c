// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include <inttypes.h>
#include <pwd.h>
#include <stdlib.h>
#include <unistd.h>

#include "command.h"
#include "tools/judge/judgement.h"
#include "tools/report/report.h"
#include "tools/names/parts.h"

struct marking {
	struct mark mark; /* what they all share */
	struct database db;
	struct answer answer;
	const struct port *only; /* the port that NUM names, or NULL */
	struct hash_table places; /* that have been marked */
	size_t count; /* of rows stored */
	struct node **chips; /* see group_chips() */
	bool json;
};

static void open_db(struct database *db, const struct call *call,
		    enum access access)
{
	bool optional;
	const char *path = usual_db(call, &optional);

	if (!path)
		die("marks are kept in the database of ibwatchd; name it with --db");
	if (!database_open(db, path, access))
		die("%s", db->fault.text);
}

static void commit(struct database *db)
{
	if (!database_end(db))
		die("%s", db->fault.text);
	marks_back_up(db);
	database_close(db);
}

static json_t *mark_record(const struct mark *m)
{
	json_t *record = json_pack("{ss}", "type", "mark"),
	       *members = mark_json(m);

	json_object_update(record, members);
	json_decref(members);
	json_object_set_new(record, "place", json_string(m->place_text));
	json_object_set_new(record, "finding",
			    json_string(id_of_place(m->place).s));
	json_object_set_new(record, "rate", rate_json(m->rate));
	json_object_set_new(record, "did", text_json(work_names[m->did]));
	return record;
}

static int by_id(const void *x, const void *y)
{
	return COMPARE(((const struct mark *)x)->row,
		       ((const struct mark *)y)->row);
}

static int list(const struct call *call)
{
	struct libscols_table *table = table_create(CELLS(
		">ID", "KIND", "MADE", "UNTIL", "BY", "WHERE", "MESSAGE"));
	struct marks marks = { 0 };
	struct database db;

	open_db(&db, call, READER);
	marks_load(&marks, &db);
	if (db.failed)
		die("%s", db.fault.text);
	database_close(&db);
	SORT(marks.list, marks.count, by_id);
	for_each_in(m, &marks) {
		char id[24];

		if (!mark_holds(m, unix_ms()))
			continue;
		sprintf(id, "%" PRId64, m->id);
		if (call->json)
			emit(mark_record(m));
		else
			table_add(table,
				  CELLS(id, mark_names[m->kind],
					time_text(m->time).s,
					m->until ? time_text(m->until).s : "-",
					m->who, m->place_text, m->message));
	}
	table_print(table);
	marks_free(&marks);
	return EXIT_FINE;
}

static int undo(const struct call *call)
{
	uint64_t id =
		whole_number("a mark's id", option(call, "undo"), INT64_MAX);
	struct database db;
	bool found;

	open_db(&db, call, WRITER);
	database_begin(&db, WRITER);
	found = mark_undo(&db, (int64_t)id, unix_ms());
	commit(&db);
	if (!found)
		die("there is no mark %" PRIu64 "; see --list", id);
	return EXIT_FINE;
}

static void store(struct marking *m, struct place place, char *text)
{
	if (!hash_find(&m->places, &place)) {
		item_at(&m->places, place, sizeof(place));
		place_mark(&m->mark, m->answer.judgement, place);
		m->mark.place_text = text;
		mark_store(&m->db, &m->mark);
		m->count++;
	}
	free(text);
}

static void store_cable(struct marking *m, const struct port *port)
{
	store(m, place_of(port),
	      format("%s to %s", port_text(port).s,
		     port_text(port_is_cabled(port) ? port->peer : NULL).s));
}

static void store_node(struct marking *m, const struct node *node)
{
	store(m, (struct place){ { node->info.guid } },
	      format("%s", node_text(node).s));
}

static void mark_known(struct marking *m)
{
	for_each_in(shown, &m->answer.findings) {
		const struct finding *f = shown->view.finding;
		const struct symptom *worst = f->symptoms.list;

		/* A host's neighbour is not known to be dead because the host is. */
		if (!worst->port ||
		    (m->only && f != finding_at(&m->answer.judgement->findings,
						place_of(m->only))) ||
		    (!worst->port->num &&
		     !m->answer.chosen[worst->port->node->index]))
			continue;
		store(m, f->place, finding_heading(shown->view));
	}
	if (!m->places.count)
		die("there is no finding to mark as known");
}

static void retire_cable(struct marking *m, const struct port *port)
{
	bool up = port->state == LINK_UP;

	if ((!port_is_cabled(port) && port != m->only) ||
	    (up && !port->rate_check.reason))
		return;
	m->mark.rate = up ? link_rate(port) : (struct rate){ 0 };
	store_cable(m, port);
	m->mark.rate = (struct rate){ 0 };
}

/* Whoever pulls a link pulls the others of its cable, and of its modules. */
static void mark_cable(struct marking *m, const struct port *port)
{
	const struct mates none = { 0 };
	bool is_work = m->mark.kind != RETIRED && port_is_cabled(port);
	const struct mates all[] = {
		{ { port }, 1 },
		cable_mates(port, m->chips),
		is_work ? module_mates(port) : none,
		is_work ? module_mates(port->peer) : none,
	};

	for (size_t i = 0; i < ARRAY_SIZE(all); i++)
		for (size_t k = 0; k < all[i].count; k++)
			if (!i || port_is_cabled(all[i].list[k]))
				(m->mark.kind == RETIRED ?
					 retire_cable :
					 store_cable)(m, all[i].list[k]);
}

/* `port` is a leaf's port 0, or a rail of a host. */
static void accept_absence(struct marking *m, const struct symptom *s,
			   const struct port *port)
{
	const struct place place = place_of(port);
	const struct node *owner = port->node;

	if (m->only ?
		    !same_place(place_of(m->only), place) &&
			    !same_place(place_of(m->only), place_of(s->port)) :
		    !m->answer.chosen[owner->index])
		return;
	place_mark(&m->mark, m->answer.judgement, place);
	m->mark.cause = CAUSE_SHAPE;
	m->mark.place_text = port->num ? format("the missing rails of \"%s\"",
						host_name(owner).s) :
					 format("the missing uplinks of %s",
						node_text(owner).s);
	mark_store(&m->db, &m->mark);
	m->count++;
	free(m->mark.place_text);
}

static void accept_absences(struct marking *m)
{
	for_each_in(s, &m->answer.judgement->symptoms) {
		if (!s->is_absence)
			continue;
		for_each_in(port, &s->affected)
			accept_absence(m, s, *port);
		if (!s->affected.count)
			accept_absence(m, s,
				       s->port->num ? s->port->peer : s->port);
	}
}

/* Links that have failed together are repaired with their switch. */
static void mark_links_of_switch(struct marking *m, const struct node *node)
{
	const struct judgement *j = m->answer.judgement;
	const struct finding *f =
		finding_at(&j->findings, place_of_node(node->info.guid));

	for (size_t i = 0; f && f->incident && f->incident->shared &&
			   i < f->incident->links.count;
	     i++) {
		const struct port *port = link_at_place(
			&j->snapshot.fabric, f->incident->links.list[i]);

		if (port && port->num)
			mark_cable(m, port);
	}
}

static void mark_place(struct marking *m, struct node *node)
{
	size_t before = m->places.count;

	if (m->only && m->only->num) {
		mark_cable(m, m->only);
		return;
	}
	/* A host's repair is that of each of its cables, and a switch's is not. */
	for_each_port(port, node) {
		if (m->mark.kind == RETIRED && node->present)
			retire_cable(m, port);
		else if ((m->mark.kind == REPAIRED ||
			  m->mark.kind == DISMISSED) &&
			 node->info.kind != SWITCH && port_is_cabled(port))
			mark_cable(m, port->peer);
	}
	if (m->mark.kind == RETIRED ? node->present : m->places.count > before)
		return;
	if (m->mark.kind == REPAIRED || m->mark.kind == DISMISSED)
		mark_links_of_switch(m, node);
	for_each_adapter(chip, node, m->chips)
		store_node(m, chip);
}

static const struct port *find_port(const struct call *call,
				    const struct answer *a)
{
	const struct port *port = NULL;
	struct fault fault;
	size_t n = 0;

	for_each_node(node, &a->judgement->snapshot.fabric)
		if (a->chosen[node->index] && !n++)
			port = find_typed_port(node, call->operands[2], &fault);
	if (n > 1)
		die("\"%s\" matches %zu nodes; with a port, give one whole name or GUID",
		    call->operands[1], n);
	if (!port)
		die("no cable is known there: %s", fault.text);
	if (port->num && !port_is_cabled(port) &&
	    !port_is_inactive(&port->info) &&
	    !finding_at(&a->judgement->findings, place_of(port)))
		die("no cable is known at port %u of \"%s\"", port->num,
		    call->operands[1]);
	return port;
}

static char *user_name(void)
{
	const struct passwd *user = getpwuid(getuid());
	const char *behind_sudo = getuid() ? NULL : getenv("SUDO_USER");

	if (behind_sudo && *behind_sudo)
		return format("%.64s (as root)", behind_sudo);
	return user ? format("%s", user->pw_name) : format("uid %u", getuid());
}

static void read_mark(struct mark *mark, const struct call *call)
{
	const char *length = option(call, "for"),
		   *message = option(call, "message");
	int kind = FIND_WORD(mark_names, call->operands[0]);
	int did = FIND_WORD(work_names, option(call, "did"));

	if (kind < 0)
		die("\"%s\" is not repaired, dismissed, known, maintenance or retired",
		    call->operands[0]);
	if (option(call, "did") && kind != REPAIRED)
		die("--did goes only with repaired");
	if (option(call, "did") && did < 0)
		die("--did takes reseated, cleaned, cable, module, port, adapter or switch");
	if (kind == MAINTENANCE && !length)
		die("maintenance needs --for, such as --for 2h");
	if (length && kind != MAINTENANCE && kind != KNOWN)
		die("--for goes only with maintenance and known");
	if (length && !parse_duration(length, &mark->until))
		die("--for takes a time such as 90m or 2d, not \"%s\"", length);
	if (message && strlen(message) > NAME_LIMIT)
		die("a message may have %d bytes", NAME_LIMIT);
	mark->kind = (enum mark_kind)kind;
	mark->did = (enum work)MAX(0, did);
	mark->who = text_clean(user_name());
	mark->message = text_clean(format("%s", message ? message : ""));
}

/* Whether a mark has ended a finding, or left only its proof. */
static bool is_closed(const struct finding *was, const struct judgement *after)
{
	const struct finding *is = finding_at(&after->findings, was->place);

	if (was->symptoms.list->severity > INFO && is &&
	    is->symptoms.list->severity == INFO && !is_marked(is, MAINTENANCE))
		return true;
	return !is || (is->symptoms.list->is_proving &&
		       !was->symptoms.list->is_proving);
}

static bool has_marked_link(const struct marking *m, const struct incident *one)
{
	for (size_t i = 0; one && one->shared && i < one->links.count; i++)
		if (hash_find(&m->places, &one->links.list[i]))
			return true;
	return false;
}

/* What a mark has done at its place: the findings that it closed, and what is left to do. */
static void tell_effect(const struct marking *m, const struct judgement *after)
{
	const struct judgement *before = m->answer.judgement;

	for_each_in(f, &before->findings) {
		const struct finding *is =
			finding_at(&after->findings, f->place);
		char *heading = finding_heading((struct view){ f });

		if (is_closed(f, after))
			printf("%s %s, %s %s: %s\n",
			       is && is->symptoms.list->is_proving ?
				       "Once proven, it mends" :
				       "It closes",
			       f->id.s,
			       severity_names[f->symptoms.list->severity],
			       cause_names[f->symptoms.list->cause], heading);
		else if (m->mark.kind == DISMISSED &&
			 has_marked_link(m, f->incident))
			printf("%s stays open until all of its links are dismissed: %s\n",
			       f->id.s, heading);
		free(heading);
	}
	for_each_in(s, &after->symptoms) {
		const struct place place = place_of(s->port);
		char *sentence = summary_sentence(s);

		if (s->is_proving && (hash_find(&m->places, &place) ||
				      hash_find(&m->places, &s->place)))
			printf("%s\n", sentence);
		free(sentence);
	}
}

static void tell_clears(const struct marking *m, const struct judgement *j)
{
	for_each_in_table(struct place, place, &m->places) {
		for (int end = 0; end < 2 && m->mark.kind == REPAIRED; end++) {
			const struct port *port =
				port_at_place(&j->snapshot.fabric, place, end);

			if (port && (port->meter->full & CABLE_COUNTERS))
				fprintf(m->json ? stderr : stdout,
					"A counter of %s stands full, so the repair cannot be proven until you clear it: %s\n",
					port_text(port).s,
					clear_command(port).s);
		}
	}
}

static void print_mark(const struct marking *m, const struct mark *stored,
		       const struct judgement *after)
{
	const struct finding *f =
		finding_at(&m->answer.judgement->findings, stored->place);
	json_t *record;

	if (!m->json) {
		printf("Mark %" PRId64 ": %s %s%s%s\n", stored->id,
		       mark_names[stored->kind], stored->place_text,
		       stored->rate.width ? " at " : "",
		       stored->rate.width ? rate_text(stored->rate).s : "");
		return;
	}
	record = mark_record(stored);
	json_object_set_new(record, "closes",
			    f && is_closed(f, after) ?
				    json_pack("[s]", f->id.s) :
				    json_array());
	emit(record);
}

/* Judges once more, to tell what the mark has done. */
static void confirm(struct marking *m, struct call *call)
{
	struct inquiry q = { .db = m->db.path };
	const struct judgement *after = &q.judgement;

	need_judgement(call, &q);
	for_each_in(lapsed, &after->lapsed)
		if ((*lapsed)->kind == MAINTENANCE)
			mark_end(&m->db, (*lapsed)->row, (*lapsed)->id,
				 after->time);
	commit(&m->db);
	for_each_in(stored, &after->marks)
		if (stored->id == m->mark.id)
			print_mark(m, stored, after);
	if (!m->json)
		tell_effect(m, after);
	tell_clears(m, after);
	inquiry_free(&q);
}

/* A link that is down, say, would be a new incident at once. */
static void refuse_states(const struct marking *m)
{
	for_each_in_table(struct place, place, &m->places) {
		const struct finding *f =
			finding_at(&m->answer.judgement->findings, *place);
		const struct symptom *worst = f ? f->symptoms.list : NULL;

		if (worst && worst->is_state && worst->severity > INFO &&
		    worst->cause != CAUSE_PHYSICAL)
			die("%s ends only when it is over; mark it known or retired instead",
			    cause_names[worst->cause]);
	}
}

static void store_all(struct marking *m, const struct judgement *j)
{
	stamp_mark(&m->mark, j, m->mark.until);
	database_begin(&m->db, WRITER);
	m->mark.id = mark_next_id(&m->db);
	if (m->mark.kind == KNOWN)
		mark_known(m);
	if (m->mark.kind == RETIRED)
		accept_absences(m);
	for_each_node(node, &j->snapshot.fabric)
		if (m->mark.kind != KNOWN && m->answer.chosen[node->index])
			mark_place(m, node);
	if (m->mark.kind == DISMISSED)
		refuse_states(m);
	if (!m->count)
		die("there is nothing to retire: that is neither down nor degraded, and lacks nothing");
	if (!database_end(&m->db))
		die("%s", m->db.fault.text);
}

static int make(struct call *call)
{
	struct marking m = { .places = { PLACE_KEY_SIZE }, .json = call->json };
	struct selection selection;
	struct inquiry q = { 0 };
	struct fault fault;

	read_mark(&m.mark, call);
	open_db(&m.db, call, WRITER);
	q.db = m.db.path;
	if (!selection_parse(&selection, call->operands + 1, 1, &fault))
		die("%s", fault.text);
	need_judgement(call, &q);
	if (m.mark.kind == RETIRED && q.judgement.sight >= SEES_NO_PAST)
		die("cannot tell what is gone: %s", q.judgement.why.text);
	answer_init(&m.answer, &q.judgement, &selection, NULL);
	if (!selection_match(&selection, &q.judgement.names, m.answer.chosen,
			     &fault))
		die("%s", fault.text);
	if (call->n_operands > 2)
		m.only = find_port(call, &m.answer);
	m.chips = group_chips(&q.judgement.snapshot.fabric);
	store_all(&m, &q.judgement);
	confirm(&m, call);

	items_free(&m.places);
	free(m.chips);
	free(m.mark.who);
	free(m.mark.message);
	answer_free(&m.answer);
	inquiry_free(&q);
	return EXIT_FINE;
}

static int run(struct call *call)
{
	bool listing = option(call, "list"), undoing = option(call, "undo");

	if (listing + undoing + !!call->n_operands != 1 ||
	    call->n_operands == 1)
		die("usage: ibwatch mark KIND NODE [NUM], mark --list or mark --undo ID");
	return listing ? list(call) : undoing ? undo(call) : make(call);
}

const struct command mark_command = {
	.name = "mark",
	.operands = "KIND NODE [NUM]",
	.max_operands = 3,
	.answers = "Say that a fault is repaired, dismissed or known, or that work is planned",
	.example = "mark repaired leaf1 7 --did reseated",
	.options = {
		{ "did", 0, "WHAT", "reseated, cleaned, cable, module, port, adapter or switch" },
		{ "for", 0, "TIME", "how long maintenance lasts, or a finding stays known" },
		{ "message", 'm', "TEXT", "a remark that its findings show" },
		{ "list", 0, NULL, "list the marks that hold" },
		{ "undo", 0, "ID", "take a mark back" },
		{ "db", 0, "FILE", "the database of ibwatchd; also $IBWATCH_DB" },
	},
	.run = run,
};
