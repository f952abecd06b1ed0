// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "queue.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <unistd.h>

/* Pages are touched only as far as a batch ever fills. */
struct batch {
	struct reading *readings;
	size_t count;
};

struct queue {
	int wake_fd;
	/* The worker's own. */
	struct batch draining;
	size_t drained;

	pthread_mutex_t lock; /* for all below */
	struct batch filling;
	struct topology *topologies[QUEUE_TOPOLOGIES];
	atomic_size_t n_topologies; /* also glanced at without the lock */
	uint64_t dropped;
	bool wake_on_reading;
};

struct queue *queue_create(void)
{
	size_t size = QUEUE_READINGS * sizeof(struct reading);
	struct queue *queue = calloc(1, sizeof(*queue));

	if (!queue)
		return NULL;
	pthread_mutex_init(&queue->lock, NULL);
	queue->wake_on_reading = true;
	queue->wake_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	queue->filling.readings = malloc(size);
	queue->draining.readings = malloc(size);
	if (queue->wake_fd < 0 || !queue->filling.readings ||
	    !queue->draining.readings) {
		queue_destroy(queue);
		return NULL;
	}
	return queue;
}

void queue_destroy(struct queue *queue)
{
	if (!queue)
		return;
	if (queue->wake_fd >= 0)
		close(queue->wake_fd);
	while (queue->n_topologies)
		free(queue->topologies[--queue->n_topologies]);
	free(queue->filling.readings);
	free(queue->draining.readings);
	pthread_mutex_destroy(&queue->lock);
	free(queue);
}

void queue_wake(struct queue *queue)
{
	eventfd_write(queue->wake_fd, 1);
}

void queue_add_reading(struct queue *queue, const struct reading *reading)
{
	bool wake;

	pthread_mutex_lock(&queue->lock);
	if (queue->filling.count < QUEUE_READINGS)
		queue->filling.readings[queue->filling.count++] = *reading;
	else
		queue->dropped++;
	wake = queue->wake_on_reading;
	queue->wake_on_reading = false;
	pthread_mutex_unlock(&queue->lock);
	if (wake)
		queue_wake(queue);
}

/* The caller holds the lock. */
static struct topology *shift_topology(struct queue *queue)
{
	struct topology *oldest = queue->topologies[0];

	queue->n_topologies--;
	for (size_t i = 0; i < queue->n_topologies; i++)
		queue->topologies[i] = queue->topologies[i + 1];
	return oldest;
}

bool queue_add_topology(struct queue *queue, struct topology *topology)
{
	struct topology *dropped = NULL;

	pthread_mutex_lock(&queue->lock);
	if (queue->n_topologies == QUEUE_TOPOLOGIES)
		dropped = shift_topology(queue);
	queue->topologies[queue->n_topologies++] = topology;
	pthread_mutex_unlock(&queue->lock);
	free(dropped);
	queue_wake(queue);
	return !dropped;
}

int queue_fd(const struct queue *queue)
{
	return queue->wake_fd;
}

size_t queue_fetch(struct queue *queue)
{
	size_t waiting = queue->draining.count - queue->drained;

	pthread_mutex_lock(&queue->lock);
	if (!waiting) {
		struct batch empty = { .readings = queue->draining.readings };

		queue->draining = queue->filling;
		queue->filling = empty;
		queue->drained = 0;
		waiting = queue->draining.count;
	}
	waiting += queue->filling.count;
	pthread_mutex_unlock(&queue->lock);
	return waiting;
}

void queue_wake_on_reading(struct queue *queue)
{
	pthread_mutex_lock(&queue->lock);
	queue->wake_on_reading = true;
	pthread_mutex_unlock(&queue->lock);
	if (queue_fetch(queue))
		queue_wake(queue);
}

const struct reading *queue_peek(const struct queue *queue)
{
	if (queue->drained == queue->draining.count)
		return NULL;
	return &queue->draining.readings[queue->drained];
}

void queue_pop(struct queue *queue)
{
	queue->drained++;
}

bool queue_has_topology(const struct queue *queue)
{
	return queue->n_topologies;
}

struct topology *queue_take_topology(struct queue *queue, int64_t made_by)
{
	struct topology *topology = NULL;

	if (!queue->n_topologies)
		return NULL;
	pthread_mutex_lock(&queue->lock);
	if (queue->topologies[0]->time <= made_by)
		topology = shift_topology(queue);
	pthread_mutex_unlock(&queue->lock);
	return topology;
}

uint64_t queue_dropped(struct queue *queue)
{
	uint64_t dropped;

	pthread_mutex_lock(&queue->lock);
	dropped = queue->dropped;
	pthread_mutex_unlock(&queue->lock);
	return dropped;
}
