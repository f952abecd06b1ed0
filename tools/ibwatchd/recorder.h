/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* Stores the journal and what is published in the database. */
#ifndef IBWATCH_RECORDER_H
#define IBWATCH_RECORDER_H

#include "daemon.h"

/* Opens the database. Dies if it is not ours, or nothing of it can be read. */
struct recorder *recorder_create(struct daemon *daemon);
/* Stores all that waits, for a caller that keeps its own time. */
void recorder_flush(struct recorder *recorder);
/* A thread, which runs until the daemon stops. */
void *recorder_run(void *recorder);
/* Saves the last judgement. No other thread may have the database open. */
void recorder_destroy(struct recorder *recorder);

#endif
