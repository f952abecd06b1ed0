/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* The wording of the log lines about the fabric. */
#ifndef IBWATCH_LINES_H
#define IBWATCH_LINES_H

#include "change.h"
#include "logger.h"

/* One line for each counter of the error bank that rose past its threshold. */
void log_increment(struct logger *log, const struct increment *increment);
void log_link(struct logger *log, const struct link_change *change);
void log_nodes_left(struct logger *log, size_t count);

#endif
