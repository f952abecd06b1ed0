// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* Keeps what a device tells of itself, and turns its uptime into a boot time. */
#include <stdio.h>
#include <stdlib.h>

#include "private.h"
#include "text.h"

/*
 * Two readings are of one boot if the uptime grew as our clock did, to within a
 * few seconds and a thousandth of the time between them.
 */
#define UPTIME_SLACK (5 * SECOND)
#define DRIFT_DIVISOR 1000

struct tracked_device {
	struct device_report
		report; /* first, so that the table frees the whole */
	int64_t booted; /* stays here while the report's is withdrawn */
	int64_t uptime, taken; /* of the latest reading; `taken` is monotonic */
};

static bool is_same_boot(const struct tracked_device *device, int64_t uptime,
			 int64_t now)
{
	int64_t elapsed = now - device->taken;

	return device->booted && uptime >= device->uptime &&
	       llabs(uptime - device->uptime - elapsed) <=
		       UPTIME_SLACK + elapsed / DRIFT_DIVISOR;
}

static void copy_text(char *to, size_t size, const char *from)
{
	snprintf(to, size, "%s", from ? from : "");
	text_clean(to);
}

void tracker_take_device(struct tracker *t, uint64_t guid, const char *firmware,
			 const char *psid, uint32_t uptime_s)
{
	struct node *node = fabric_find(&t->fabric, guid);
	struct tracked_device *device = node ? (void *)node->report : NULL;
	int64_t now = now_ns(), uptime = uptime_s * SECOND;
	int64_t booted = (unix_ms() / 1000 - uptime_s) * 1000;
	struct device_report *report;

	if (!node || (!device && !(device = calloc(1, sizeof(*device)))))
		return;
	note_change(t, true);
	node->report = report = &device->report;
	copy_text(report->firmware, sizeof(report->firmware), firmware);
	copy_text(report->psid, sizeof(report->psid), psid);
	if (!is_same_boot(device, uptime, now))
		device->booted = uptime && booted > 0 ? booted : 0;
	device->uptime = uptime;
	device->taken = now;
	report->booted = node->present ? device->booted : 0;
	for_each_port(port, node)
		tracked(port)->stayed_up = port->num && port->state == LINK_UP;
}

void device_note_drop(struct tracker *t, struct port *port)
{
	struct node *node = port->node;

	if (!node->report || !node->report->booted)
		return;
	tracked(port)->stayed_up = false;
	for_each_port(other, node)
		if (tracked(other)->stayed_up)
			return;
	node->report->booted = 0;
	note_change(t, true);
}
