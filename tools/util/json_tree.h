/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* jansson's trees: for the `status` record, and for what the tools print. */
#ifndef IBWATCH_JSON_TREE_H
#define IBWATCH_JSON_TREE_H

#include <jansson.h>

#include "event.h"
#include "lists.h"

/* A member that is absent or of another type reads as "", 0 or false. */
const char *get_text(const json_t *object, const char *key);
uint64_t get_count(const json_t *object, const char *key);
double get_real(const json_t *object, const char *key);
bool get_bool(const json_t *object, const char *key);
/* A cleaned copy for the caller to free, or NULL if it is no text. */
char *get_copy(const json_t *object, const char *key);
uint64_t get_guid(const json_t *object, const char *key);
/* Seconds in the record, milliseconds here. */
int64_t get_ms(const json_t *object, const char *key);
bool is_type(const json_t *record, const char *type);

/* Null for NULL. */
json_t *text_json(const char *text);
json_t *guid_json(uint64_t guid);
/* {guid, name, num}, or null. */
json_t *end_json(struct end end);
json_t *port_json(const struct port *port);
/* The reverse. The name stays in the tree. */
struct end get_end(const json_t *end);
/* Adds to a record a port's label, and what its registers have told. */
void add_phy_members(json_t *record, const struct port *port);
json_t *label_json(const struct module_label *label);
json_t *counters_json(const uint64_t value[N_COUNTERS], counter_set set);
json_t *flags_json(unsigned int flags);
/* "4X EDR", or null if nothing is known of it. */
json_t *rate_json(struct rate rate);
/* Unix time in seconds, or null for 0. */
json_t *time_json(int64_t ms);

json_t *texts_json(const struct texts *texts);
/* The reverse, with each text made clean. */
struct texts get_texts(const json_t *list);

/* Writes a record on one line, and frees it. */
void emit_to(FILE *out, json_t *record);

static inline void emit(json_t *record)
{
	emit_to(stdout, record);
}

#endif
