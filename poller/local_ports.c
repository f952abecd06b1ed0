// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "local_ports.h"

#include <endian.h>
#include <fcntl.h>
#include <infiniband/umad.h>
#include <unistd.h>

#include "access.h"
#include "attributes.h"
#include "must.h"

#define SM_DISABLED 0x400 /* of CapabilityMask: the port takes no SMPs */

/* Values of PortPhysicalState. */
enum { DISABLED = 3, LINK_TRAINED = 5 };

/* What the kernel says of one port of a device. */
struct kernel_port {
	struct device_port name;
	uint64_t guid;
	unsigned int state, physical_state;
	bool takes_smps, is_virtual;
};

struct kernel_ports {
	struct kernel_port *list;
	size_t count;
};

static bool exists(const char *path)
{
	int fd = open(path, O_PATH | O_CLOEXEC);

	return fd >= 0 && !close(fd);
}

/* Only a virtual function has a link to a physical one. */
static bool is_virtual_function(const char *device)
{
	char path[128];

	snprintf(path, sizeof(path), SYS_INFINIBAND "/%s/device/physfn",
		 device);
	return exists(path);
}

static void add_device(struct kernel_ports *all, const char *device)
{
	umad_ca_t ca;

	if (umad_get_ca(device, &ca))
		return;
	all->list = must(reallocarray(all->list, all->count + UMAD_CA_MAX_PORTS,
				      sizeof(*all->list)));
	for (int num = 0; num < UMAD_CA_MAX_PORTS; num++) {
		const umad_port_t *port = ca.ports[num];
		struct kernel_port *to = &all->list[all->count];

		if (!port || !strcmp(port->link_layer, "Ethernet"))
			continue;
		*to = (struct kernel_port){
			.name.num = num,
			.guid = be64toh(port->port_guid),
			.state = port->state,
			.physical_state = port->phys_state,
			.takes_smps = !(be32toh(port->capmask) & SM_DISABLED),
			.is_virtual = is_virtual_function(device),
		};
		snprintf(to->name.device, sizeof(to->name.device), "%s",
			 device);
		all->count++;
	}
	umad_release_ca(&ca);
}

static struct kernel_ports list_kernel_ports(void)
{
	struct umad_device_node *devices = umad_get_ca_device_list();
	struct kernel_ports all = { 0 };

	umad_sort_ca_device_list(&devices, 0);
	for (const struct umad_device_node *d = devices; d; d = d->next)
		add_device(&all, d->ca_name);
	umad_free_ca_device_list(devices);
	return all;
}

/* The port that has the same GUID and takes the other kind of packet, or NULL. */
static const struct kernel_port *partner(const struct kernel_ports *all,
					 const struct kernel_port *port)
{
	for (size_t i = 0; port->guid && i < all->count; i++)
		if (all->list[i].guid == port->guid &&
		    all->list[i].takes_smps != port->takes_smps)
			return &all->list[i];
	return NULL;
}

static bool has_link(const struct kernel_port *port)
{
	return port->state > PORT_DOWN || port->physical_state == LINK_TRAINED;
}

/* A virtual function can be Active, but as a rule it cannot send SMPs. */
static int rank(const struct kernel_port *port)
{
	int progress = (port->physical_state != DISABLED) + has_link(port) +
		       (port->state == PORT_ACTIVE);

	return progress + (port->takes_smps && !port->is_virtual ? 4 : 0);
}

/* What the user has asked for. Each part may be empty, or 0. */
struct wish {
	uint64_t guid;
	const char *device;
	int num;
};

static bool fits(const struct local_port *port, const struct wish *wish)
{
	bool names_smi = !*wish->device ||
			 !strcmp(wish->device, port->smi.device);
	bool names_gsi = !*wish->device ||
			 !strcmp(wish->device, port->gsi.device);

	if (wish->guid)
		return port->guid == wish->guid;
	/* The one port of the device for other packets stands for all planes. */
	return ((names_smi || names_gsi) &&
		(!wish->num || wish->num == port->smi.num)) ||
	       (names_gsi && wish->num == port->gsi.num);
}

/* Ports of one rank stay in the order of their names. The worst may drop out. */
static void insert(struct local_ports *ports, const struct local_port *port)
{
	size_t at = ports->count;

	if (ports->count < LOCAL_PORT_LIMIT)
		ports->count++;
	for (; at && ports->list[at - 1].rank < port->rank; at--)
		if (at < LOCAL_PORT_LIMIT)
			ports->list[at] = ports->list[at - 1];
	if (at < LOCAL_PORT_LIMIT)
		ports->list[at] = *port;
}

static void select_ports(struct local_ports *ports,
			 const struct kernel_ports *all,
			 const struct wish *wish)
{
	for (size_t i = 0; i < all->count; i++) {
		const struct kernel_port *smi = &all->list[i];
		const struct kernel_port *gsi = partner(all, smi);
		struct local_port port = { smi->name, (gsi ? gsi : smi)->name,
					   smi->guid, has_link(smi),
					   rank(smi) };

		if ((smi->takes_smps || !gsi) && fits(&port, wish))
			insert(ports, &port);
	}
}

const char *local_ports_find(struct local_ports *ports,
			     const struct poller_settings *settings,
			     uint64_t liked)
{
	char device[DIAGS_VALUE_SIZE], num[DIAGS_VALUE_SIZE];
	struct kernel_ports all = list_kernel_ports();
	struct wish wish;

	diags_setting("CA", device);
	diags_setting("Port", num);
	wish = (struct wish){ 0, settings->ca ? settings->ca : device,
			      settings->port ? (int)settings->port :
					       (int)strtol(num, NULL, 0) };
	ports->count = 0;
	if (liked)
		select_ports(ports, &all, &(struct wish){ liked, "" });
	if (!ports->count)
		select_ports(ports, &all, &wish);
	free(all.list);
	if (!ports->count)
		return fault_text("there is no InfiniBand port on %s%s",
				  *wish.device ? wish.device : "this host",
				  wish.num ? " with that number" : "");
	if (!exists(IB_UMAD_ABI_DIR "/" IB_UMAD_ABI_FILE))
		return "the kernel module ib_umad is not loaded; run \"modprobe ib_umad\", "
		       "and install the package rdma-core, which loads it at boot";
	return NULL;
}

bool local_port_equal(const struct local_port *a, const struct local_port *b)
{
	return !strcmp(a->smi.device, b->smi.device) &&
	       a->smi.num == b->smi.num;
}

struct membership local_port_membership(const struct local_port *local)
{
	struct membership m = { 0 };
	umad_port_t port;

	if (umad_get_port(local->gsi.device, local->gsi.num, &port))
		return m;
	m.is_limited = true;
	for (unsigned int i = 0; m.is_limited && i < port.pkeys_size; i++)
		if ((port.pkeys[i] & DEFAULT_P_KEY) == DEFAULT_P_KEY)
			m = (struct membership){ (int)i, !(port.pkeys[i] &
							   FULL_MEMBER) };
	umad_release_port(&port);
	return m;
}
