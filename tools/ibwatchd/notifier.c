// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "notifier.h"

#include <errno.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "changes.h"

#define TICK_MS 100
#define RUN_LIMIT (60 * SECOND)
#define LONGEST_PAUSE (30 * SECOND)
#define STOP_PATIENCE (2 * SECOND)
/* ibwatchd may well start before the collector. */
#define START_PATIENCE (60 * SECOND)
/* Past this, changes wait to be told together, as they stand then. */
#define BATCH_LIMIT 1000

struct notifier {
	struct daemon *daemon;
	/* What changes.c keeps, with "batches": the lists that wait. */
	json_t *told, *batches;
	bool unsaved;
	unsigned int saved_file;
	uint64_t serial, sweeps; /* of the last editions that were looked at */
	size_t troubles;
	bool has_seen; /* the collector, since we started */

	pid_t child; /* that has the first batch, or 0 */
	/* Monotonic times. */
	int64_t start, started_child, next_try, pause, next_save;
};

static void load(struct notifier *n)
{
	struct database db;

	if (n->daemon->db) {
		if (database_open(&db, n->daemon->db, READER) && db.version > 1)
			n->told = note_load(&db, "notices");
		database_close(&db);
	}
	/* A program that is new has been told nothing. */
	if (!json_is_array(json_object_get(n->told, "batches")) ||
	    (n->daemon->notify && !get_bool(n->told, "to_program"))) {
		json_decref(n->told);
		n->told = json_pack("{s[]}", "batches");
	}
	json_object_set_new(n->told, "to_program",
			    json_boolean(n->daemon->notify));
	n->batches = json_object_get(n->told, "batches");
}

static void save(struct notifier *n)
{
	unsigned int file = n->daemon->files;
	struct database db;

	if (!n->daemon->db || n->daemon->damaged || now_ns() < n->next_save ||
	    (!n->unsaved && n->saved_file == file))
		return;
	n->unsaved = true;
	if (database_open(&db, n->daemon->db, WRITER)) {
		note_save(&db, "notices", n->told);
		n->unsaved = db.failed;
	}
	database_close(&db);
	n->saved_file = file;
	n->next_save = n->unsaved ? now_ns() + SECOND : 0;
}

static void log_change(const json_t *record)
{
	struct end port = get_end(json_object_get(record, "port"));
	struct end peer = get_end(json_object_get(record, "peer"));
	bool closed = !strcmp(get_text(record, "change"), "closed");

	note("%s %s %s %s%s%s%s%s%s%s", get_text(record, "change"),
	     get_text(record, "id"), get_text(record, "severity"),
	     get_text(record, "cause"), port.name ? ": " : "",
	     port.name ? end_text(port).s : "", peer.name ? " to " : "",
	     peer.name ? end_text(peer).s : "", closed ? "" : ": ",
	     closed ? "" : get_text(record, "summary"));
}

/* Findings are told once a sweep, so that one fault is one batch. */
static bool is_due(const struct notifier *n, const struct edition *edition)
{
	const struct judgement *j = &edition->judgement;

	if (!n->serial || j->sight != SEES_ALL)
		return edition->serial != n->serial;
	return edition->sweeps != n->sweeps ||
	       json_array_size(j->snapshot.troubles) != n->troubles;
}

static void look(struct notifier *n, const struct edition *edition)
{
	const struct judgement *j = &edition->judgement;
	json_t *changes;
	size_t managers =
		json_object_size(json_object_get(n->told, "managers"));

	n->has_seen |= !!j->snapshot.status;
	if ((!n->has_seen && now_ns() - n->start < START_PATIENCE) ||
	    (n->daemon->notify && json_array_size(n->batches) >= BATCH_LIMIT) ||
	    !is_due(n, edition))
		return;
	n->serial = edition->serial;
	n->sweeps = j->sight == SEES_ALL ? edition->sweeps : UINT64_MAX;
	n->troubles = json_array_size(j->snapshot.troubles);
	changes = json_array();
	find_changes(n->told, j, n->daemon->n_sockets, changes);
	for (size_t i = 0; i < json_array_size(changes); i++)
		log_change(json_array_get(changes, i));
	n->unsaved |= json_array_size(changes) ||
		      json_object_size(json_object_get(n->told, "managers")) >
			      managers;
	if (json_array_size(changes) && n->daemon->notify)
		json_array_append(n->batches, changes);
	json_decref(changes);
}

