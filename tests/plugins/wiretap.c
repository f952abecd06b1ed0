// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/*
 * Preloaded before the simulator's library. It writes each packet that is sent
 * to $WIRETAP_LOG, and rewrites replies as the words of the file $WIRETAP say,
 * which it reads at the start of each walk:
 *
 *   speed=N      the extended speed of all links; 16 is XDR, 32 one after it
 *   wide=N       64-bit error counters; a full narrow one's is N above it
 *   cx7=1        of those, the symbol errors and the drops stay at 0
 *   absurd=1     of those, the receive errors are 2^64 - 40
 *   unselected=1 counter replies name port 0
 *   key=N        SMPs without this M_Key get no answer
 *   seed=N       nor does a NodeInfo whose key is not N plus its port's GUID
 *   redirect=N   agents want queue pair N
 *   busy=N       every Nth reply says so
 *   refuse=LID   its counters come with a bad status
 *   lose=N       every Nth reply is lost
 *   mute=LID     its agent never answers, and nobody says so
 *   inactive=N   port N of all switches is in Initialize
 *   stateless=1  port 0 of all switches has no state
 *   patience=N   a query with a timeout under N ms gets no answer
 *   gone=1       nothing can be sent
 *   dead=N       nothing that leaves by umadN gets an answer; see sysfs.c
 *   foreign=N    all nodes behind umadN have other GUIDs
 *   adaptive=1   all switches say that they route adaptively
 *   service=N    all SMPs wait in one queue, and each takes N microseconds
 *   astray=LID   SMPs to this LID and higher ones vanish, and nobody says so
 *   misroute=LID all forwarding tables send this LID to port `via`
 *
 * A query of NVIDIA's class never reaches the simulator, where it can crash
 * OpenSM. It is answered from the file $WIRETAP.d/LID-ID-PORT-PNAT-PAGE, which has
 * the reply's end; or two bytes, for a status; or nothing, for silence.
 *
 * If the socket $WIRETAP.replay exists, it gets each query after its LID, and
 * answers in place of the simulator. A short answer is silence.
 */
#include <endian.h>
#include <errno.h>
#include <infiniband/umad.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "port_info.h"
#include "preload.h"

enum {
	CLASS = 1,
	STATUS = 4,
	HOPS = 7,
	TRANSACTION = 14,
	ATTRIBUTE = 16,
	DATA = 64
};

enum { VENDOR_CLASS = 0x0a, REGISTER = 36, PACKET_SIZE = 256 };

/* Replies of our own that wait to be received. */
static struct own_reply {
	uint8_t mad[PACKET_SIZE];
	bool is_lost;
} own_replies[256];
static size_t n_own;

static char rules[256];
static unsigned long replies;
static int flying, smps_flying;
static int replayer = -1;
static int64_t queue_empty_at;

/* What each query that is in flight asked, by the end of its transaction id. */
static struct sent {
	uint64_t key;
	int64_t served_at, flies_until;
	unsigned int lid, queue_pair, p_key_index, umad;
	bool is_smp, is_lost, was_extended;
} sent[65536];

static bool is_smp(const uint8_t *mad)
{
	return (mad[CLASS] & 0x7f) == 1;
}

/* ibsim leaves some queries without any reply, which the kernel would time out. */
static void count_flying(const struct sent *new)
{
	static const struct sent *all[256];
	int64_t now = now_ns();
	int kept = 0;

	smps_flying = new->is_smp;
	for (int i = 0; i < flying; i++) {
		if (all[i]->flies_until <= now || kept == ARRAY_SIZE(all) - 1)
			continue;
		smps_flying += all[i]->is_smp;
		all[kept++] = all[i];
	}
	all[kept] = new;
	flying = kept + 1;
}

static struct sent *query_of(const uint8_t *mad)
{
	return &sent[big_endian(mad + TRANSACTION, 2)];
}

__attribute__((constructor)) static void find_replayer(void)
{
	struct sockaddr_un address = { AF_UNIX };
	int fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);

	snprintf(address.sun_path, sizeof(address.sun_path), "%s.replay",
		 getenv("WIRETAP"));
	if (connect(fd, (const void *)&address, sizeof(address)))
		close(fd);
	else
		replayer = fd;
}

__attribute__((constructor)) static void read_rules(void)
{
	FILE *file = getenv("WIRETAP") ? fopen(getenv("WIRETAP"), "r") : NULL;

	if (!file || !fgets(rules, sizeof(rules), file))
		*rules = '\0';
	if (file)
		fclose(file);
}

static uint64_t rule(const char *word)
{
	const char *at = strstr(rules, word);

	return at ? strtoull(at + strlen(word) + 1, NULL, 0) : 0;
}

static bool is_turn_of(const char *word)
{
	uint64_t n = rule(word);

	return n && replies % n == 0;
}

