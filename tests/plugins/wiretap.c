// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/*
 * Preloaded before the simulator's library. It writes each packet that is sent
 * to $WIRETAP_LOG, and rewrites replies as the words of the file $WIRETAP say,
 * which it reads at the start of each walk:
 *
 *   speed=N      the extended speed of all links; 16 is XDR, 32 one after it
 *   wide=N       64-bit error counters, each N above the narrow one
 *   key=N        SMPs without this M_Key get no answer
 *   redirect=N   agents want queue pair N
 *   busy=N       every Nth reply says so
 *   refuse=LID   its counters come with a bad status
 *   lose=N       every Nth reply is lost
 *   mute=LID     its agent never answers, and nobody says so
 *   inactive=N   port N of all switches is in Initialize
 *   stateless=1  port 0 of all switches has no state
 *   patience=N   a query with a timeout under N ms gets no answer
 *   gone=1       nothing can be sent
 *   split=1      SMPs need the device smi0, and all else the real one
 *   adaptive=1   all switches say that they route adaptively
 *
 * A query of NVIDIA's class never reaches the simulator, where it can crash
 * OpenSM. It is answered from the file $WIRETAP.d/LID-ID-PORT-PAGE, which has the
 * register; or two bytes, for a status; or nothing, for silence.
 */
#include <dlfcn.h>
#include <endian.h>
#include <errno.h>
#include <infiniband/umad.h>
#include <stdio.h>
#include <stdlib.h>

#include "port_info.h"

#define EXPORTED __attribute__((visibility("default")))
#define REAL(name) ((__typeof__(name) *)dlsym(RTLD_NEXT, #name))
#define SMI_DEVICE "smi0"
#define SMI_PORT 100000 /* is added to a descriptor */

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
static int flying, opened;

/* What each query that is in flight asked, by the end of its transaction id. */
static struct sent {
	uint64_t key;
	unsigned int lid, queue_pair;
	bool is_lost, was_extended;
} sent[65536];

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
	fprintf(log, "%lld %d %u ", (long long)now_ns(), flying, s->lid);
	for (int i = 0; i < 256; i++)
		fprintf(log, "%02x", mad[i]);
	fputc('\n', log);
	fflush(log);
}

static void answer_register(const uint8_t *mad, unsigned int lid)
{
	struct own_reply *r = &own_replies[n_own++];
	const uint8_t *request = mad + REGISTER;
	uint8_t content[PACKET_SIZE - REGISTER] = { 0, 0x0c };
	size_t size = 2;
	char path[4096];
	FILE *file;

	snprintf(path, sizeof(path), "%s.d/%u-%x-%u-%u", getenv("WIRETAP"), lid,
		 (unsigned int)big_endian(mad + 20, 4), request[1], request[7]);
	if ((file = fopen(path, "r"))) {
		size = fread(content, 1, sizeof(content), file);
		fclose(file);
	}
	memcpy(r->mad, mad, PACKET_SIZE);
	r->mad[3] |= 0x80;
	r->is_lost = !size;
	memcpy(r->mad + (size == 2 ? STATUS : REGISTER), content, size);
}

static int receive_own(void *umad)
{
	n_own--;
	flying--;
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
	struct sent *s = &sent[big_endian(mad + TRANSACTION, 2)];
	uint64_t attribute = big_endian(mad + ATTRIBUTE, 2);

	if (mad[CLASS] == 0x81 && !mad[HOPS] && attribute == 0x11)
		read_rules();
	*s = (struct sent){ big_endian(mad + 24, 8), be16toh(address->lid),
			    be32toh(address->qpn),
			    rule("split") &&
				    (port >= SMI_PORT) == (mad[CLASS] == 4),
			    mad[CLASS] == 4 && attribute == 0x1d };
	s->is_lost |= (uint64_t)timeout < rule("patience");
	if (rule("gone"))
		return -(errno = EIO);
	flying++;
	log_packet(mad, s);
	if (mad[CLASS] == VENDOR_CLASS) {
		answer_register(mad, s->lid);
		return 0;
	}
	if (mad[CLASS] == 4)
		umad_set_addr(umad, (int)s->lid, 1, 0, (int)0x80010000);
	if (s->was_extended && rule("wide"))
		put(mad + ATTRIBUTE, 2, 0x12);
	return REAL(umad_send)(port % SMI_PORT, agent, umad, length, timeout,
			       retries);
}

