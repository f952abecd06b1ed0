// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "intake.h"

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

struct intake {
	int wake_fd;
	/* The watch thread's own. */
	struct batch draining;
	size_t drained;

	pthread_mutex_t lock; /* for all below */
	struct batch filling;
	struct snapshot *snapshots[INTAKE_SNAPSHOTS];
	atomic_size_t n_snapshots; /* also glanced at without the lock */
	uint64_t dropped;
	bool resting;
};

struct intake *intake_create(void)
{
	size_t size = INTAKE_READINGS * sizeof(struct reading);
	struct intake *intake = calloc(1, sizeof(*intake));

	if (!intake)
		return NULL;
	pthread_mutex_init(&intake->lock, NULL);
	intake->resting = true;
	intake->wake_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	intake->filling.readings = malloc(size);
	intake->draining.readings = malloc(size);
	if (intake->wake_fd < 0 || !intake->filling.readings ||
	    !intake->draining.readings) {
		intake_destroy(intake);
		return NULL;
	}
	return intake;
}

void intake_destroy(struct intake *intake)
{
	if (!intake)
		return;
	if (intake->wake_fd >= 0)
		close(intake->wake_fd);
	while (intake->n_snapshots)
		free(intake->snapshots[--intake->n_snapshots]);
	free(intake->filling.readings);
	free(intake->draining.readings);
	pthread_mutex_destroy(&intake->lock);
	free(intake);
}

void intake_wake(struct intake *intake)
{
	eventfd_write(intake->wake_fd, 1);
}

void intake_add_reading(struct intake *intake, const struct reading *reading)
{
	bool wake;

	pthread_mutex_lock(&intake->lock);
	if (intake->filling.count < INTAKE_READINGS)
		intake->filling.readings[intake->filling.count++] = *reading;
	else
		intake->dropped++;
	wake = intake->resting;
	intake->resting = false;
	pthread_mutex_unlock(&intake->lock);
	if (wake)
		intake_wake(intake);
}

/* The caller holds the lock. */
static struct snapshot *shift_snapshot(struct intake *intake)
{
	struct snapshot *oldest = intake->snapshots[0];

	intake->n_snapshots--;
	for (size_t i = 0; i < intake->n_snapshots; i++)
		intake->snapshots[i] = intake->snapshots[i + 1];
	return oldest;
}

void intake_add_snapshot(struct intake *intake, struct snapshot *snapshot)
{
	struct snapshot *dropped = NULL;

	pthread_mutex_lock(&intake->lock);
	if (intake->n_snapshots == INTAKE_SNAPSHOTS)
		dropped = shift_snapshot(intake);
	intake->snapshots[intake->n_snapshots++] = snapshot;
	pthread_mutex_unlock(&intake->lock);
	free(dropped);
	intake_wake(intake);
}

int intake_fd(const struct intake *intake)
{
	return intake->wake_fd;
}

void intake_collect(struct intake *intake)
{
	struct batch empty = { .readings = intake->draining.readings };
	eventfd_t wakes;

	eventfd_read(intake->wake_fd, &wakes);
	if (intake_peek(intake))
		return;
	pthread_mutex_lock(&intake->lock);
	intake->draining = intake->filling;
	intake->filling = empty;
	pthread_mutex_unlock(&intake->lock);
	intake->drained = 0;
}

bool intake_is_empty(struct intake *intake)
{
	size_t arrived;

	pthread_mutex_lock(&intake->lock);
	arrived = intake->filling.count;
	pthread_mutex_unlock(&intake->lock);
	return !arrived && !intake_peek(intake);
}

void intake_rest(struct intake *intake)
{
	pthread_mutex_lock(&intake->lock);
	intake->resting = true;
	pthread_mutex_unlock(&intake->lock);
	if (!intake_is_empty(intake))
		intake_wake(intake);
}

const struct reading *intake_peek(const struct intake *intake)
{
	if (intake->drained == intake->draining.count)
		return NULL;
	return &intake->draining.readings[intake->drained];
}

void intake_pop(struct intake *intake)
{
	intake->drained++;
}

struct snapshot *intake_snapshot(struct intake *intake, int64_t taken_by)
{
	struct snapshot *snapshot = NULL;

	if (!intake->n_snapshots)
		return NULL;
	pthread_mutex_lock(&intake->lock);
	if (intake->snapshots[0]->time <= taken_by)
		snapshot = shift_snapshot(intake);
	pthread_mutex_unlock(&intake->lock);
	return snapshot;
}

uint64_t intake_dropped(struct intake *intake)
{
	uint64_t dropped;

	pthread_mutex_lock(&intake->lock);
	dropped = intake->dropped;
	pthread_mutex_unlock(&intake->lock);
	return dropped;
}