static void put(uint8_t *bytes, size_t size, uint64_t value)
{
	for (; size--; value >>= 8)
		bytes[size] = (uint8_t)value;
}

static void log_packet(const uint8_t *mad, const struct sent *s)
{
	static FILE *log;

	if (!log && getenv("WIRETAP_LOG"))
		log = fopen(getenv("WIRETAP_LOG"), "a");
	if (!log)
		return;
	fprintf(log, "%lld %d %d %u %u %u ", (long long)now_ns(), flying,
		smps_flying, s->lid, s->p_key_index, s->umad);
	for (int i = 0; i < 256; i++)
		fprintf(log, "%02x", mad[i]);
	fputc('\n', log);
	fflush(log);
}

static void answer_register(const uint8_t *mad, unsigned int lid)
{
	struct own_reply *r = &own_replies[n_own++];
	const uint8_t *request = mad + REGISTER;
	uint8_t content[PACKET_SIZE] = { 0, 0x0c };
	size_t size = 2;
	char path[4096];
	FILE *file;

	snprintf(path, sizeof(path), "%s.d/%u-%x-%u-%u-%u", getenv("WIRETAP"),
		 lid, (unsigned int)big_endian(mad + 20, 4), request[1],
		 request[2] >> 6, request[7]);
	if ((file = fopen(path, "r"))) {
		size = fread(content, 1, sizeof(content), file);
		fclose(file);
	}
	memcpy(r->mad, mad, PACKET_SIZE);
	r->mad[3] |= 0x80;
	r->is_lost = !size;
	memcpy(r->mad + (size == 2 ? STATUS : PACKET_SIZE - size), content,
	       size);
}

static void answer_by_replay(const uint8_t *mad, unsigned int lid)
{
	struct own_reply *r = &own_replies[n_own++];
	uint8_t query[2 + PACKET_SIZE];

	put(query, 2, lid);
	memcpy(query + 2, mad, PACKET_SIZE);
	send(replayer, query, sizeof(query), 0);
	r->is_lost = recv(replayer, r->mad, PACKET_SIZE, 0) != PACKET_SIZE;
	if (r->is_lost)
		memcpy(r->mad, mad, PACKET_SIZE);
}

static int receive_own(void *umad)
{
	n_own--;
	query_of(own_replies[n_own].mad)->flies_until = 0;
	memcpy(umad_get_mad(umad), own_replies[n_own].mad, PACKET_SIZE);
	((ib_user_mad_t *)umad)->status =
		own_replies[n_own].is_lost ? ETIMEDOUT : 0;
	return 0;
}

EXPORTED int umad_send(int port, int agent, void *umad, int length, int timeout,
		       int retries)
{
	const ib_mad_addr_t *address = umad_get_mad_addr(umad);
	uint8_t *mad = umad_get_mad(umad);
	struct sent *s = query_of(mad);
	uint64_t attribute = big_endian(mad + ATTRIBUTE, 2);

	if (mad[CLASS] == 0x81 && !mad[HOPS] && attribute == 0x11)
		read_rules();
	*s = (struct sent){
		.key = big_endian(mad + 24, 8),
		.flies_until = now_ns() + timeout * MS,
		.lid = be16toh(address->lid),
		.queue_pair = be32toh(address->qpn),
		.p_key_index = address->pkey_index,
		.umad = (unsigned int)port / HANDLE_STEP,
		.is_smp = is_smp(mad),
		.is_lost = (uint64_t)timeout < rule("patience"),
		.was_extended = mad[CLASS] == 4 && attribute == 0x1d,
	};
	s->is_lost |= s->umad && s->umad == rule("dead");
	if (rule("gone"))
		return -(errno = EIO);
	if (is_smp(mad) && rule("service")) {
		queue_empty_at = queue_empty_at > now_ns() ? queue_empty_at :
							     now_ns();
		s->served_at = queue_empty_at +=
			(int64_t)rule("service") * 1000;
	}
	count_flying(s);
	log_packet(mad, s);
	if (replayer >= 0) {
		answer_by_replay(mad, s->lid);
		return 0;
	}
	if (mad[CLASS] == VENDOR_CLASS) {
		answer_register(mad, s->lid);
		return 0;
	}
	if (mad[CLASS] == 4)
		umad_set_addr(umad, (int)s->lid, 1, 0, (int)0x80010000);
	if (s->was_extended && rule("wide"))
		put(mad + ATTRIBUTE, 2, 0x12);
	return REAL(umad_send)(port % HANDLE_STEP, agent, umad, length, timeout,
			       retries);
}

static void rewrite_port_info(uint8_t *data, uint64_t num)
{
	put(data, 8, rule("key"));
	if (rule("inactive") && rule("inactive") == num &&
	    (data[32] & 15) == PORT_ACTIVE)
		data[32] = (uint8_t)((data[32] & 0xf0) | PORT_INIT);
	if (rule("stateless") && !num)
		data[32] &= 0xf0;
	if (!rule("speed"))
		return;
	data[22] |= 0xc0;
	data[60] |= 0x08;
	data[62] = rule("speed") < 16 ? (uint8_t)(rule("speed") * 0x11) : 0x88;
	data[56] = (uint8_t)(rule("speed") / 16 * 0x29);
}

