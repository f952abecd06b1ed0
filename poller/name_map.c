// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "name_map.h"

#include <errno.h>

#include "map.h"

#define COMPLAINT_LIMIT 10

static int by_guid(const void *a, const void *b)
{
	return COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

/* The first of two lines for one GUID counts, and they lie in order in the text. */
static int by_guid_and_line(const void *a, const void *b)
{
	int order = by_guid(a, b);

	return order ? order :
		       COMPARE(((const struct renaming *)a)->name,
			       ((const struct renaming *)b)->name);
}

static bool parse_line(struct renaming *r, char *line)
{
	char *name = line + strcspn(line, " \t\""), first = *name;

	*name = '\0';
	if (!guid_parse(line, &r->guid))
		return false;
	*name = first;
	name += strspn(name, " \t");
	if (*name == '"' && strchr(name + 1, '"'))
		*strchr(++name, '"') = '\0';
	else if (*name == '"')
		return false;
	else
		name[strcspn(name, "#")] = '\0';
	r->name = text_trim(name);
	return *r->name;
}

static void parse(struct name_map *map, const char *path, complain_fn *complain,
		  void *context)
{
	struct lines lines = { buf_text(&map->text) };
	size_t faults = 0, kept = 0, size = 0;
	char *line;

	while ((line = lines_next(&lines))) {
		line = text_trim(line);
		if (map->count == size) {
			size = 2 * size + 64;
			map->list = must(reallocarray(map->list, size,
						      sizeof(*map->list)));
		}
		if (!*line || *line == '#')
			continue;
		if (parse_line(&map->list[map->count], line))
			map->count++;
		else if (faults++ < COMPLAINT_LIMIT)
			complainf(
				complain, context,
				"%s:%u: expected 0xGUID \"name\"; line skipped",
				path, lines.number);
	}
	if (map->count)
		qsort(map->list, map->count, sizeof(*map->list),
		      by_guid_and_line);
	for (size_t i = 0; i < map->count; i++)
		if (!kept || map->list[kept - 1].guid != map->list[i].guid)
			map->list[kept++] = map->list[i];
	map->count = kept;
}

void name_map_refresh(struct name_map *map, const char *path,
		      complain_fn *complain, void *context)
{
	const char *used = path ? path : DEFAULT_NAME_MAP;
	struct stat now = { .st_size = path ? -1 : 0 };
	struct buf text = { 0 };

	stat(used, &now);
	if (now.st_ino == map->file.st_ino &&
	    now.st_size == map->file.st_size &&
	    !memcmp(&now.st_ctim, &map->file.st_ctim, sizeof(now.st_ctim)))
		return;
	if (read_file(used, &text) || (!path && errno == ENOENT)) {
		name_map_free(map);
		map->text = text;
		parse(map, used, complain, context);
	} else {
		complainf(complain, context,
			  "%s: %s; the names stay as they are", used,
			  errno == EILSEQ ? "not plain text" : strerror(errno));
		buf_free(&text);
	}
	map->file = now;
}

const char *name_map_find(void *context, uint64_t guid)
{
	const struct name_map *map = context;
	const struct renaming *r = map->count ?
					   bsearch(&guid, map->list, map->count,
						   sizeof(*r), by_guid) :
					   NULL;

	return r ? r->name : NULL;
}

void name_map_free(struct name_map *map)
{
	buf_free(&map->text);
	free(map->list);
	*map = (struct name_map){ 0 };
}
