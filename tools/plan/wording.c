// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* Differences from a plan, as people read them. */
#include <inttypes.h>

#include "compare.h"
#include "tools/names/hosts.h"

#define WITH_GUID "\"%s\" port %u (0x%016" PRIx64 ")"

static char *switch_text(const struct difference *d)
{
	char *new = node_with_guid(d->peer->node),
	     *old = node_with_guid(d->planned_peer->node);
	char *text = format(
		"switch %s is in the place of %s, with %zu of its cables%s",
		new, old, d->cables,
		d->kind == UNNAMED ? ", but has no name" : "");

	free(new);
	free(old);
	return text;
}

static char *renamed_text(const struct difference *d)
{
	const struct node *old = d->planned_peer->node, *new = d->peer->node;
	struct port_phrase was = short_name(old), is = short_name(new);
	char *cables, *text;

	if (!same_host_name(old->name, new->name)) {
		name_host(old->name, was.s);
		name_host(new->name, is.s);
	}
	cables = d->cables > 1 ?
			 format("%zu cables, such as the one", d->cables) :
			 format("cable");
	text = format(
		"host \"%s\" is in the place of \"%s\", with its %s from %s",
		is.s, was.s, cables, port_text(d->port).s);
	free(cables);
	return text;
}

char *difference_text(const struct difference *d)
{
	struct port_phrase port = port_text(d->port), peer = port_text(d->peer);
	struct port_phrase planned = port_text(d->planned_peer);

	if (!d->peer || !d->planned_peer)
		return format("%s to %s", port.s, d->peer ? peer.s : planned.s);
	if (d->kind == RENAMED)
		return renamed_text(d);
	if (d->cables)
		return switch_text(d);
	if (d->crossed)
		return format(
			"the cables of %s and %s are crossed: they go to %s and %s",
			port.s, port_text(d->crossed).s, peer.s,
			port_text(d->crossed->peer).s);
	if (d->kind == SLOWER)
		return format("%s to %s is %s, planned %s", port.s, peer.s,
			      rate_text(port_rate(d->port)).s,
			      rate_text(port_rate(d->planned_peer)).s);
	if (d->kind == MISPLACED)
		return format("%s goes to %s, planned %s", port.s, peer.s,
			      planned.s);
	if (d->kind == UNNAMED)
		return format(
			"%s goes to %s, which has no name yet; planned %s",
			port.s, peer.s, planned.s);
	return format("%s has a new adapter, " WITH_GUID
		      ", in place of " WITH_GUID,
		      port.s, d->peer->node->name, d->peer->num,
		      d->peer->node->info.guid, d->planned_peer->node->name,
		      d->planned_peer->num, d->planned_peer->node->info.guid);
}

char *difference_action(const struct difference *d)
{
	if (d->crossed)
		return format("Swap the plugs in %s and %s.",
			      port_text(d->port).s, port_text(d->crossed).s);
	if (d->kind == RENAMED)
		return format(
			"Leave the cables; if the new name is right, put it in the plan.");
	if (d->kind != MISPLACED)
		return NULL;
	return format("Move the plug from %s to %s.", port_text(d->peer).s,
		      port_text(d->planned_peer).s);
}
