/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* Reading and making the members that many JSON records share. */
#ifndef IBWATCH_FIELDS_H
#define IBWATCH_FIELDS_H

#include <jansson.h>

#include "base.h"
#include "fabric.h"

/* A member that is absent or of another type reads as "", 0 or false. */
const char *get_text(const json_t *object, const char *key);
uint64_t get_count(const json_t *object, const char *key);
double get_real(const json_t *object, const char *key);
bool get_bool(const json_t *object, const char *key);
uint64_t get_guid(const json_t *object, const char *key);
/* Seconds in the record, milliseconds here. */
int64_t get_ms(const json_t *object, const char *key);
/* The index of the member's word among names, or 0. */
uint8_t get_word(const json_t *object, const char *key,
		 const char *const *names, size_t n);
/* The members width and speed. */
struct rate get_rate(const json_t *object);
void get_counters(const json_t *object, const char *key,
		  uint64_t value[N_COUNTERS]);
unsigned int get_flags(const json_t *object, const char *key);
bool is_type(const json_t *record, const char *type);

json_t *guid_json(uint64_t guid);
/* {guid, name, num}, or null. */
json_t *port_json(const struct port *port);
json_t *counters_json(const uint64_t value[N_COUNTERS], uint32_t set);
json_t *flags_json(unsigned int flags);
/* "4X EDR", or null if nothing is known of it. */
json_t *rate_json(struct rate rate);
/* Unix time in seconds, or null for 0. */
json_t *time_json(int64_t ms);

/* Writes a record on one line, and frees it. */
void emit_to(FILE *out, json_t *record);

static inline void emit(json_t *record)
{
	emit_to(stdout, record);
}

#endif
