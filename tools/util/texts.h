/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* A list of texts that it owns, such as the notes under an answer. */
#ifndef IBWATCH_TEXTS_H
#define IBWATCH_TEXTS_H

#include "fail.h"

/* A zeroed list is empty. */
struct texts {
	char **list;
	size_t count;
};

void texts_add(struct texts *texts, const char *format, ...) PRINTF(2, 3);
void texts_add_all(struct texts *texts, const struct texts *more);
/* Prints each on standard error, as note() does. */
void texts_note(const struct texts *texts);
void texts_free(struct texts *texts);

#endif
