// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "recording.h"

#include <errno.h>
#include <fcntl.h>
#include <infiniband/umad_sm.h>
#include <inttypes.h>

#include "attributes.h"

#define SIZE_LIMIT (1LL << 30)
#define KEY_SIZE 8
#define SM_KEY_OFFSET 8 /* in SMInfo */

bool recording_open(struct recording *r, const char *path)
{
	int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);

	*r = (struct recording){ fd < 0 ? NULL : fdopen(fd, "w"), path,
				 now_ns() };
	if (r->file)
		fputs("ibwatch-recording 1 " PACKAGE_VERSION "\n", r->file);
	return r->file;
}

static void end(struct recording *r, int error)
{
	if (fclose(r->file) && !error)
		error = errno;
	r->file = NULL;
	if (error)
		fprintf(stderr, "ibwatch: %s: %s; the recording ends here\n",
			r->path, strerror(error));
}

void recording_close(struct recording *r)
{
	if (r->file)
		end(r, 0);
}

void recording_begin_pass(struct recording *r, uint32_t number)
{
	if (!r->file)
		return;
	fprintf(r->file, "pass %" PRIu32 "\n", number);
	if (fflush(r->file))
		end(r, errno);
}

static void erase_keys(struct umad_smp *p)
{
	uint16_t attribute = be16toh(p->attr_id);

	/* Each class that has a key keeps it where an SMP does. */
	p->mkey = 0;
	if (p->mgmt_class != UMAD_CLASS_SUBN_LID_ROUTED &&
	    p->mgmt_class != UMAD_CLASS_SUBN_DIRECTED_ROUTE)
		return;
	memset(p->return_path, 0, sizeof(p->return_path));
	if (attribute == UMAD_SM_ATTR_PORT_INFO)
		memset(p->data, 0, KEY_SIZE);
	if (attribute == UMAD_SM_ATTR_SM_INFO)
		memset(p->data + SM_KEY_OFFSET, 0, KEY_SIZE);
	if (attribute != UMAD_SM_ATTR_PKEY_TABLE)
		return;
	for (size_t at = 0; at < sizeof(p->data); at += 2)
		if ((big_endian(p->data + at, 2) & DEFAULT_P_KEY) !=
		    DEFAULT_P_KEY)
			memset(p->data + at, 0, 2);
}

/* In hexadecimal, without the zeros at its end. */
static void put_packet(struct recording *r, const uint8_t *mad)
{
	static const char digits[] = "0123456789abcdef";
	struct umad_smp packet;
	const uint8_t *bytes = (const uint8_t *)&packet;
	size_t size = sizeof(packet);

	memcpy(&packet, mad, size);
	erase_keys(&packet);
	while (size > 1 && !bytes[size - 1])
		size--;
	for (size_t i = 0; i < size; i++) {
		putc(digits[bytes[i] >> 4], r->file);
		putc(digits[bytes[i] & 15], r->file);
	}
	r->size += 2 * (int64_t)size;
}

void recording_add(struct recording *r, uint16_t lid, const uint8_t *query,
		   const uint8_t *reply)
{
	if (!r->file)
		return;
	r->size += fprintf(r->file, "%" PRId64 " %u ",
			   (now_ns() - r->start) / 1000, lid);
	put_packet(r, query);
	putc(' ', r->file);
	if (reply)
		put_packet(r, reply);
	else
		putc('-', r->file);
	putc('\n', r->file);
	r->size += 3;
	if (ferror(r->file))
		end(r, errno);
	else if (r->size > SIZE_LIMIT)
		end(r, EFBIG);
}
