/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/*
 * The queue from OpenSM's threads to ours. Its lock is held for one append or
 * one swap of pointers, and nothing is waited for under it.
 */
#ifndef IBWATCH_INTAKE_H
#define IBWATCH_INTAKE_H

#include "meter.h"
#include "snapshot.h"

#define INTAKE_READINGS 131072
#define INTAKE_SNAPSHOTS 4

struct intake;

struct intake *intake_create(void);
void intake_destroy(struct intake *intake);

/* For any thread. A full queue drops the newest reading, and counts it. */
void intake_add_reading(struct intake *intake, const struct reading *reading);
/* Takes over the snapshot. A full queue drops the oldest one. */
void intake_add_snapshot(struct intake *intake, struct snapshot *snapshot);
void intake_wake(struct intake *intake);

/* The rest is for the watch thread. */

/* Readable after a snapshot, a wake, or the first reading after a rest. */
int intake_fd(const struct intake *intake);
/* Fetches the readings that have arrived, once the last ones are used up. */
void intake_collect(struct intake *intake);
bool intake_is_empty(struct intake *intake);
/* Has the next reading wake us, or one that is already there. */
void intake_rest(struct intake *intake);
/* The oldest reading that was fetched, or NULL. It stays until intake_pop(). */
const struct reading *intake_peek(const struct intake *intake);
void intake_pop(struct intake *intake);
/* The oldest snapshot, if it was taken by this time. The caller frees it. */
struct snapshot *intake_snapshot(struct intake *intake, int64_t taken_by);
uint64_t intake_dropped(struct intake *intake);

#endif
