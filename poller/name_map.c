// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "name_map.h"

#include <errno.h>
#include <stdlib.h>

#include "access.h"
#include "must.h"

#define COMPLAINT_LIMIT 10

struct renaming {
	uint64_t guid;
	const char *name;
};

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

/* The first of two lines for one GUID counts. */
static void add(struct name_map *map, const struct renaming *r)
{
	struct renaming *copy;

	map->by_guid.key_size = sizeof(r->guid);
	if (hash_find(&map->by_guid, r))
		return;
	copy = must(malloc(sizeof(*copy)));
	*copy = *r;
	if (!hash_add(&map->by_guid, copy))
		must(NULL);
}

static void parse(struct name_map *map, const char *path, complain_fn *complain,
		  void *context)
{
	struct lines lines = { buf_text(&map->text) };
	size_t faults = 0;
	char *line;

	while ((line = lines_next(&lines))) {
		struct renaming r;

		line = text_trim(line);
		if (!*line || *line == '#')
			continue;
		if (parse_line(&r, line))
			add(map, &r);
		else if (faults++ < COMPLAINT_LIMIT)
			complainf(
				complain, context,
				"%s:%u: expected 0xGUID \"name\"; line skipped",
				path, lines.number);
	}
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
	const struct renaming *r = hash_find(&map->by_guid, &guid);

	return r ? r->name : NULL;
}

void name_map_free(struct name_map *map)
{
	buf_free(&map->text);
	for_each_in_table(struct renaming, r, &map->by_guid)
		free(r);
	hash_free(&map->by_guid);
	*map = (struct name_map){ 0 };
}
