/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* Small pieces of JSON that the daemon keeps in its database, by subject. */
#ifndef IBWATCH_NOTES_H
#define IBWATCH_NOTES_H

#include "database.h"

/* NULL if there is none. */
json_t *note_load(struct database *db, const char *subject);
/* Frees the JSON. */
void note_save(struct database *db, const char *subject, json_t *json);

/* Sentences on what is amiss in the daemon, for every answer to repeat. */
void troubles_load(struct texts *troubles, struct database *db);
void troubles_save(const struct texts *troubles, struct database *db);

#endif
