// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/*
 * Preloaded into OpenSM, which writes to guid2mkey what each port gives as its
 * M_Key. The simulator's ports give 0. With this, they give their GUID plus the
 * number in the file $PORT_KEYS.
 */
#include <endian.h>
#include <infiniband/umad.h>
#include <infiniband/umad_sm.h>
#include <stdio.h>

#include "port_info.h"
#include "preload.h"

#define PORT_GUID 20 /* in NodeInfo */

/* Who has answered on each directed route. */
static struct route {
	uint8_t hops[UMAD_SMP_MAX_HOPS];
	uint64_t guid;
} routes[1024];

static struct route *route_of(const struct umad_smp *smp)
{
	uint8_t hops[UMAD_SMP_MAX_HOPS] = { 0 };
	struct route *route = routes;

	memcpy(hops, smp->initial_path + 1, smp->hop_cnt);
	while (route->guid && memcmp(route->hops, hops, sizeof(hops)) != 0)
		if (++route == routes + ARRAY_SIZE(routes))
			abort();
	memcpy(route->hops, hops, sizeof(hops));
	return route;
}

static uint64_t seed(void)
{
	const char *path = getenv("PORT_KEYS");
	FILE *file = path ? fopen(path, "r") : NULL;
	char text[32];

	if (!file || !fgets(text, sizeof(text), file))
		abort();
	fclose(file);
	return strtoull(text, NULL, 0);
}

EXPORTED int umad_recv(int port, void *umad, int *length, int timeout)
{
	int result = REAL(umad_recv)(port, umad, length, timeout);
	struct umad_smp *smp = umad_get_mad(umad);
	uint64_t key;

	if (result < 0 || umad_status(umad) ||
	    smp->mgmt_class != UMAD_CLASS_SUBN_DIRECTED_ROUTE)
		return result;
	if (be16toh(smp->attr_id) == UMAD_SM_ATTR_NODE_INFO)
		route_of(smp)->guid = big_endian(smp->data + PORT_GUID, 8);
	if (be16toh(smp->attr_id) == UMAD_SM_ATTR_PORT_INFO) {
		key = htobe64(seed() + route_of(smp)->guid);
		memcpy(smp->data, &key, sizeof(key));
	}
	return result;
}
