/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/*
 * When the site sweeps and judges in a season. A real daemon judges after each sweep,
 * which would take minutes for one season. This one judges at the first sweep after
 * something has happened, and then ever less often, but at least every six hours.
 * IBWATCH_EVERY_SWEEP in the environment leaves nothing out, to show what that changes.
 */
#ifndef IBWATCH_PACE_H
#define IBWATCH_PACE_H

#include "season.h"

#define SWEEP_TIME 180 /* seconds, as OpenSM has it by default */

void pace_start(void);
/* These two are as in struct policy. */
void pace_look(struct season *s);
void pace_changed(struct season *s);
/* Something has happened that must be judged soon. */
void pace_stir(struct season *s);

#endif
