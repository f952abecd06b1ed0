# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
# The compilers and libraries of other platforms, for the stages "old" and "arm64".
# It follows common.sh. Each root has a file "contents" once it is complete.

OLD_ROOT=$PWD/build/old-root
ARM64_ROOT=$PWD/build/arm64-root

can_have_old_tools() {
	command -v micromamba >/dev/null && [ "$(uname -m)" = x86_64 ]
}

# The versions that RHEL 8 has.
install_old_tools() {
	local packages=(gcc_impl_linux-64=8 sysroot_linux-64=2.28 sqlite=3.26)

	grep -qsxF "${packages[*]}" "$OLD_ROOT/contents" && return
	echo "Installing ${packages[*]} in build/old-root"
	rm -rf "$OLD_ROOT"
	micromamba create -y -p "$OLD_ROOT" --override-channels -c conda-forge \
		"${packages[@]}" >/dev/null
	echo "${packages[*]}" >"$OLD_ROOT/contents"
}

# This apt has lists of its own and takes nothing to be installed, so it fetches all
# that a package needs, and the machine need not take on a second architecture.
arm64_apt() {
	apt-get -qq -o APT::Architecture=arm64 -o APT::Architectures=arm64 \
		-o Dir::State="$ARM64_ROOT/apt" -o Dir::State::status=/dev/null \
		-o Dir::Cache="$ARM64_ROOT/apt" -o Debug::NoLocking=true \
		-o APT::Sandbox::User="$(id -un)" "$@"
}

install_arm64_tools() {
	local packages=("${LIBRARY_PACKAGES[@]}" libcmocka-dev) file

	install_packages gcc-aarch64-linux-gnu libc6-dev-arm64-cross qemu-user
	grep -qsxF "${packages[*]}" "$ARM64_ROOT/contents" && return
	echo "Unpacking the libraries for arm64 in build/arm64-root"
	rm -rf "$ARM64_ROOT"
	mkdir -p "$ARM64_ROOT"/apt/{lists,archives}/partial
	arm64_apt update || true
	arm64_apt install -y --download-only --no-install-recommends "${packages[@]}" >/dev/null
	for file in "$ARM64_ROOT"/apt/archives/*.deb; do
		dpkg-deb -x "$file" "$ARM64_ROOT"
	done
	rm -r "$ARM64_ROOT/apt"
	# An absolute link would lead out of the root.
	find "$ARM64_ROOT" -lname '/*' -name '*.so*' | while read -r file; do
		ln -sfr "$ARM64_ROOT$(readlink "$file")" "$file"
	done
	echo "${packages[*]}" >"$ARM64_ROOT/contents"
}
