// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "tools/ibwatchd/daemon.h"

#include <errno.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "changes.h"
#include "outbox.h"
#include "tools/store/store.h"

#define TICK_MS 100
#define RUN_LIMIT (60 * SECOND)
#define LONGEST_PAUSE (30 * SECOND)
#define LOAD_PAUSE (2 * SECOND)
#define STOP_PATIENCE (2 * SECOND)
/* ibwatchd may well find its database locked as it starts. */
#define START_PATIENCE (60 * SECOND)
/* When so many wait, only the last change of each finding is kept. */
#define BATCH_LIMIT 1000

struct notifier {
	struct daemon *daemon;
	struct tracker tracker;
	struct outbox outbox;
	bool is_loaded; /* until then, saving would erase what is stored */
	bool unsaved;
	unsigned int saved_file;
	uint64_t serial, sweeps; /* of the last judgement that was looked at */
	size_t troubles;

	pid_t child; /* that has the outbox's next batch, or 0 */
	/* Monotonic times. */
	int64_t start, started_child, next_try, pause, next_load, next_save;
};

static void resume(struct notifier *n, json_t *notices)
{
	/* A program that is new has been told nothing. */
	if (n->daemon->notify && !get_bool(notices, "to_program"))
		json_object_del(notices, "told");
	tracker_load(&n->tracker, notices);
	outbox_resume(&n->outbox, json_object_get(notices, "batches"));
	n->unsaved = true;
}

/* Of a damaged file it takes what can be read. After any other failure it tries again. */
static void load(struct notifier *n)
{
	json_t *notices = NULL;
	struct database db;
	bool is_open = database_open(&db, n->daemon->db, READER);

	if (is_open)
		notices = note_load(&db, "notices");
	n->is_loaded = (is_open && !db.failed) || db.damaged;
	if (n->is_loaded) {
		resume(n, notices);
	} else {
		if (!n->next_load)
			note("cannot read what has been notified, and trying again: %s",
			     db.fault.text);
		n->next_load = now_ns() + LOAD_PAUSE;
	}
	database_close(&db);
	json_decref(notices);
}

/* What has been told is stored together with the batches that tell it. */
static bool store(struct notifier *n)
{
	struct database db;
	bool ok = database_open(&db, n->daemon->db, WRITER);

	if (ok) {
		json_t *note = json_pack("{sO sb}", "batches",
					 n->outbox.batches, "to_program",
					 !!n->daemon->notify);

		tracker_save(&n->tracker, note);
		database_begin(&db, WRITER);
		note_save(&db, "notices", note);
		database_keep_reserve(&db);
		ok = database_end(&db);
	}
	database_close(&db);
	return ok;
}

static void save(struct notifier *n)
{
	const struct recorder_state recorder = daemon_recorder_state(n->daemon);
	unsigned int file = recorder.files;

	n->unsaved |= n->tracker.is_unsaved;
	n->tracker.is_unsaved = false;
	if (!n->is_loaded || now_ns() < n->next_save ||
	    (!n->unsaved && n->saved_file == file))
		return;
	n->unsaved = n->daemon->db && (recorder.is_damaged || !store(n));
	n->next_save = n->unsaved ? now_ns() + SECOND : 0;
	if (!n->unsaved)
		n->saved_file = file;
}

static void log_change(const json_t *record)
{
	const struct end port = get_end(json_object_get(record, "port")),
			 peer = get_end(json_object_get(record, "peer"));
	const char *change = get_text(record, "change");
	bool closed = !strcmp(change, "closed");

	note("%s %s %s %s%s%s%s%s%s%s", change, get_text(record, "id"),
	     get_text(record, "severity"), get_text(record, "cause"),
	     port.name ? ": " : "", port.name ? subject_text(port).s : "",
	     peer.name ? " to " : "", peer.name ? end_text(peer).s : "",
	     closed ? "" : ": ", closed ? "" : get_text(record, "summary"));
}

/* Findings are told once a sweep, so that one fault is one batch. */
static bool is_due(const struct notifier *n, const struct published *published)
{
	const struct judgement *j = &published->judgement;

	if (!n->serial || j->sight != SEES_ALL)
		return published->serial != n->serial;
	return published->sweeps != n->sweeps ||
	       j->snapshot.troubles.count != n->troubles;
}

static void look(struct notifier *n, const struct published *published)
{
	const struct judgement *j = &published->judgement;
	json_t *changes;

	if ((!n->is_loaded && now_ns() - n->start < START_PATIENCE) ||
	    !is_due(n, published))
		return;
	n->serial = published->serial;
	n->sweeps = j->sight == SEES_ALL ? published->sweeps : UINT64_MAX;
	n->troubles = j->snapshot.troubles.count;
	changes = json_array();
	tracker_look(&n->tracker, published, n->daemon->sockets,
		     n->daemon->n_sockets, changes);
	for (size_t i = 0; i < json_array_size(changes); i++)
		log_change(json_array_get(changes, i));
	if (json_array_size(changes) && n->daemon->notify) {
		outbox_add(&n->outbox, changes);
		n->next_try = 0;
	}
	json_decref(changes);
}

static void try_later(struct notifier *n, const char *why)
{
	note("%s %s; its batch is kept", n->daemon->notify, why);
	if (!outbox_tried(&n->outbox, false))
		return;
	n->pause = n->pause ? 2 * n->pause : SECOND / 2;
	if (n->pause > LONGEST_PAUSE)
		n->pause = LONGEST_PAUSE;
	n->next_try = now_ns() + n->pause;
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
	const json_t *batch = outbox_next(&n->outbox);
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
		outbox_tried(&n->outbox, true);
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

	n.outbox.batches = json_array();
	n.is_loaded = !n.daemon->db;
	while (!daemon_is_stopping(daemon)) {
		struct published *published;

		if (!n.is_loaded && !n.child && now_ns() >= n.next_load)
			load(&n);
		published =
			published_await(daemon, serial, n.child ? 10 : TICK_MS);
		serial = published->serial;
		look(&n, published);
		published_release(daemon, published);
		if (n.child)
			check_child(&n, now_ns() - n.started_child > RUN_LIMIT);
		if (!n.child &&
		    json_array_size(n.outbox.batches) >= BATCH_LIMIT)
			outbox_condense(&n.outbox);
		save(&n);
		daemon_set_notifier_state(
			daemon,
			(struct notifier_state){
				.batches = json_array_size(n.outbox.batches),
				.stuck_since = outbox_stuck_since(&n.outbox) });
		if (!n.child && n.daemon->notify && outbox_next(&n.outbox) &&
		    now_ns() >= n.next_try)
			start_child(&n);
	}
	for (int64_t stopped = now_ns(); n.child; usleep(10000))
		check_child(&n, now_ns() - stopped > STOP_PATIENCE);
	n.next_save = 0;
	save(&n);
	json_decref(n.outbox.batches);
	tracker_free(&n.tracker);
	return NULL;
}
