# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
# Build with: rpmbuild -tb ibwatch-VERSION.tar.gz
# Beside NVIDIA's OpenSM, or none, add: --without plugin
%bcond_without plugin

# OpenSM loads only a plugin that was built for its own version. A package may have
# a longer one than its headers, so those are asked only where there is no package.
%global opensm_version %(rpm -q --qf '%%{VERSION}\\n' opensm-devel 2>/dev/null | grep -m1 '^[0-9]' || sed -n 's/.*"OpenSM \\([0-9.]*[0-9]\\).*/\\1/p' %{_includedir}/infiniband/opensm/osm_version.h 2>/dev/null | grep . || echo 0)
%global systemd_lib %{_prefix}/lib

Name:           ibwatch
Version:        0.3.0
Release:        1%{?dist}
Summary:        Views, metrics and diagnosis of an InfiniBand fabric
License:        GPL-2.0-only OR Linux-OpenIB
Source0:        %{name}-%{version}.tar.gz
BuildRequires:  gcc make pkgconfig systemd-rpm-macros
BuildRequires:  jansson-devel libmicrohttpd-devel libsmartcols-devel zlib-devel
BuildRequires:  libcsv-devel rdma-core-devel sqlite-devel
%if %{with plugin}
BuildRequires:  opensm-devel
%endif
Requires(post): systemd

%description
The ibwatch command and the ibwatchd daemon read the socket of the ibwatch
plugin for OpenSM. Without scanning the fabric, they list links and errors,
export metrics, keep a history, and tell which cable to pull.

%if %{with plugin}
%package plugin
Summary:        OpenSM plugin that logs InfiniBand errors with their cable
Requires:       opensm = %{opensm_version}
Requires(post): systemd

%description plugin
The plugin logs each error increment with the port's peer, checks the width
and speed of links, and publishes it all on a Unix socket. It does nothing
until opensm.conf names it.
%endif

%package poller
Summary:        Poller that logs InfiniBand errors with their cable
# It loads the kernel's module ib_umad.
Requires:       rdma-core
Requires(post): systemd

%description poller
The poller reads the counters and the cabling of a fabric from any host on it,
beside any subnet manager, and changes nothing. It does nothing until its
service is enabled.

%prep
%setup -q

%build
%configure --docdir=%{_docdir}/%{name} --with-opensm=%{?with_plugin:yes}%{!?with_plugin:no}
%make_build

%install
%make_install
install -Dm644 conf/systemd/sysusers.d/ibwatch.conf %{buildroot}%{systemd_lib}/sysusers.d/ibwatch-poller.conf
%if %{with plugin}
install -Dm644 conf/ibwatch.conf %{buildroot}%{_sysconfdir}/opensm/ibwatch.conf
install -Dm644 conf/rsyslog/30-ibwatch.conf %{buildroot}%{_sysconfdir}/rsyslog.d/30-ibwatch.conf
install -Dm644 conf/logrotate/ibwatch %{buildroot}%{_sysconfdir}/logrotate.d/ibwatch
install -Dm644 conf/systemd/sysusers.d/ibwatch.conf %{buildroot}%{systemd_lib}/sysusers.d/ibwatch-plugin.conf
%endif

%post
systemd-sysusers ibwatch.conf || :
%{?systemd_post:%systemd_post ibwatchd.service}

%preun
%{?systemd_preun:%systemd_preun ibwatchd.service}

%postun
%{?systemd_postun_with_restart:%systemd_postun_with_restart ibwatchd.service}

%post poller
systemd-sysusers ibwatch-poller.conf || :

%preun poller
%{?systemd_preun:%systemd_preun ibwatch-poller.service}

%if %{with plugin}
%post plugin
systemd-sysusers ibwatch-plugin.conf || :
%endif

%files
%license COPYING
%{_bindir}/ibwatch
%{_sbindir}/ibwatchd
%{_datadir}/bash-completion/completions/ibwatch
%{_datadir}/ibwatch
%{_docdir}/%{name}
%{_mandir}/man1/ibwatch.1*
%{_mandir}/man8/ibwatchd.8*
%{systemd_lib}/systemd/system/ibwatch-tunnel@.service
%{systemd_lib}/systemd/system/ibwatchd.service
%{systemd_lib}/sysusers.d/ibwatch.conf

%files poller
%license COPYING
%{_sbindir}/ibwatch-poller
%{_mandir}/man5/ibwatch.conf.5*
%{_mandir}/man7/ibwatch-protocol.7*
%{_mandir}/man8/ibwatch-poller.8*
%{systemd_lib}/systemd/system/ibwatch-poller.service
%{systemd_lib}/sysusers.d/ibwatch-poller.conf

%if %{with plugin}
%files plugin
%license COPYING
%config(noreplace) %{_sysconfdir}/logrotate.d/ibwatch
%config(noreplace) %{_sysconfdir}/opensm/ibwatch.conf
%config(noreplace) %{_sysconfdir}/rsyslog.d/30-ibwatch.conf
%{_libdir}/libibwatch.so
%{_mandir}/man5/ibwatch.conf.5*
%{_mandir}/man7/ibwatch-protocol.7*
%{systemd_lib}/sysusers.d/ibwatch-plugin.conf
%{systemd_lib}/tmpfiles.d/ibwatch.conf
%endif
