/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* Which cable or transceiver has been in which port, by its serial. */
#ifndef IBWATCH_MODULES_H
#define IBWATCH_MODULES_H

#include "inventory.h"

/* One stay of a module in a port. `seen.last` is 0 while it lasts. */
struct known_module {
	uint64_t guid;
	uint8_t num;
	struct module_label label;
	struct sightings seen;
	int64_t failed; /* when its link was last found bad, or 0 */
	struct place failed_at;
};

/* Those that had come to a port by a time, oldest first. They stay in the inventory. */
struct modules modules_at(const struct inventory *inv, const struct port *port,
			  int64_t time);
/* The one that was last seen in a port, even if it has been pulled; or NULL. */
static inline struct known_module *last_module(struct modules modules)
{
	return modules.count ? &modules.list[modules.count - 1] : NULL;
}

void modules_learn(struct inventory *inv, const struct fabric *fabric);
/* Records when the link of a module was found bad, or with 0 takes that back. */
void module_set_failed(struct inventory *inv, struct known_module *module,
		       struct place link, int64_t time);

/* As the inventory's. */
void modules_load(struct inventory *inv, struct database *db, int64_t as_of);
void modules_save(const struct inventory *inv, struct database *db,
		  uint64_t first_change);

#endif
