/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* Copies events from the socket into the database, and saves the editions. */
#ifndef IBWATCH_RECORDER_H
#define IBWATCH_RECORDER_H

#include "daemon.h"

/* Opens the database. Dies if it is not ours, or nothing of it can be read. */
struct recorder *recorder_create(struct daemon *daemon);
/* A thread, which runs until the daemon stops. */
void *recorder_run(void *recorder);
/* Saves the last edition. No other thread may have the database open. */
void recorder_destroy(struct recorder *recorder);

#endif
