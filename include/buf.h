/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/*
 * A growing string. A zeroed buf is empty. A failed allocation sets `failed`
 * and turns later appends into no-ops, so a writer checks once, at the end.
 */
#ifndef IBWATCH_BUF_H
#define IBWATCH_BUF_H

#include <stdarg.h>
#include <string.h>

#include "util.h"

struct buf {
	char *data;
	size_t len, size;
	bool failed;
};

/* Makes room for `more` bytes and a terminator. */
bool buf_reserve(struct buf *b, size_t more);
void buf_free(struct buf *b);

static inline void buf_add(struct buf *b, const void *data, size_t len)
{
	if (!b->failed && (b->size - b->len > len || buf_reserve(b, len))) {
		memcpy(b->data + b->len, data, len);
		b->len += len;
	}
}

static inline void buf_str(struct buf *b, const char *s)
{
	buf_add(b, s, strlen(s));
}

static inline void buf_clear(struct buf *b)
{
	b->len = 0;
	b->failed = false;
}

/* Removes the first len bytes. */
void buf_consume(struct buf *b, size_t len);
/* The contents with a terminator, valid until the next append. */
char *buf_text(struct buf *b);

void buf_u64(struct buf *b, uint64_t value);
/* 0x and sixteen digits. */
void buf_guid(struct buf *b, uint64_t guid);
void buf_printf(struct buf *b, const char *format, ...) PRINTF(2, 3);
void buf_vprintf(struct buf *b, const char *format, va_list args) PRINTF(2, 0);

/* Appends all that fd holds. Fails with errno, EFBIG past `limit` bytes. */
bool buf_read(struct buf *b, int fd, size_t limit);

#endif
