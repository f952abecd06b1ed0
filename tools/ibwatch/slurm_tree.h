/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* The fabric as a tree, in the form of Slurm's topology.conf. */
#ifndef IBWATCH_SLURM_TREE_H
#define IBWATCH_SLURM_TREE_H

#include "tools/client/snapshot.h"

/* Lists the hosts of the chosen adapters. The snapshot must have all nodes. */
void print_slurm_tree(const struct snapshot *snapshot);

#endif
