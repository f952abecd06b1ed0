# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
AC_PREREQ([2.69])
AC_INIT([ibwatch], [0.3.0])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_MACRO_DIRS([m4])
AM_INIT_AUTOMAKE([foreign subdir-objects tar-ustar -Wall -Wno-portability])
AM_SILENT_RULES([yes])
AC_PROG_CC
AM_PROG_AR
LT_INIT([disable-static])
PKG_PROG_PKG_CONFIG
AS_IF([test -z "$PKG_CONFIG"], [AC_MSG_ERROR([install the package pkg-config])])

dnl IBWATCH_LIBRARY(VARIABLE, module, Debian's package, RHEL's package)
dnl If the module is missing, $VARIABLE_LACK says what to install.
AC_DEFUN([IBWATCH_LIBRARY], [PKG_CHECK_MODULES([$1], [$2], [], [$1_LACK=", $3 (RHEL: $4)"])])

IBWATCH_LIBRARY([JANSSON], [jansson >= 2.11], [libjansson-dev], [jansson-devel])
AS_IF([test -n "$JANSSON_LACK"],
	[AC_MSG_ERROR([every program needs jansson 2.11 or later: install ${JANSSON_LACK@%:@, }])])
IBWATCH_LIBRARY([SMARTCOLS], [smartcols], [libsmartcols-dev], [libsmartcols-devel])
IBWATCH_LIBRARY([IBMAD], [libibmad libibumad], [libibmad-dev], [rdma-core-devel])
IBWATCH_LIBRARY([IBUMAD], [libibumad], [libibumad-dev], [rdma-core-devel])
IBWATCH_LIBRARY([SQLITE], [sqlite3], [libsqlite3-dev], [sqlite-devel])
IBWATCH_LIBRARY([MICROHTTPD], [libmicrohttpd], [libmicrohttpd-dev], [libmicrohttpd-devel])
IBWATCH_LIBRARY([ZLIB], [zlib], [zlib1g-dev], [zlib-devel])
IBWATCH_LIBRARY([CMOCKA], [cmocka], [libcmocka-dev], [libcmocka-devel])
AC_CHECK_LIB([csv], [csv_parse], [AC_SUBST([CSV_LIBS], [-lcsv])],
	[CSV_LACK=", libcsv-dev (EPEL: libcsv-devel)"])
IBWATCH_OPENSM

dnl IBWATCH_PROGRAM(CONDITIONAL, name, the list of what it lacks)
AC_DEFUN([IBWATCH_PROGRAM], [
	lack="$3"
	AM_CONDITIONAL([$1], [test -z "$lack"])
	AS_IF([test -z "$lack"], [built="$built, $2"], [left_out="$left_out
Left out: $2, which needs ${lack@%:@, }."])])

tools_lack=$SQLITE_LACK$ZLIB_LACK$CSV_LACK
IBWATCH_PROGRAM([WITH_PLUGIN], [the plugin], [$OPENSM_LACK])
IBWATCH_PROGRAM([WITH_POLLER], [ibwatch-poller], [$IBMAD_LACK])
IBWATCH_PROGRAM([WITH_COMMAND], [ibwatch], [$tools_lack$SMARTCOLS_LACK$IBMAD_LACK])
IBWATCH_PROGRAM([WITH_DAEMON], [ibwatchd], [$tools_lack$MICROHTTPD_LACK])
AM_CONDITIONAL([WITH_TOOLS], [test -z "$tools_lack"])
AC_SUBST([TESTS_LACK], [$tools_lack$SMARTCOLS_LACK$IBMAD_LACK$MICROHTTPD_LACK$CMOCKA_LACK])
AS_IF([test -z "$built"], [AC_MSG_ERROR([no program can be built.$left_out])])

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

AS_ECHO(["
To be built: ${built@%:@, }.$left_out"]) >&AS_MESSAGE_FD
