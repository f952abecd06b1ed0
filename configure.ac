# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
AC_PREREQ([2.69])
AC_INIT([ibwatch], [0.2.0])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_MACRO_DIRS([m4])
AM_INIT_AUTOMAKE([foreign subdir-objects tar-ustar -Wall -Wno-portability])
AM_SILENT_RULES([yes])
AC_PROG_CC
AM_PROG_AR
LT_INIT([disable-static])
PKG_PROG_PKG_CONFIG
AS_IF([test -z "$PKG_CONFIG"], [AC_MSG_ERROR([install the package pkg-config])])

dnl IBWATCH_NEED(VARIABLE, module, Debian's package, RHEL's package)
AC_DEFUN([IBWATCH_NEED], [PKG_CHECK_MODULES([$1], [$2], [],
	[AC_MSG_ERROR([$2 is missing: install the package $3 (Debian) or $4 (RHEL)])])])

IBWATCH_NEED([JANSSON], [jansson >= 2.11], [libjansson-dev], [jansson-devel])
IBWATCH_NEED([SMARTCOLS], [smartcols], [libsmartcols-dev], [libsmartcols-devel])
IBWATCH_NEED([IBMAD], [libibmad libibumad], [libibmad-dev], [rdma-core-devel])
IBWATCH_NEED([IBUMAD], [libibumad], [libibumad-dev], [rdma-core-devel])
IBWATCH_NEED([SQLITE], [sqlite3], [libsqlite3-dev], [sqlite-devel])
IBWATCH_NEED([MICROHTTPD], [libmicrohttpd], [libmicrohttpd-dev], [libmicrohttpd-devel])
IBWATCH_NEED([ZLIB], [zlib], [zlib1g-dev], [zlib-devel])
AC_CHECK_LIB([csv], [csv_parse], [AC_SUBST([CSV_LIBS], [-lcsv])],
	[AC_MSG_ERROR([libcsv is missing: install the package libcsv-dev (Debian) or libcsv-devel (EPEL)])])
PKG_CHECK_MODULES([CMOCKA], [cmocka], [],
	[AC_MSG_WARN([make check needs the package libcmocka-dev])])

AC_ARG_WITH([opensm],
	[AS_HELP_STRING([--with-opensm=DIR],
		[OpenSM's prefix, or the directory that holds opensm/osm_config.h;
		 --without-opensm builds all but the plugin])],
	[], [with_opensm=auto])
opensm_wanted=$with_opensm
AS_CASE([$with_opensm], [yes | auto], [with_opensm="/usr /usr/local"], [no], [with_opensm=])
AC_MSG_CHECKING([for OpenSM's headers])
for base in $with_opensm; do
	for dir in $base/include/infiniband $base/include $base/infiniband $base; do
		AS_IF([test -f "$dir/opensm/osm_config.h"], [opensm_headers=$dir; break 2])
	done
done
AC_MSG_RESULT([${opensm_headers:-no}])
AM_CONDITIONAL([WITH_PLUGIN], [test -n "$opensm_headers"])
AS_IF([test -n "$opensm_headers"],
	[AS_IF([grep -q '^#define ENABLE_OSM_PERF_MGR 1' "$opensm_headers/opensm/osm_config.h"], [],
		[AC_MSG_ERROR([this OpenSM was built without the performance manager; --without-opensm builds the rest])])],
	[test "$opensm_wanted" = auto],
	[AC_MSG_WARN([the plugin is left out: it needs the package libopensm-dev (Debian) or opensm-devel (RHEL), or --with-opensm=DIR])],
	[test "$opensm_wanted" != no],
	[AC_MSG_ERROR([OpenSM's headers are missing: install the package libopensm-dev (Debian) or opensm-devel (RHEL), or give --with-opensm=DIR])])
AC_SUBST([OPENSM_CFLAGS], ["${opensm_headers:+-isystem $opensm_headers}"])
for dir in $base/lib64 $base/lib; do
	AS_IF([test "$base" != /usr && test -f "$dir/libopensm.so"], [OPENSM_LIBS="-L$dir"])
done
AC_SUBST([OPENSM_LIBS], ["$OPENSM_LIBS -lopensm -losmcomp"])

AC_ARG_WITH([dygraphs],
	[AS_HELP_STRING([--with-dygraphs=FILE],
		[where ibwatchd will find the page's plotting library])],
	[], [with_dygraphs=/usr/share/javascript/dygraphs/dygraph.min.js])
AC_SUBST([DYGRAPHS], [$with_dygraphs])

WARNINGS="-Wall -Wextra -Wconversion -Wshadow -Wformat=2 -Wstrict-prototypes"
WARNINGS="$WARNINGS -Wmissing-prototypes -Wwrite-strings -Wundef -Wvla"
WARNINGS="$WARNINGS -Wno-unused-parameter -Wno-missing-field-initializers"
AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [make warnings errors])])
AS_IF([test "$enable_werror" = yes], [WARNINGS="$WARNINGS -Werror"])
AC_SUBST([WARNINGS])

dnl The system's Python is the one that has the distribution's pytest.
AC_PATH_PROG([PYTHON], [python3], [python3], [/usr/bin:$PATH])

AC_CONFIG_FILES([Makefile])
AC_OUTPUT
