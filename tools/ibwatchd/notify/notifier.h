/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* Logs each change in the findings, and hands it to the program of --notify. */
#ifndef IBWATCH_NOTIFIER_H
#define IBWATCH_NOTIFIER_H

#include "tools/ibwatchd/daemon.h"

/* A thread, which is given the daemon and runs until that stops. */
void *notifier_run(void *daemon);

#endif
