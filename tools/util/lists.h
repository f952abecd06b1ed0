/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* Lists that PUSH() adds to. A zeroed one is empty. */
#ifndef IBWATCH_LISTS_H
#define IBWATCH_LISTS_H

#include "fail.h"
#include "fabric.h"

/* It owns its texts, such as the notes under an answer. */
struct texts {
	char **list;
	size_t count;
};

void texts_add(struct texts *texts, const char *format, ...) PRINTF(2, 3);
void texts_add_all(struct texts *texts, const struct texts *more);
struct texts texts_copy(const struct texts *texts);
bool texts_have(const struct texts *texts, const char *text);
/* Adds it, unless it is there or empty. */
void texts_add_once(struct texts *texts, const char *text);
/* Prints each on standard error, as note() does. */
void texts_note(const struct texts *texts);
void texts_free(struct texts *texts);

struct ports {
	const struct port **list;
	size_t count;
};

struct nodes {
	const struct node **list;
	size_t count;
};

#endif
