# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
dnl IBWATCH_OPENSM sets OPENSM_CFLAGS and OPENSM_LIBS. If the plugin cannot be
dnl built, $OPENSM_LACK says what it needs; after --with-opensm that is an error.
AC_DEFUN([IBWATCH_OPENSM], [
	AC_ARG_WITH([opensm],
		[AS_HELP_STRING([--with-opensm=DIR],
			[OpenSM's prefix, or the directory that holds opensm/osm_config.h;
			 --without-opensm leaves out the plugin])],
		[], [with_opensm=auto])
	IBWATCH_FIND_OPENSM
	AS_IF([test "$with_opensm" = no],
		[OPENSM_LACK=", OpenSM, and --without-opensm was given"],
		[test -z "$opensm_headers"],
		[OPENSM_LACK=", libopensm-dev (RHEL: opensm-devel), or --with-opensm=DIR"],
		[IBWATCH_TRY_OPENSM])
	AS_CASE([$with_opensm:$OPENSM_LACK], [auto:* | no:* | *:], [],
		[AC_MSG_ERROR([the plugin needs ${OPENSM_LACK@%:@, }.
To build the rest, give configure --without-opensm, rpmbuild --without plugin,
or dpkg-buildpackage -Ppkg.ibwatch.noplugin.])])
	AS_IF([test -n "$OPENSM_LACK"], [OPENSM_CFLAGS= OPENSM_LIBS=])
	AC_SUBST([OPENSM_CFLAGS])
	AC_SUBST([OPENSM_LIBS])
])

AC_DEFUN([IBWATCH_FIND_OPENSM], [
	AS_CASE([$with_opensm], [yes | auto], [bases="/usr /usr/local"], [no], [bases=],
		[bases=$with_opensm])
	AC_MSG_CHECKING([for OpenSM's headers])
	for base in $bases; do
		for dir in $base/include/infiniband $base/include $base/infiniband $base; do
			AS_IF([test -f "$dir/opensm/osm_config.h"], [opensm_headers=$dir; break 2])
		done
	done
	AC_MSG_RESULT([${opensm_headers:-no}])
	OPENSM_CFLAGS="-isystem $opensm_headers"
	for dir in $base/lib64 $base/lib; do
		AS_IF([test "$base" != /usr && test -f "$dir/libopensm.so"], [OPENSM_LIBS="-L$dir"])
	done
	OPENSM_LIBS="$OPENSM_LIBS -lopensm -losmcomp"
])

dnl The plugin's own sources are the test, as they use much of OpenSM's insides.
AC_DEFUN([IBWATCH_TRY_OPENSM], [
	AC_MSG_CHECKING([whether the plugin compiles with them])
	given_cppflags=$CPPFLAGS
	CPPFLAGS="$CPPFLAGS -D_GNU_SOURCE -I$srcdir -I$srcdir/include $OPENSM_CFLAGS $JANSSON_CFLAGS"
	CPPFLAGS="$CPPFLAGS -std=gnu11 -Werror=implicit-function-declaration"
	opensm_fits=yes
	for source in "$srcdir"/plugin/opensm/*.c; do
		AC_COMPILE_IFELSE([AC_LANG_SOURCE([[@%:@include "$source"]])], [], [opensm_fits=no; break])
	done
	CPPFLAGS=$given_cppflags
	AC_MSG_RESULT([$opensm_fits])
	instead="ibwatch-poller works beside any subnet manager"
	AS_IF([! grep -q '^@%:@define ENABLE_OSM_PERF_MGR 1' "$opensm_headers/opensm/osm_config.h"],
		[OPENSM_LACK=", an OpenSM that was built with the performance manager; $instead"],
		[test $opensm_fits = yes], [],
		[test -n "$IBUMAD_LACK"],
		[OPENSM_LACK="$IBUMAD_LACK for OpenSM's headers"],
		[OPENSM_LACK=", the plugin interface of upstream OpenSM. It does not compile
with the headers in $opensm_headers (see config.log). NVIDIA's OpenSM has another
interface; $instead"])
])
