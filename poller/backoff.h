/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/*
 * When a silent port may be asked again. A port is silent to a wrong M_Key too, and
 * each such SMP raises a trap and can start the lease that ends the port's protection.
 */
#ifndef IBWATCH_BACKOFF_H
#define IBWATCH_BACKOFF_H

#include "keys.h"

/* A zeroed one allows all. Its owner counts the passes. */
struct backoff {
	struct hash_table silences;
	uint32_t pass;
};

/* Another key than the one that has failed is tried at once. */
bool backoff_allows(const struct backoff *backoff, struct addressee to,
		    uint64_t key);
/* Starts a pause, or doubles the last one. */
void backoff_note_silence(struct backoff *backoff, struct addressee to,
			  uint64_t key);
void backoff_forget(struct backoff *backoff, struct addressee to);
/* Also frees its memory. */
void backoff_forget_all(struct backoff *backoff);

#endif
