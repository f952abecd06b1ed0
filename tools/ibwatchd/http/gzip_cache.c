// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "gzip_cache.h"

#include <pthread.h>
#include <stdlib.h>
#include <sys/queue.h>
#define ZLIB_CONST
#include <zlib.h>

#include "tools/util/fail.h"

#define BUDGET (32 << 20)
#define LEVEL 2
#define GZIP (15 + 16) /* zlib's window bits, for that format */

struct gzip_reply {
	TAILQ_ENTRY(gzip_reply) link;
	struct buf packed; /* empty once it has been taken away */
	uint64_t plain_size;
	z_stream packer; /* where it stopped, for endings; without a state if none can come */
	char *key;
	size_t users;
	size_t starters; /* users whose delivery has yet to start */
};

struct delivery {
	struct gzip_reply *reply;
	struct buf ending;
	uint64_t size;
	size_t reply_read, ending_read;
	bool gzip;
	z_stream unpacker;
};

/* For all replies that are finished. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static TAILQ_HEAD(, gzip_reply) shelf = TAILQ_HEAD_INITIALIZER(shelf);
static size_t shelved_bytes;
static struct gzip_reply *shared;

static void pack(z_stream *z, struct buf *to, const char *data, size_t len,
		 int flush)
{
	z->next_in = (const Bytef *)data;
	z->avail_in = (uInt)len;
	do {
		Bytef chunk[16384];

		z->next_out = chunk;
		z->avail_out = sizeof(chunk);
		deflate(z, flush);
		buf_add(to, chunk, sizeof(chunk) - z->avail_out);
	} while (!z->avail_out);
	if (to->failed)
		die("out of memory");
}

static ssize_t write_to_reply(void *context, const char *data, size_t len)
{
	struct gzip_reply *p = context;

	pack(&p->packer, &p->packed, data, len, Z_NO_FLUSH);
	p->plain_size += len;
	return (ssize_t)len;
}

/* These three need the lock. */
static void take_away(struct gzip_reply *p)
{
	shelved_bytes -= p->packed.len;
	buf_free(&p->packed);
}

static void end_packer_if_unused(struct gzip_reply *p)
{
	if (p && p != shared && !p->starters)
		deflateEnd(&p->packer);
}

static void release(struct gzip_reply *p)
{
	if (!p || --p->users)
		return;
	take_away(p);
	TAILQ_REMOVE(&shelf, p, link);
	deflateEnd(&p->packer);
	free(p->key);
	free(p);
}

static int finish_reply(void *context)
{
	struct gzip_reply *p = context, *old;

	pack(&p->packer, &p->packed, "", 0, Z_SYNC_FLUSH);
	pthread_mutex_lock(&lock);
	shelved_bytes += p->packed.len;
	TAILQ_FOREACH(old, &shelf, link)
		if (shelved_bytes > BUDGET && old != shared)
			take_away(old);
	TAILQ_INSERT_TAIL(&shelf, p, link);
	pthread_mutex_unlock(&lock);
	return 0;
}

FILE *gzip_reply_open(struct gzip_reply **reply)
{
	struct gzip_reply *p = *reply = must(calloc(1, sizeof(*p)));

	p->users = p->starters = 1;
	if (deflateInit2(&p->packer, LEVEL, Z_DEFLATED, GZIP, 8,
			 Z_DEFAULT_STRATEGY))
		die("out of memory");
	return must(
		fopencookie(p, "w",
			    (cookie_io_functions_t){ .write = write_to_reply,
						     .close = finish_reply }));
}

void gzip_reply_share(struct gzip_reply *p, const char *key)
{
	struct gzip_reply *old;

	pthread_mutex_lock(&lock);
	old = shared;
	shared = p;
	end_packer_if_unused(old);
	release(old);
	p->key = must(strdup(key));
	p->users++;
	pthread_mutex_unlock(&lock);
}

struct gzip_reply *gzip_reply_find(const char *key)
{
	struct gzip_reply *p;

	pthread_mutex_lock(&lock);
	p = shared && !strcmp(shared->key, key) ? shared : NULL;
	if (p) {
		p->users++;
		p->starters++;
	}
	pthread_mutex_unlock(&lock);
	return p;
}

void gzip_cache_free(void)
{
	release(shared);
}

struct delivery *delivery_start(struct gzip_reply *p, const char *ending,
				size_t len, bool gzip)
{
	struct delivery *d = must(calloc(1, sizeof(*d)));
	z_stream packer;

	*d = (struct delivery){ p, .gzip = gzip };
	pthread_mutex_lock(&lock);
	if (gzip ? deflateCopy(&packer, &p->packer) :
		   inflateInit2(&d->unpacker, GZIP))
		die("out of memory");
	p->starters--;
	end_packer_if_unused(p);
	d->size = gzip ? p->packed.len : p->plain_size;
	pthread_mutex_unlock(&lock);
	if (gzip) {
		pack(&packer, &d->ending, ending, len, Z_FINISH);
		deflateEnd(&packer);
	} else {
		buf_add(&d->ending, ending, len);
	}
	d->size += d->ending.len;
	return d;
}

uint64_t delivery_size(const struct delivery *d)
{
	return d->size;
}

static size_t copy(const struct buf *from, size_t *at, char *to, size_t room)
{
	size_t len = from->len - *at < room ? from->len - *at : room;

	if (len)
		memcpy(to, from->data + *at, len);
	*at += len;
	return len;
}

static size_t unpack(struct delivery *d, char *to, size_t room)
{
	const struct buf *packed = &d->reply->packed;
	z_stream *z = &d->unpacker;

	z->next_in = (const Bytef *)packed->data + z->total_in;
	z->avail_in = (uInt)(packed->len - z->total_in);
	z->next_out = (Bytef *)to;
	z->avail_out = (uInt)room;
	inflate(z, Z_NO_FLUSH);
	return room - z->avail_out;
}

ssize_t delivery_read(struct delivery *d, char *to, size_t room)
{
	ssize_t len = -1;

	pthread_mutex_lock(&lock);
	if (d->reply->packed.len)
		len = (ssize_t)(d->gzip ? copy(&d->reply->packed,
					       &d->reply_read, to, room) :
					  unpack(d, to, room));
	pthread_mutex_unlock(&lock);
	return len ? len : (ssize_t)copy(&d->ending, &d->ending_read, to, room);
}

void delivery_free(struct delivery *d)
{
	pthread_mutex_lock(&lock);
	release(d->reply);
	pthread_mutex_unlock(&lock);
	inflateEnd(&d->unpacker);
	buf_free(&d->ending);
	free(d);
}
