// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "daemon.h"

#include <stdlib.h>

#define SHARED_PATIENCE_S 3
#define PROMISE (300 * MS)
#define HEARTBEAT_LIMIT (30 * SECOND)

struct shared_routing *routing_share(struct shared_routing *r)
{
	if (r)
		r->users++;
	return r;
}

void routing_release(struct shared_routing *r)
{
	if (!r || --r->users)
		return;
	routing_free(&r->routing);
	free(r);
}

void daemon_init(struct daemon *d)
{
	pthread_condattr_t monotonic;

	pthread_condattr_init(&monotonic);
	pthread_condattr_setclock(&monotonic, CLOCK_MONOTONIC);
	pthread_cond_init(&d->published, &monotonic);
	pthread_mutex_init(&d->lock, NULL);
}

void daemon_free(struct daemon *d)
{
	edition_release(d, d->latest);
	json_decref(d->status);
	plan_files_free(&d->plan_files);
}

void daemon_beat(struct daemon *d, json_t *status)
{
	json_t *old;

	pthread_mutex_lock(&d->lock);
	old = d->status;
	d->status = json_incref(status);
	d->heartbeat = now_ns();
	pthread_mutex_unlock(&d->lock);
	json_decref(old);
}

void daemon_promise(struct daemon *d)
{
	pthread_mutex_lock(&d->lock);
	if (!d->promised)
		d->promised = now_ns() + PROMISE;
	pthread_mutex_unlock(&d->lock);
}

void daemon_publish(struct daemon *d, struct edition *edition)
{
	struct edition *old;

	daemon_beat(d, edition->judgement.snapshot.status);
	pthread_mutex_lock(&d->lock);
	old = d->latest;
	edition->serial = old ? old->serial + 1 : 1;
	edition->users = 1;
	d->latest = edition;
	d->promised = 0;
	pthread_cond_broadcast(&d->published);
	pthread_mutex_unlock(&d->lock);
	edition_release(d, old);
}

/* The caller has taken the lock, and this releases it. */
static struct edition *take_after(struct daemon *d, uint64_t serial,
				  int64_t deadline)
{
	const struct timespec until = { deadline / SECOND, deadline % SECOND };
	struct edition *edition;

	while (d->latest->serial == serial && now_ns() < deadline)
		pthread_cond_timedwait(&d->published, &d->lock, &until);
	edition = d->latest;
	edition->users++;
	pthread_mutex_unlock(&d->lock);
	return edition;
}

struct edition *edition_take(struct daemon *d)
{
	pthread_mutex_lock(&d->lock);
	return take_after(d, d->latest->serial, d->promised);
}

struct edition *edition_await(struct daemon *d, uint64_t serial, int ms)
{
	pthread_mutex_lock(&d->lock);
	return take_after(d, serial, now_ns() + ms * MS);
}

void edition_release(struct daemon *d, struct edition *edition)
{
	bool last;

	pthread_mutex_lock(&d->lock);
	last = edition && !--edition->users;
	pthread_mutex_unlock(&d->lock);
	if (!last)
		return;
	judgement_free(&edition->judgement);
	memory_free(&edition->memory);
	steps_free(&edition->steps);
	routing_release(edition->routing);
	free(edition);
}

json_t *daemon_status(struct daemon *d)
{
	json_t *status;

	pthread_mutex_lock(&d->lock);
	status = json_deep_copy(d->status);
	pthread_mutex_unlock(&d->lock);
	return status;
}

bool daemon_is_judging(struct daemon *d)
{
	bool judging;

	pthread_mutex_lock(&d->lock);
	judging = now_ns() - d->heartbeat < HEARTBEAT_LIMIT;
	pthread_mutex_unlock(&d->lock);
	return judging;
}

void clients_init(const struct daemon *d, struct client clients[SOURCE_LIMIT])
{
	for (size_t i = 0; i < d->n_sockets; i++)
		clients[i] = (struct client){ d->sockets[i], -1 };
}

void clients_open(const struct daemon *d, struct client clients[SOURCE_LIMIT])
{
	clients_init(d, clients);
	for (size_t i = 0; i < d->n_sockets; i++)
		client_retry(d, &clients[i]);
}

void clients_close(const struct daemon *d, struct client clients[SOURCE_LIMIT])
{
	for (size_t i = 0; i < d->n_sockets; i++)
		client_close(&clients[i]);
}

bool client_retry(const struct daemon *d, struct client *client)
{
	return client_keep_trying(client, client->path,
				  d->n_sockets > 1 ? SHARED_PATIENCE_S : 0);
}

void start_thread(pthread_t *thread, void *(*run)(void *), void *context)
{
	int error = pthread_create(thread, NULL, run, context);

	if (error)
		die("cannot start a thread: %s", strerror(error));
}
