// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "counters.h"

#define AS_TYPE(x, id, ...) { __VA_ARGS__ },

const struct counter_type counters[N_COUNTERS] = { COUNTER_TABLE(AS_TYPE, 0) };

const char *const flag_names[N_FLAGS] = {
	"link_down", "peer_changed", "saturated", "cleared", "uncertain",
};

void add_flag_tags(struct buf *b, unsigned int flags)
{
	for (int flag = 0; flag < N_FLAGS; flag++)
		if (flags & BIT(flag))
			buf_printf(b, " [%s]", flag_names[flag]);
}

int counter_find(const char *name)
{
	for (int c = 0; c < N_COUNTERS; c++)
		if (!strcasecmp(counters[c].name, name))
			return c;
	return -1;
}

const char *counter_log_name(int counter)
{
	return counter == XMIT_WAIT ? "XmitWait" : counters[counter].name;
}

counter_set counters_nonzero(const uint64_t value[N_COUNTERS], counter_set set)
{
	for_each_counter(c, set)
		if (!value[c])
			set &= ~COUNTER(c);
	return set;
}