static void rewrite_port_info(uint8_t *data, uint64_t num)
{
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

/* The simulator was asked for the narrow counters. */
static void widen(uint8_t *mad)
{
	uint8_t *data = mad + DATA;
	uint64_t symbol = big_endian(data + 4, 2),
		 received = big_endian(data + 8, 2);

	put(mad + ATTRIBUTE, 2, 0x1d);
	memset(data + 2, 0, 190);
	put(data + 72, 8, symbol ? symbol + rule("wide") : 0);
	put(data + 96, 8, received ? received + rule("wide") : 0);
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
	}
}

EXPORTED int umad_recv(int port, void *umad, int *length, int timeout)
{
	if (n_own)
		return receive_own(umad);

	int result = REAL(umad_recv)(port % SMI_PORT, umad, length, timeout);
	uint8_t *mad = umad_get_mad(umad);
	const struct sent *s = &sent[big_endian(mad + TRANSACTION, 2)];
	bool smp = mad[CLASS] != 4;

	if (result < 0)
		return result;
	flying--;
	replies++;
	if (!smp && s->lid == rule("mute"))
		return -(errno = ETIMEDOUT);
	if (s->is_lost || (smp && rule("key") && s->key != rule("key")) ||
	    is_turn_of("lose"))
		((ib_user_mad_t *)umad)->status = ETIMEDOUT;
	else if (is_turn_of("busy"))
		put(mad + STATUS, 2, 1);
	else if (!smp)
		rewrite_counters(mad, s);
	else if (big_endian(mad + ATTRIBUTE, 2) == 0xff20 && rule("adaptive"))
		say_adaptive(umad);
	else if (big_endian(mad + ATTRIBUTE, 2) == 0x15)
		rewrite_port_info(mad + DATA, big_endian(mad + 20, 4));
	return result;
}

EXPORTED int umad_get_cas_names(char names[][UMAD_CA_NAME_LEN], int max)
{
	int n = REAL(umad_get_cas_names)(names, max);

	if (rule("split") && n == 1)
		stpcpy(names[n++], SMI_DEVICE);
	return n;
}

static const char *real_name(const char *name)
{
	return name && !strcmp(name, SMI_DEVICE) ? "ibsim0" : name;
}

EXPORTED int umad_get_ca(const char *name, umad_ca_t *ca)
{
	int result = REAL(umad_get_ca)(real_name(name), ca);

	for (int i = 0; !result && rule("split") && i < UMAD_CA_MAX_PORTS;
	     i++) {
		if (ca->ports[i] && real_name(name) == name)
			ca->ports[i]->capmask |= htobe32(0x400);
		else if (ca->ports[i])
			stpcpy(ca->ports[i]->ca_name, SMI_DEVICE);
	}
	return result;
}

/* The simulator can have one port open, which then stands for both. */
EXPORTED int umad_open_port(const char *name, int num)
{
	static int port;

	if (!opened++)
		port = REAL(umad_open_port)(real_name(name), num);
	return port + (real_name(name) == name ? 0 : SMI_PORT);
}

EXPORTED int umad_close_port(int port)
{
	return --opened ? 0 : REAL(umad_close_port)(port % SMI_PORT);
}

EXPORTED int umad_register(int port, int class, int version, uint8_t rmpp,
			   long methods[16 / sizeof(long)])
{
	if (methods) /* only a manager asks for those */
		abort();
	return REAL(umad_register)(port % SMI_PORT, class, version, rmpp,
				   methods);
}
