// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "backoff.h"

#include <stdlib.h>

#include "must.h"

#define LONGEST_PAUSE 16

struct silence {
	struct addressee of;
	uint64_t key;
	uint32_t last_try, pause; /* in passes */
};

bool backoff_allows(const struct backoff *b, struct addressee to, uint64_t key)
{
	const struct silence *s = hash_find(&b->silences, &to);

	return !s || s->key != key || b->pass - s->last_try >= s->pause;
}

void backoff_note_silence(struct backoff *b, struct addressee to, uint64_t key)
{
	struct silence *s = hash_find(&b->silences, &to);

	if (!s) {
		s = must(malloc(sizeof(*s)));
		*s = (struct silence){ .of = to };
		b->silences.key_size = sizeof(to);
		if (!hash_add(&b->silences, s))
			must(NULL);
	}
	if (!s->pause || s->key != key)
		s->pause = 1;
	else if (s->pause < LONGEST_PAUSE)
		s->pause *= 2;
	s->key = key;
	s->last_try = b->pass;
}

void backoff_forget(struct backoff *b, struct addressee to)
{
	struct silence *s = hash_find(&b->silences, &to);

	if (s)
		s->pause = 0;
}

void backoff_forget_all(struct backoff *b)
{
	for_each_in_table(struct silence, s, &b->silences)
		free(s);
	hash_free(&b->silences);
}
