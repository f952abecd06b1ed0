// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include <inttypes.h>
#include <pwd.h>
#include <stdlib.h>
#include <unistd.h>

#include "command.h"
#include "table.h"
#include "tools/diagnose/marking.h"
#include "tools/diagnose/wording.h"

struct marking {
	struct mark mark; /* what they all share */
	struct database db;
	struct answer answer;
	const struct port *only; /* the port that NUM names, or NULL */
	size_t count;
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
	if (sqlite3_total_changes(db->sql))
		marks_back_up(db);
	database_close(db);
}

static void emit_mark(const struct mark *m)
{
	json_t *record = json_pack("{ss}", "type", "mark"),
	       *members = mark_json(m);

	json_object_update(record, members);
	json_decref(members);
	json_object_set_new(record, "place", json_string(m->place_text));
	json_object_set_new(record, "finding",
			    json_string(id_of_place(m->place).s));
	json_object_set_new(record, "rate", rate_json(m->rate));
	emit(record);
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
	commit(&db);
	SORT(marks.list, marks.count, by_id);
	for_each_in(m, &marks) {
		char id[24];

		if (!mark_holds(m, unix_ms()))
			continue;
		sprintf(id, "%" PRId64, m->id);
		if (call->json)
			emit_mark(m);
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
	place_mark(&m->mark, m->answer.judgement, place);
	m->mark.place_text = text;
	mark_store(&m->db, &m->mark);
	m->count++;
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
		if ((m->only && !same_place(f->place, place_of(m->only))) ||
		    (!worst->port->num &&
		     !m->answer.chosen[worst->port->node->index]))
			continue;
		store(m, f->place, finding_heading(shown->view));
	}
	if (!m->count)
		die("there is no finding to mark as known");
}

static void retire_cable(struct marking *m, const struct port *port)
{
	bool up = port->state == LINK_UP;

	if ((!port_is_cabled(port) && port != m->only) ||
	    (up && !port->verdict.reason))
		return;
	m->mark.rate = up ? link_rate(port) : (struct rate){ 0 };
	store_cable(m, port);
	m->mark.rate = (struct rate){ 0 };
}

static void mark_place(struct marking *m, struct node *node)
{
	if (m->only && m->only->num)
		(m->mark.kind == RETIRED ? retire_cable : store_cable)(m,
								       m->only);
	else if (m->mark.kind != RETIRED || !node->present)
		store_node(m, node);
	else
		for_each_port(port, node)
			retire_cable(m, port);
}

static const struct port *find_port(const struct call *call,
				    const struct answer *a)
{
	uint64_t num = whole_number("the port", call->operands[2], UINT8_MAX);
	const struct port *port = NULL;
	size_t n = 0;

	for_each_node(node, &a->judgement->snapshot.fabric)
		if (a->chosen[node->index] && !n++)
			port = node_port(node, (unsigned int)num);
	if (n > 1)
		die("\"%s\" matches %zu nodes; with a port, give one whole name or GUID",
		    call->operands[1], n);
	if (!port ||
	    (num && !port_is_cabled(port) && !port_is_inactive(&port->info) &&
	     !finding_at(&a->judgement->findings, place_of(port))))
		die("no cable is known at port %" PRIu64 " of \"%s\"", num,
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

	if (kind < 0)
		die("\"%s\" is not repaired, known, maintenance or retired",
		    call->operands[0]);
	if (kind == MAINTENANCE && !length)
		die("maintenance needs --for, such as --for 2h");
	if (length && kind != MAINTENANCE && kind != KNOWN)
		die("--for goes only with maintenance and known");
	if (length && !parse_duration(length, &mark->until))
		die("--for takes a time such as 90m or 2d, not \"%s\"", length);
	if (message && strlen(message) > NAME_LIMIT)
		die("a message may have %d bytes", NAME_LIMIT);
	mark->kind = (enum mark_kind)kind;
	mark->who = text_clean(user_name());
	mark->message = text_clean(format("%s", message ? message : ""));
}

static void confirm(struct marking *m)
{
	struct marks marks = { 0 };

	marks_load(&marks, &m->db);
	commit(&m->db);
	for_each_in(stored, &marks) {
		if (stored->id == m->mark.id && m->json)
			emit_mark(stored);
		else if (stored->id == m->mark.id)
			printf("Mark %" PRId64 ": %s %s%s%s\n", stored->id,
			       mark_names[stored->kind], stored->place_text,
			       stored->rate.width ? " at " : "",
			       stored->rate.width ? rate_text(stored->rate).s :
						    "");
	}
	marks_free(&marks);
}

static void store_all(struct marking *m, const struct judgement *j)
{
	stamp_mark(&m->mark, j, m->mark.until);
	database_begin(&m->db, WRITER);
	m->mark.id = mark_next_id(&m->db);
	if (m->mark.kind == KNOWN)
		mark_known(m);
	for_each_node(node, &j->snapshot.fabric)
		if (m->mark.kind != KNOWN && m->answer.chosen[node->index])
			mark_place(m, node);
	if (!m->count)
		die("there is nothing to retire: that is neither down nor degraded");
	confirm(m);
}

static int make(struct call *call)
{
	struct marking m = { .json = call->json };
	struct selection selection;
	struct inquiry q = { 0 };
	struct fault fault;

	read_mark(&m.mark, call);
	open_db(&m.db, call, WRITER);
	q.db = m.db.path;
	if (!selection_parse(&selection, call->operands + 1, 1, &fault))
		die("%s", fault.text);
	need_judgement(call, &q);
	if (m.mark.kind == RETIRED && q.judgement.sight >= SEES_ITSELF)
		die("cannot tell what is gone: %s", q.judgement.why.text);
	answer_init(&m.answer, &q.judgement, &selection, NULL);
	if (!selection_match(&selection, &q.judgement.names, m.answer.chosen,
			     &fault))
		die("%s", fault.text);
	if (call->n_operands > 2)
		m.only = find_port(call, &m.answer);
	store_all(&m, &q.judgement);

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
	.answers = "Say that a cable is repaired, known, in maintenance or retired",
	.example = "mark repaired leaf1 7 -m 'reseated both ends'",
	.options = {
		{ "for", 0, "TIME", "how long maintenance lasts, or a finding stays known" },
		{ "message", 'm', "TEXT", "a remark that its findings show" },
		{ "list", 0, NULL, "list the marks that hold" },
		{ "undo", 0, "ID", "take a mark back" },
		{ "db", 0, "FILE", "the database of ibwatchd; also $IBWATCH_DB" },
	},
	.run = run,
};
