/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/*
 * The queue from OpenSM's threads to ours. Its lock is held for one append or
 * one swap of pointers, and nothing is waited for under it.
 */
#ifndef IBWATCH_PLUGIN_QUEUE_H
#define IBWATCH_PLUGIN_QUEUE_H

#include "topology.h"

#define QUEUE_READINGS 131072
#define QUEUE_TOPOLOGIES 4

struct queue;

struct queue *queue_create(void);
void queue_destroy(struct queue *queue);

/* For any thread. A full queue drops the newest reading, and counts it. */
void queue_add_reading(struct queue *queue, const struct reading *reading);
/* Takes over the topology. A full queue drops the oldest one, and returns false. */
bool queue_add_topology(struct queue *queue, struct topology *topology);
void queue_wake(struct queue *queue);
uint64_t queue_dropped(struct queue *queue);

/* The rest is for the worker's thread. This is readable after queue_wake(). */
int queue_fd(const struct queue *queue);
/* Readings wake nobody, unless this was called since the last one. */
void queue_wake_on_reading(struct queue *queue);
/* Fetches new readings if the last are used up. Returns how many there are. */
size_t queue_fetch(struct queue *queue);
/* The oldest reading that was fetched, or NULL. It stays until queue_pop(). */
const struct reading *queue_peek(const struct queue *queue);
void queue_pop(struct queue *queue);
bool queue_has_topology(const struct queue *queue);
/* The oldest topology, if it was made by this time. The caller frees it. */
struct topology *queue_take_topology(struct queue *queue, int64_t made_by);

#endif
