/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* The reply to `status`: facts only. What they mean is for the tools to say. */
#ifndef IBWATCH_STATUS_H
#define IBWATCH_STATUS_H

#include "watch.h"

void status_write(struct watch *w, const char *id, struct buf *out);

#endif
