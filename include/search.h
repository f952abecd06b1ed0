/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* Binary search for where a key belongs, which bsearch() does not tell. */
#ifndef IBWATCH_SEARCH_H
#define IBWATCH_SEARCH_H

#include <stddef.h>

/*
 * The index of the first element of a sorted array that is not below the key,
 * or `count` if there is none. As for bsearch(), compare() gets the key first.
 */
static inline size_t lower_bound(const void *key, const void *array,
				 size_t count, size_t size,
				 int (*compare)(const void *, const void *))
{
	size_t low = 0, high = count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (compare(key, (const char *)array + middle * size) > 0)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

#define LOWER_BOUND(key, array, count, compare) \
	lower_bound((key), (array), (count), sizeof(*(array)), (compare))

#endif
