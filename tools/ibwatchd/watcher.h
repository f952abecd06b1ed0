/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* Keeps the fabric and a day of its past in memory, and judges them. */
#ifndef IBWATCH_WATCHER_H
#define IBWATCH_WATCHER_H

#include "daemon.h"

/* Reads the database, and publishes a first edition. */
struct watcher *watcher_create(struct daemon *daemon);
/* A thread. It runs until the daemon stops, and frees the watcher. */
void *watcher_run(void *watcher);

#endif
