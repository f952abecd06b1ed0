/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
#ifndef IBWATCH_MUST_H
#define IBWATCH_MUST_H

/* Ends the program if memory has run out. Each program has its own. */
void *must(void *allocated) __attribute__((returns_nonnull));

#endif