static void try_later(struct notifier *n, const char *why)
{
	n->pause = n->pause ? 2 * n->pause : SECOND / 2;
	if (n->pause > LONGEST_PAUSE)
		n->pause = LONGEST_PAUSE;
	n->next_try = now_ns() + n->pause;
	note("%s %s; its batch is kept", n->daemon->notify, why);
}

/* Its input is a file in memory, so nothing waits for it to read. */
static int spawn(struct notifier *n, int input)
{
	char *argv[] = { (char *)n->daemon->notify, NULL };
	posix_spawn_file_actions_t actions;
	posix_spawnattr_t attributes;
	sigset_t all, none;
	int error;

	sigfillset(&all);
	sigemptyset(&none);
	posix_spawnattr_init(&attributes);
	posix_spawnattr_setsigdefault(&attributes, &all);
	posix_spawnattr_setsigmask(&attributes, &none);
	posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP |
						      POSIX_SPAWN_SETSIGDEF |
						      POSIX_SPAWN_SETSIGMASK);
	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, input, STDIN_FILENO);
	error = posix_spawnp(&n->child, argv[0], &actions, &attributes, argv,
			     environ);
	posix_spawn_file_actions_destroy(&actions);
	posix_spawnattr_destroy(&attributes);
	return error;
}

static void start_child(struct notifier *n)
{
	const json_t *batch = json_array_get(n->batches, 0);
	int fd = memfd_create("batch", MFD_CLOEXEC), error;
	FILE *input = fd < 0 ? NULL : fdopen(fd, "w+");

	for (size_t i = 0; input && i < json_array_size(batch); i++)
		emit_to(input, json_incref(json_array_get(batch, i)));
	error = !input || fflush(input) || lseek(fd, 0, SEEK_SET) ?
			errno :
			spawn(n, fd);
	if (input)
		fclose(input);
	n->started_child = now_ns();
	if (error) {
		char *why = format("cannot be run: %s", strerror(error));

		n->child = 0;
		try_later(n, why);
		free(why);
	}
}

static void check_child(struct notifier *n, bool give_up)
{
	char why[64] = "did not finish";
	int status;

	if (give_up)
		kill(-n->child, SIGKILL);
	if (waitpid(n->child, &status, give_up ? 0 : WNOHANG) <= 0)
		return;
	n->child = 0;
	if (!status) {
		json_array_remove(n->batches, 0);
		n->unsaved = true;
		n->pause = 0;
		return;
	}
	if (WIFEXITED(status))
		sprintf(why, "ended with status %d", WEXITSTATUS(status));
	try_later(n, why);
}

void *notifier_run(void *daemon)
{
	struct notifier n = { daemon, .start = now_ns() };
	uint64_t serial = 0;

	load(&n);
	while (!n.daemon->stop) {
		struct edition *edition =
			edition_await(daemon, serial, n.child ? 10 : TICK_MS);

		serial = edition->serial;
		look(&n, edition);
		edition_release(daemon, edition);
		if (n.child)
			check_child(&n, now_ns() - n.started_child > RUN_LIMIT);
		save(&n);
		n.daemon->batches = json_array_size(n.batches);
		if (!n.child && n.daemon->notify && n.daemon->batches &&
		    now_ns() >= n.next_try)
			start_child(&n);
	}
	for (int64_t stopped = now_ns(); n.child; usleep(10000))
		check_child(&n, now_ns() - stopped > STOP_PATIENCE);
	n.next_save = 0;
	save(&n);
	json_decref(n.told);
	return NULL;
}
