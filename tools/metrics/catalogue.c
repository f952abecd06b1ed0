// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "catalogue.h"

#include <dirent.h>
#include <stdlib.h>
#include <unistd.h>

#include "text.h"
#include "tools/util/files.h"

#define DIRECTORIES SYSCONFDIR "/ibwatch/groups:" PKGDATADIR "/groups"
#define SUFFIX ".txt"

static bool has_suffix(const char *file)
{
	const char *dot = strrchr(file, '.');

	return dot && dot != file && !strcasecmp(dot, SUFFIX);
}

static char *name_of(const char *path)
{
	const char *file = strrchr(path, '/') ? strrchr(path, '/') + 1 : path;
	size_t len = strlen(file) - (has_suffix(file) ? strlen(SUFFIX) : 0);

	return text_clean(must(strndup(file, len)));
}

static const struct listed *find(const struct catalogue *c, const char *name)
{
	for (size_t i = 0; i < c->count; i++)
		if (!strcasecmp(c->groups[i].name, name))
			return &c->groups[i];
	return NULL;
}

static void read_directory(struct catalogue *c, const char *path)
{
	DIR *directory = opendir(path);
	const struct dirent *file;

	if (!directory)
		return;
	while ((file = readdir(directory))) {
		char *name = name_of(file->d_name);

		if (*name != '.' && has_suffix(file->d_name) && !find(c, name))
			*APPEND(c->groups, c->count) = (struct listed){
				name, format("%s/%s", path, file->d_name)
			};
		else
			free(name);
	}
	closedir(directory);
}

static int by_name(const void *a, const void *b)
{
	return strcasecmp(((const struct listed *)a)->name,
			  ((const struct listed *)b)->name);
}

struct catalogue catalogue_read(void)
{
	const char *own = getenv("IBWATCH_GROUPS");
	char *list = format("%s:%s", own ? own : "", DIRECTORIES), *rest = list;
	struct catalogue c = { 0 };

	while (rest)
		read_directory(&c, strsep(&rest, ":"));
	free(list);
	SORT(c.groups, c.count, by_name);
	return c;
}

void catalogue_free(struct catalogue *c)
{
	for (size_t i = 0; i < c->count; i++) {
		free(c->groups[i].name);
		free(c->groups[i].path);
	}
	free(c->groups);
}

bool group_load_file(struct group *g, const char *path, struct fault *fault)
{
	*g = (struct group){ .name = name_of(path),
			     .path = must(strdup(path)) };
	return read_text_file(path, GROUP_SIZE_LIMIT, &g->text, fault) &&
	       group_parse(g, fault);
}

static bool no_such_group(const struct catalogue *c, const char *name,
			  struct fault *fault)
{
	const char **names = must(calloc(c->count + 1, sizeof(*names)));
	size_t distance;

	for (size_t i = 0; i < c->count; i++)
		names[i] = c->groups[i].name;
	if (c->count)
		fail(fault, "no group \"%.100s\"; the nearest is \"%s\"", name,
		     nearest_name(name, names, c->count, &distance));
	else
		fail(fault,
		     "no groups in $IBWATCH_GROUPS or " DIRECTORIES
		     "; in a source tree, set IBWATCH_GROUPS=conf/groups");
	free(names);
	return false;
}

bool group_load(struct group *g, const char *name, bool paths,
		struct fault *fault)
{
	struct catalogue c = catalogue_read();
	const struct listed *listed = find(&c, name);
	bool ok;

	*g = (struct group){ 0 };
	if (listed)
		ok = group_load_file(g, listed->path, fault);
	else if (paths && (strchr(name, '/') || !strcmp(name, "-") ||
			   !access(name, F_OK)))
		ok = group_load_file(g, name, fault);
	else
		ok = no_such_group(&c, name, fault);
	catalogue_free(&c);
	return ok;
}
