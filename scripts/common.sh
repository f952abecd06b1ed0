# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
# What ./demo, ./check and patches/try share. All run from the top of the source.

LIBRARY_PACKAGES=(libc6-dev libopensm-dev libjansson-dev libsmartcols-dev libibmad-dev
	libibumad-dev libsqlite3-dev libmicrohttpd-dev zlib1g-dev libcsv-dev)
BUILD_PACKAGES=(gcc make autoconf automake libtool pkg-config libjs-dygraphs
	"${LIBRARY_PACKAGES[@]}")
SIMULATOR_PACKAGES=(ibsim-utils libumad2sim0 infiniband-diags libwrap0 python3)

export PATH=$PATH:/usr/sbin:/sbin:$PWD/build/unpacked/usr/sbin:$PWD/build/unpacked/usr/bin
export PYTHONPATH=$PWD/tests PYTHONDONTWRITEBYTECODE=1

apt_get() {
	local apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq)

	[ "$(id -u)" = 0 ] || apt=(sudo "${apt[@]}")
	if [ -z "${apt_updated:-}" ]; then
		# One broken source among many is no reason to stop.
		"${apt[@]}" update || true
		apt_updated=yes
	fi
	"${apt[@]}" "$@"
}

install_packages() {
	local package missing=()

	for package; do
		dpkg-query -Wf '${Status}' "$package" 2>/dev/null | grep -q 'ok installed' ||
			missing+=("$package")
	done
	if [ ${#missing[@]} -gt 0 ]; then
		echo "Installing ${missing[*]}"
		apt_get install -y --no-install-recommends --no-remove "${missing[@]}" >/dev/null
	fi
}

# Usage: unpack_daemon PROGRAM PACKAGE...
# Installing a daemon's package would enable and start its service, and opensm
# would take over whatever fabric this machine is on. So it is only unpacked.
unpack_daemon() {
	local program=$1 deb
	shift

	command -v "$program" >/dev/null && return
	echo "Unpacking $* in build/unpacked"
	mkdir -p build/unpacked
	apt_get check
	(cd build/unpacked && apt-get -qq download "$@" 2>&1 | sed /unsandboxed/d)
	for deb in build/unpacked/*.deb; do
		dpkg-deb -x "$deb" build/unpacked
		rm "$deb"
	done
}

install_demo_packages() {
	install_packages "${BUILD_PACKAGES[@]}" "${SIMULATOR_PACKAGES[@]}"
	unpack_daemon opensm opensm
}

# Usage: install_test_packages [MORE...]
install_test_packages() {
	install_demo_packages
	install_packages libcmocka-dev python3-pytest python3-pytest-xdist \
		python3-selenium chromium chromium-driver socat graphviz tmux \
		bash-completion jq procps curl time libfaketime libestr0 \
		libfastjson4 checkpolicy semodule-utils "$@"
	unpack_daemon rsyslogd rsyslog
	install_packages libhwloc15 libjson-c5 libmunge2 libnuma1 libyaml-0-2 \
		liblua5.1-0 libdbus-1-3 libreadline8
	unpack_daemon slurmd-wlm slurmctld slurmd slurm-client slurm-wlm-basic-plugins
	install_packages libmariadb3 libaio1 liburing2 libpcre2-8-0
	unpack_daemon slurmdbd slurmdbd slurm-wlm-mysql-plugin
	unpack_daemon mariadbd mariadb-server-core
	unpack_daemon prometheus prometheus
	unpack_daemon prometheus-alertmanager prometheus-alertmanager
	unpack_daemon influxd influxdb
	unpack_daemon likwid-perfctr likwid
	unpack_daemon mstreg mstflint
	unpack_daemon ibdmchk ibutils libibdm1
	install_packages openssh-client libpam0g
	unpack_daemon sshd openssh-server
}

# Usage: configure DIRECTORY [OPTION...]
configure() {
	local top=$PWD directory=$1
	shift

	mkdir -p "$directory"
	if [ "$(cat "$directory/options" 2>/dev/null)" != "configure $*" ]; then
		(cd "$directory" && "$top/configure" -q "$@" && make -s clean >/dev/null)
		echo "configure $*" >"$directory/options"
	fi
}

make_configure_script() {
	[ -x configure ] || autoreconf -fi 2>&1 | sed '/^libtoolize\|installing/d'
}

# Usage: build DIRECTORY [CONFIGURE_OPTION...]
build() {
	make_configure_script
	configure "$@"
	make -s -C "$1" -j "$(nproc)" >/dev/null
}
