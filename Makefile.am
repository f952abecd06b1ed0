# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
ACLOCAL_AMFLAGS = -I m4

AM_CPPFLAGS = -D_GNU_SOURCE -I$(srcdir) -I$(srcdir)/include \
	-DPAGE_DIR='"$(srcdir)/tools/ibwatchd/page"' -DDYGRAPHS='"$(DYGRAPHS)"' \
	-DSYSCONFDIR='"$(sysconfdir)"' -DPKGDATADIR='"$(pkgdatadir)"' \
	$(OPENSM_CFLAGS) $(JANSSON_CFLAGS) $(SMARTCOLS_CFLAGS) $(IBMAD_CFLAGS) \
	$(SQLITE_CFLAGS) $(MICROHTTPD_CFLAGS) $(ZLIB_CFLAGS)
AM_CFLAGS = -std=gnu11 -pthread -fvisibility=hidden $(WARNINGS)

noinst_LTLIBRARIES = libshared.la libcollector.la libworker.la
sbin_PROGRAMS =
if WITH_PLUGIN
lib_LTLIBRARIES = libibwatch.la
endif
if WITH_POLLER
noinst_LTLIBRARIES += libpoller.la
sbin_PROGRAMS += ibwatch-poller
endif
if WITH_TOOLS
noinst_LTLIBRARIES += libtools.la
endif
if WITH_COMMAND
bin_PROGRAMS = ibwatch
endif
if WITH_DAEMON
noinst_LTLIBRARIES += libdaemon.la
sbin_PROGRAMS += ibwatchd
endif

EXTRA_DIST = COPYING .ci .clang-format .clang-tidy .eslintrc.json demo pytest.ini \
	debian ibwatch.spec patches scripts
CLEANFILES =
check_PROGRAMS =
check_LTLIBRARIES =

include $(srcdir)/lib/local.am
include $(srcdir)/collector/local.am
include $(srcdir)/plugin/local.am
include $(srcdir)/poller/local.am
include $(srcdir)/tools/local.am
include $(srcdir)/conf/local.am
include $(srcdir)/doc/local.am
include $(srcdir)/tests/local.am
include $(srcdir)/tests/weeks/local.am

# Without this, the tests would end in errors of the compiler.
$(if $(and $(TESTS_LACK),$(filter check check-% bench,$(MAKECMDGOALS))), \
	$(error The tests need more packages$(TESTS_LACK)))

# In EXTRA_DIST, the script "check" would be taken for the target.
dist-hook:
	cp -p $(srcdir)/check $(distdir)
	find $(distdir) -name __pycache__ -prune -exec rm -r {} +

print-cppflags:
	@echo $(filter-out -DSYSCONFDIR% -DPKGDATADIR% -DPAGE_DIR% -DDYGRAPHS%,$(subst -I$(srcdir),-I$(abs_srcdir),$(AM_CPPFLAGS)))
