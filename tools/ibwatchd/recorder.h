/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* Copies events from the socket into the database, each exactly once. */
#ifndef IBWATCH_RECORDER_H
#define IBWATCH_RECORDER_H

#include "daemon.h"
#include "tools/history/database.h"

/* Runs until *stop, through restarts of OpenSM and faults of the disk. */
void record_history(struct daemon *daemon, struct database *db,
		    const atomic_bool *stop);

#endif
