/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* What is news in a judgement, given what has been told. */
#ifndef IBWATCH_CHANGES_H
#define IBWATCH_CHANGES_H

#include "tools/diagnose/judgement.h"

/*
 * `told` is {"open": records by id, "managers": their states by socket}, and
 * is brought up to date. The changes are appended to a list.
 */
void find_changes(json_t *told, const struct judgement *j, size_t n_sockets,
		  json_t *changes);

#endif
