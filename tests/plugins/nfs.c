// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* Preloaded, it makes every file system look like NFS. */
#include <linux/magic.h>
#include <sys/vfs.h>

__attribute__((visibility("default"))) int fstatfs(int fd, struct statfs *disk)
{
	*disk = (struct statfs){ .f_type = NFS_SUPER_MAGIC };
	return 0;
}
