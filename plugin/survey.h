/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/*
 * The thread that waits for OpenSM's lock, which routing can hold for seconds,
 * so that neither a callback nor the socket has to.
 */
#ifndef IBWATCH_SURVEY_H
#define IBWATCH_SURVEY_H

#include "intake.h"
#include "sm.h"

struct survey;

struct survey *survey_create(struct osm_opensm *osm, struct intake *intake);
void survey_destroy(struct survey *survey);

/* Has sm_survey() tried until it puts a snapshot in the intake. Never blocks. */
void survey_request(struct survey *survey);
/* The same, with ports even on a master: its own copy was lost or never made. */
void survey_request_topology(struct survey *survey);

#endif
