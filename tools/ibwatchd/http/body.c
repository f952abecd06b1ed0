// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "body.h"

#define ZLIB_CONST
#include <zlib.h>

#include "tools/util/fail.h"

#define LEVEL 2
#define GZIP (15 + 16) /* zlib's window bits, for that format */

struct body {
	struct buf packed;
	uint64_t plain_length;
	size_t sent; /* of `packed` */
	bool gzip;
	z_stream z; /* it packs while the body is written, and then unpacks */
};

static void pack(struct body *b, const char *data, size_t len, int flush)
{
	b->z.next_in = (const Bytef *)data;
	b->z.avail_in = (uInt)len;
	do {
		Bytef chunk[16384];

		b->z.next_out = chunk;
		b->z.avail_out = sizeof(chunk);
		deflate(&b->z, flush);
		buf_add(&b->packed, chunk, sizeof(chunk) - b->z.avail_out);
	} while (!b->z.avail_out);
	b->plain_length += len;
}

static ssize_t write_body(void *body, const char *data, size_t len)
{
	pack(body, data, len, Z_NO_FLUSH);
	return (ssize_t)len;
}

static int finish_body(void *body)
{
	struct body *b = body;

	pack(b, "", 0, Z_FINISH);
	deflateEnd(&b->z);
	if (b->packed.failed || inflateInit2(&b->z, GZIP))
		die("out of memory");
	return 0;
}

struct body *body_create(FILE **out, bool gzip)
{
	struct body *b = must(calloc(1, sizeof(*b)));

	b->gzip = gzip;
	if (deflateInit2(&b->z, LEVEL, Z_DEFLATED, GZIP, 8, Z_DEFAULT_STRATEGY))
		die("out of memory");
	*out = must(
		fopencookie(b, "w",
			    (cookie_io_functions_t){ .write = write_body,
						     .close = finish_body }));
	return b;
}

void body_destroy(struct body *b)
{
	if (!b)
		return;
	inflateEnd(&b->z);
	buf_free(&b->packed);
	free(b);
}

uint64_t body_length(const struct body *b)
{
	return b->gzip ? b->packed.len : b->plain_length;
}

size_t body_memory(const struct body *b)
{
	return b->packed.len;
}

size_t body_read(struct body *b, char *to, size_t room)
{
	size_t left = b->packed.len - b->sent;

	if (b->gzip) {
		room = MIN(room, left);
		memcpy(to, b->packed.data + b->sent, room);
		b->sent += room;
		return room;
	}
	b->z.next_in = (const Bytef *)b->packed.data + b->sent;
	b->z.avail_in = (uInt)left;
	b->z.next_out = (Bytef *)to;
	b->z.avail_out = (uInt)room;
	inflate(&b->z, Z_NO_FLUSH);
	b->sent += left - b->z.avail_in;
	return room - b->z.avail_out;
}