static void say_adaptive(void *umad)
{
	uint8_t *mad = umad_get_mad(umad);

	((ib_user_mad_t *)umad)->status = 0;
	mad[3] = 0x81;
	put(mad + STATUS, 2, 0x8000);
	put(mad + DATA, 4, 1);
}

static uint64_t widened(const uint8_t *narrow, size_t size)
{
	uint64_t value = big_endian(narrow, size);

	return value + (value == (1U << 8 * size) - 1 ? rule("wide") : 0);
}

/* The simulator was asked for the narrow counters. */
static void widen(uint8_t *mad)
{
	uint8_t *data = mad + DATA;
	uint64_t symbol = widened(data + 4, 2), drops = widened(data + 7, 1),
		 received = widened(data + 8, 2);

	put(mad + ATTRIBUTE, 2, 0x1d);
	memset(data + 2, 0, 190);
	put(data + 72, 8, rule("cx7") ? 0 : symbol);
	put(data + 88, 8, rule("cx7") ? 0 : drops);
	put(data + 96, 8, rule("absurd") ? UINT64_MAX - 39 : received);
}

static void rewrite_counters(uint8_t *mad, const struct sent *s)
{
	uint8_t *data = mad + DATA;

	if (rule("redirect") && s->queue_pair != rule("redirect")) {
		put(mad + STATUS, 2, 2);
		put(mad + ATTRIBUTE, 2, 1);
		memset(data, 0, 72);
		put(data + 33, 3, rule("redirect"));
	} else if (big_endian(mad + ATTRIBUTE, 2) == 1) {
		data[7] |= rule("wide") ? 0x40 : 0;
	} else if (s->lid == rule("refuse")) {
		put(mad + STATUS, 2, 0x1c);
		memset(data + 2, 0x11, 64);
	} else if (s->was_extended && rule("wide")) {
		widen(mad);
	} else if (rule("unselected")) {
		data[1] = 0;
	}
}

static void rewrite_smp(void *umad, const struct sent *s)
{
	uint8_t *mad = umad_get_mad(umad), *data = mad + DATA;
	uint64_t attribute = big_endian(mad + ATTRIBUTE, 2);
	uint64_t modifier = big_endian(mad + 20, 4);

	if (attribute == 0xff20 && rule("adaptive"))
		say_adaptive(umad);
	else if (attribute == 0x15)
		rewrite_port_info(data, modifier);
	else if (attribute == 0x11 && s->umad && s->umad == rule("foreign"))
		data[12] = 0xee;
	else if (attribute == 0x19 && rule("misroute") &&
		 modifier == rule("misroute") / 64)
		data[rule("misroute") % 64] = (uint8_t)rule("via");
}

static bool vanishes(const uint8_t *mad, const struct sent *s)
{
	if (mad[CLASS] == 1)
		return rule("astray") && s->lid >= rule("astray");
	return mad[CLASS] == 4 && s->lid == rule("mute");
}

static bool has_wrong_key(const uint8_t *mad, const struct sent *s)
{
	if (rule("seed") && big_endian(mad + ATTRIBUTE, 2) == 0x11)
		return s->key != rule("seed") + big_endian(mad + DATA + 20, 8);
	return rule("key") && s->key != rule("key");
}

EXPORTED int umad_recv(int port, void *umad, int *length, int timeout)
{
	if (n_own)
		return receive_own(umad);

	int result = REAL(umad_recv)(port % HANDLE_STEP, umad, length, timeout);
	uint8_t *mad = umad_get_mad(umad);
	struct sent *s = query_of(mad);
	int64_t wait = s->served_at - now_ns();

	if (result < 0)
		return result;
	if (wait > 0)
		usleep((useconds_t)(wait / 1000));
	s->flies_until = 0;
	replies++;
	if (vanishes(mad, s))
		return -(errno = ETIMEDOUT);
	if (s->is_lost || is_turn_of("lose") ||
	    (is_smp(mad) && has_wrong_key(mad, s)))
		((ib_user_mad_t *)umad)->status = ETIMEDOUT;
	else if (is_turn_of("busy"))
		put(mad + STATUS, 2, 1);
	else if (is_smp(mad))
		rewrite_smp(umad, s);
	else
		rewrite_counters(mad, s);
	return result;
}

EXPORTED int umad_register(int port, int class, int version, uint8_t rmpp,
			   long methods[16 / sizeof(long)])
{
	if (methods) /* only a manager asks for those */
		abort();
	return REAL(umad_register)(port, class, version, rmpp, methods);
}
