// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "buf.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

bool buf_reserve(struct buf *b, size_t more)
{
	size_t size = b->size ? b->size : 256;
	char *data;

	if (b->failed || b->size - b->len > more)
		return !b->failed;
	while (size - b->len <= more)
		size *= 2;
	data = realloc(b->data, size);
	if (!data) {
		b->failed = true;
		return false;
	}
	b->data = data;
	b->size = size;
	return true;
}

void buf_free(struct buf *b)
{
	free(b->data);
	*b = (struct buf){ 0 };
}

void buf_consume(struct buf *b, size_t len)
{
	b->len -= len;
	if (b->len)
		memmove(b->data, b->data + len, b->len);
}

char *buf_text(struct buf *b)
{
	static char nothing[1];

	if (!b->data)
		return nothing;
	b->data[b->len] = '\0';
	return b->data;
}

void buf_u64(struct buf *b, uint64_t value)
{
	char digits[20];
	size_t at = sizeof(digits);

	do
		digits[--at] = (char)('0' + value % 10);
	while (value /= 10);
	buf_add(b, digits + at, sizeof(digits) - at);
}

void buf_guid(struct buf *b, uint64_t guid)
{
	char text[18] = "0x";

	for (int i = 17; i >= 2; i--, guid >>= 4)
		text[i] = "0123456789abcdef"[guid & 15];
	buf_add(b, text, sizeof(text));
}

void buf_vprintf(struct buf *b, const char *format, va_list args)
{
	size_t len = 0;

	while (buf_reserve(b, len)) {
		size_t room = b->size - b->len;
		va_list copy;
		int n;

		va_copy(copy, args);
		n = vsnprintf(b->data + b->len, room, format, copy);
		va_end(copy);
		len = n < 0 ? 0 : (size_t)n;
		if (len < room) {
			b->len += len;
			return;
		}
	}
}

void buf_printf(struct buf *b, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	buf_vprintf(b, format, args);
	va_end(args);
}

bool buf_read(struct buf *b, int fd, size_t limit)
{
	struct stat file;

	if (!fstat(fd, &file) && S_ISREG(file.st_mode) &&
	    (uint64_t)file.st_size > limit) {
		errno = EFBIG;
		return false;
	}
	while (buf_reserve(b, 4096)) {
		ssize_t n = read(fd, b->data + b->len, b->size - b->len - 1);

		if (n <= 0)
			return n == 0;
		b->len += (size_t)n;
		if (b->len > limit) {
			errno = EFBIG;
			return false;
		}
	}
	errno = ENOMEM;
	return false;
}
