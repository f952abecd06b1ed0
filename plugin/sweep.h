/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* Turns readings into increments, and finds where sweeps begin and end. */
#ifndef IBWATCH_SWEEP_H
#define IBWATCH_SWEEP_H

#include "watch.h"

/* Opens a sweep if this reading, which is not taken, is the first of one. */
bool sweep_begin(struct watch *w, const struct reading *reading);
void sweep_take(struct watch *w, const struct reading *reading);
/* The intake must be empty. */
void sweep_end_if_over(struct watch *w, const struct sm_status *sm);
/* Takes every reading that is left when OpenSM exits. */
void sweep_flush(struct watch *w);

#endif
