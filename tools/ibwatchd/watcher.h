/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* Keeps the fabric and a day of its past in memory, and judges them. */
#ifndef IBWATCH_WATCHER_H
#define IBWATCH_WATCHER_H

#include "daemon.h"

/* Reads the database, and publishes a first judgement. */
struct watcher *watcher_create(struct daemon *daemon);
/* Looks and judges once, for a caller that keeps its own time. */
void watcher_step(struct watcher *watcher);
void watcher_destroy(struct watcher *watcher);
/* A thread. It runs until the daemon stops, and destroys the watcher. */
void *watcher_run(void *watcher);

#endif
