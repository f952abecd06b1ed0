/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/*
 * The body of a reply. It is compressed as it is written, so that one which waits
 * for a slow reader takes little memory.
 */
#ifndef IBWATCH_BODY_H
#define IBWATCH_BODY_H

#include <stdio.h>
#include <sys/types.h>

#include "buf.h"

struct body;

/* `gzip` says whether its reader takes that. Closing *out finishes it. */
struct body *body_create(FILE **out, bool gzip);
/* It accepts NULL. */
void body_destroy(struct body *body);

/* The bytes that its reader gets, and those that it takes in memory. */
uint64_t body_length(const struct body *body);
size_t body_memory(const struct body *body);
/* Copies its next bytes, and returns how many there were. */
size_t body_read(struct body *body, char *to, size_t room);

#endif
