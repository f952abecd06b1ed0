// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "export.h"

#include <stdlib.h>

#include "text.h"
#include "tools/names/hosts.h"

void export_init(struct export_plan *plan)
{
	*plan = (struct export_plan){ .counters = ALL_COUNTERS };
}

static bool add_group(struct export_plan *plan, const char *name, bool paths,
		      struct fault *fault)
{
	struct group *group = &plan->groups[plan->n_groups];

	if (plan->n_groups == EXPORT_GROUP_LIMIT)
		return fail(fault, "more than %d groups", EXPORT_GROUP_LIMIT);
	plan->n_groups++;
	if (!group_load_for_ports(group, name, paths, fault))
		return false;
	/* A series that comes twice spoils a whole scrape. */
	for (size_t i = 0; i < group->n_metrics; i++)
		for (size_t j = 0; j < i; j++)
			if (!strcmp(group->metrics[i].name,
				    group->metrics[j].name))
				return group_fault(
					group, group->metrics[i].place, fault,
					"this metric's name is taken");
	for (const struct group *g = plan->groups; g < group; g++)
		if (!strcmp(g->name, group->name))
			return fail(fault, "the group %s is given twice",
				    g->name);
	return true;
}

static bool add_counters(struct export_plan *plan, const char *name,
			 struct fault *fault)
{
	if (!strcasecmp(name, "errors"))
		plan->counters |= ERROR_COUNTERS;
	else if (!strcasecmp(name, "traffic"))
		plan->counters |= TRAFFIC_COUNTERS;
	else if (counter_find(name) >= 0)
		plan->counters |= COUNTER(counter_find(name));
	else if (strcasecmp(name, "none") != 0)
		return fail(fault,
			    "\"%.100s\" is not errors, traffic, none or "
			    "a counter",
			    name);
	return true;
}

bool export_option(struct export_plan *plan, const char *key, const char *value,
		   bool paths, struct fault *fault)
{
	static const char *const kinds[] = { "all", "hosts", "switches" };
	bool is_group = !strcmp(key, "group"), ok = true;
	char *list, *rest;

	plan->sparse |= !strcmp(key, "sparse");
	if (!strcmp(key, "ports")) {
		plan->kind = (uint8_t)FIND_WORD(kinds, value);
		return plan->kind <= SWITCH ||
		       fail(fault, "ports is all, hosts or switches");
	}
	if (!is_group && strcmp(key, "counters") != 0)
		return true;
	plan->counters = is_group ? plan->counters : 0;
	for (rest = list = must(strdup(value)); ok && rest;) {
		const char *word = text_trim(strsep(&rest, ","));

		ok = is_group ? add_group(plan, word, paths, fault) :
				add_counters(plan, word, fault);
	}
	free(list);
	return ok;
}

void export_free(struct export_plan *plan)
{
	while (plan->n_groups)
		group_free(&plan->groups[--plan->n_groups]);
}

struct phy_gauge phy_gauge(const struct phy *phy, int which)
{
	const struct phy_gauge gauges[N_PHY_GAUGES] = {
		{ "raw_ber", "Bit error rate before FEC.", phy->ber[RAW_BER] },
		{ "effective_ber", "Bit error rate after FEC.",
		  phy->ber[EFFECTIVE_BER] },
		{ "symbol_ber", "Bit error rate after retransmission.",
		  phy->ber[SYMBOL_BER] },
		{ "temperature_celsius", "Of the module.",
		  phy->module.temperature },
		{ "rx_power_dbm", "Of the weakest lane.",
		  lowest_power(phy->module.rx_power) },
	};

	return gauges[which];
}

bool export_has_port(const struct export_plan *plan, const struct port *port)
{
	if (plan->kind &&
	    (plan->kind == SWITCH) != (port->node->info.kind == SWITCH ||
				       is_aggregation_node(port->node)))
		return false;
	return port->peer || port->error_time;
}

bool export_has_counter(const struct export_plan *plan, const struct port *port,
			int counter)
{
	return (plan->counters & port->meter->known & COUNTER(counter)) &&
	       (!plan->sparse || port->meter->total[counter]);
}
