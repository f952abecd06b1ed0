// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "listener.h"

#include <errno.h>
#include <grp.h>
#include <stdio.h>
#include <sys/socket.h>
#include <unistd.h>

#define DEFAULT_GROUP "ibwatch"
#define GROUP_ENTRY_LIMIT 1000000 /* bytes, with all of its members */

/* The steps below return NULL, or why there will be no socket. */
static const char in_use[] = "another process is listening there";

static const char *expand_path(struct sockaddr_un *address, const char *pattern,
			       uint64_t port_guid)
{
	struct buf path = { 0 };
	const char *fault = NULL;

	for (const char *p = pattern; *p; p++) {
		if (p[0] == '%' && p[1] == 'g') {
			buf_guid(&path, port_guid);
			p++;
		} else {
			buf_add(&path, p, 1);
		}
	}
	if (path.failed)
		fault = strerror(ENOMEM);
	else if (path.len >= sizeof(address->sun_path))
		fault = "the path is too long; the limit is 107 bytes";
	else
		stpcpy(address->sun_path, buf_text(&path));
	buf_free(&path);
	return fault;
}

static const char *make_directories(struct sockaddr_un address)
{
	char *slash = address.sun_path;

	while ((slash = strchr(slash + 1, '/'))) {
		*slash = '\0';
		if (!mkdir(address.sun_path, 0755))
			chmod(address.sun_path, 0755); /* whatever the umask */
		else if (errno != EEXIST)
			return strerror(errno);
		*slash = '/';
	}
	return NULL;
}

static int new_socket(void)
{
	return socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
}

/* Removes a socket that nobody listens on, and nothing else. */
static const char *clear_the_way(const struct sockaddr_un *address)
{
	struct stat old;
	int fd, error;

	if (lstat(address->sun_path, &old))
		return NULL;
	if (!S_ISSOCK(old.st_mode))
		return "it exists and is not a socket";
	fd = new_socket();
	if (fd < 0)
		return strerror(errno);
	error = connect(fd, (const void *)address, sizeof(*address)) ? errno :
								       0;
	close(fd);
	if (!error || error == EAGAIN)
		return in_use;
	if (error != ECONNREFUSED)
		return strerror(error);
	return unlink(address->sun_path) ? strerror(errno) : NULL;
}

/*
 * A subnet manager waits here, and a directory server may be behind the very
 * fabric that it is about to bring up. So only a group that the admin has named
 * is looked for beyond /etc/group.
 */
static struct group *find_group(const char *name, struct group *entry,
				struct buf *space)
{
	FILE *file = fopen("/etc/group", "re");
	struct group *found = NULL;

	while (file &&
	       !fgetgrent_r(file, entry, space->data, space->size, &found) &&
	       strcmp(found->gr_name, name ? name : DEFAULT_GROUP) != 0)
		found = NULL;
	if (file)
		fclose(file);
	if (!found && name)
		getgrnam_r(name, entry, space->data, space->size, &found);
	return found;
}

static void set_group(const char *path, const char *name,
		      const struct server_owner *owner)
{
	struct group entry, *found = NULL;
	struct buf space = { 0 };

	if (buf_reserve(&space, GROUP_ENTRY_LIMIT))
		found = find_group(name, &entry, &space);
	if (found && lchown(path, (uid_t)-1, found->gr_gid))
		complainf(owner->complain, owner->context,
			  "socket %s: cannot give it to group %s: %s", path,
			  found->gr_name, strerror(errno));
	else if (!found && name)
		complainf(owner->complain, owner->context,
			  "socket %s: there is no group %s", path, name);
	buf_free(&space);
}

static const char *listen_at(struct listener *l,
			     const struct settings *settings,
			     const struct server_owner *owner)
{
	const char *path = l->address.sun_path;

	/* The file takes its first mode from the socket; umask is not ours. */
	l->fd = new_socket();
	if (l->fd < 0 || fchmod(l->fd, settings->socket_mode & 0700) ||
	    bind(l->fd, (const void *)&l->address, sizeof(l->address)))
		return strerror(errno);
	set_group(path, settings->socket_group, owner);
	if (chmod(path, settings->socket_mode) || lstat(path, &l->stat) ||
	    listen(l->fd, SOMAXCONN))
		return strerror(errno);
	return NULL;
}

static bool selinux_enforces(void)
{
	FILE *file = fopen("/sys/fs/selinux/enforce", "re");
	/* A confined program may not even be allowed to look. */
	bool enforces = file ? getc(file) == '1' : errno == EACCES;

	if (file)
		fclose(file);
	return enforces;
}

void listener_open(struct listener *l, const struct settings *settings,
		   const struct server_owner *owner)
{
	char advice[120] = "";
	const char *fault;

	*l = (struct listener){ .fd = -1, .address.sun_family = AF_UNIX };
	fault = expand_path(&l->address, settings->socket_path,
			    owner->port_guid(owner->context));
	if (!fault)
		fault = make_directories(l->address);
	if (!fault)
		fault = clear_the_way(&l->address);
	if (!fault)
		fault = listen_at(l, settings, owner);
	if (!fault)
		return;
	if (fault == in_use)
		snprintf(
			advice, sizeof(advice),
			"; with several %ss on a host, put %%g in [socket] path",
			owner->name);
	else if (!strcmp(fault, strerror(EACCES)) && selinux_enforces())
		stpcpy(advice,
		       "; SELinux is enforcing, so install the policy module in ibwatch's conf/selinux");
	complainf(owner->complain, owner->context,
		  "no socket at %.300s: %s%s; logging goes on",
		  l->address.sun_path[0] ? l->address.sun_path :
					   settings->socket_path,
		  fault, advice);
	listener_close(l);
}

void listener_close(struct listener *l)
{
	struct stat now;

	if (l->fd < 0)
		return;
	if (!lstat(l->address.sun_path, &now) && now.st_dev == l->stat.st_dev &&
	    now.st_ino == l->stat.st_ino)
		unlink(l->address.sun_path);
	close(l->fd);
	l->fd = -1;
}
