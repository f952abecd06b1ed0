/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/*
 * What the threads of ibwatchd share. The watcher makes the judgements, and the
 * recorder, the notifier and the HTTP server each take the latest.
 */
#ifndef IBWATCH_DAEMON_H
#define IBWATCH_DAEMON_H

#include <pthread.h>
#include <stdatomic.h>

#include "housekeeping.h"
#include "plan_files.h"
#include "sampler.h"
#include "tools/diagnose/judgement.h"

/* Editions share it for as long as the routes stay the same. */
struct shared_routing {
	struct routing routing;
	uint64_t serial;
	atomic_size_t users;
};

/* Both accept NULL. */
struct shared_routing *routing_share(struct shared_routing *r);
void routing_release(struct shared_routing *r);

/*
 * Nothing in it changes once it has been published. A thread that keeps some of
 * its JSON past edition_release() takes a deep copy, not a reference: jansson's
 * count does not order another thread's read before the free.
 */
struct edition {
	struct judgement judgement;
	struct memory
		memory; /* a copy to save, without the marks and the parsed plan */
	struct steps steps; /* to save too */
	struct shared_routing *routing; /* the same; or NULL */
	uint64_t serial;
	uint64_t sweeps; /* whose end the watcher has seen */
	double seconds; /* that it took to make */
	int64_t made; /* monotonic */
	size_t users;
};

struct daemon {
	const char *sockets[SOURCE_LIMIT];
	size_t n_sockets;
	const char *db; /* NULL to keep no history */
	const char *notify; /* or NULL */
	struct keep keep;
	struct plan_files plan_files; /* the watcher's */

	atomic_bool stop;
	atomic_bool recording; /* the database is keeping up with the socket */
	atomic_bool damaged; /* and so is not written to */
	atomic_uint files; /* how many databases have been opened */
	atomic_size_t batches; /* that wait for the notify program */

	pthread_mutex_t lock; /* for all below, and an edition's users */
	pthread_cond_t published;
	struct edition *latest;
	json_t *status; /* newer than the latest edition's, or NULL */
	int64_t heartbeat; /* of the watcher; monotonic */
	int64_t promised; /* the next edition is worth waiting for until then */
};

void daemon_init(struct daemon *d);
void daemon_free(struct daemon *d);

/* For the watcher. The status is lent, and the edition given. */
void daemon_beat(struct daemon *d, json_t *status);
void daemon_promise(struct daemon *d);
void daemon_publish(struct daemon *d, struct edition *edition);

/* The latest edition, after a short wait if a newer one is about to come. */
struct edition *edition_take(struct daemon *d);
/* The latest edition, after a wait of up to `ms` for one after this serial. */
struct edition *edition_await(struct daemon *d, uint64_t serial, int ms);
void edition_release(struct daemon *d, struct edition *edition);

/* The collector's latest status, copied like an edition's JSON; or NULL. */
json_t *daemon_status(struct daemon *d);
/* Whether the watcher is at work, whatever it sees. */
bool daemon_is_judging(struct daemon *d);

/* A client for each socket: as yet closed, or opened as far as they can be. */
void clients_init(const struct daemon *d, struct client clients[SOURCE_LIMIT]);
void clients_open(const struct daemon *d, struct client clients[SOURCE_LIMIT]);
void clients_close(const struct daemon *d, struct client clients[SOURCE_LIMIT]);
/* client_keep_trying(), with less patience if another collector is waiting. */
bool client_retry(const struct daemon *d, struct client *client);

void start_thread(pthread_t *thread, void *(*run)(void *), void *context);

#endif
