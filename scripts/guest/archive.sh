# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
# shellcheck shell=bash
# Sourced: downloads from any Debian suite without changing the host's apt.

keyring=/usr/share/keyrings/debian-archive-keyring.gpg

host_mirror()
{
	# shellcheck disable=SC2016 # apt expands the field
	apt-get indextargets --no-release-info --format '$(RELEASE) $(REPO_URI)' \
		'Component: main' 'Identifier: Packages' |
		awk -v suite="$1" '$1 ~ suite && !seen++ { print $2 }'
}

# source_line TYPE SUITE: a sources.list line, on the mirror that the host uses.
source_line()
{
	local uri variable=DEBIAN_MIRROR codename suffix=

	if [[ $2 == *-security ]]; then
		variable=DEBIAN_SECURITY_MIRROR
		suffix=-security
	fi
	codename=$(sed -n 's/^VERSION_CODENAME=//p' /etc/os-release)
	uri=${!variable:-$(host_mirror "^($codename|(old)*stable)$suffix\$")}
	[[ $uri ]] || die "apt knows no mirror for $2; set $variable"
	echo "$1 [signed-by=$keyring] $uri $2 main"
}

# use_archive TYPE SUITE...: point apt, in this shell, at these suites alone.
# Its state is in ./apt. $apt_architecture may name another than amd64.
use_archive()
{
	local type=$1 suite
	shift

	mkdir -p apt/lists/partial apt/empty
	for suite; do
		source_line "$type" "$suite"
	done >apt/sources.list
	cat >apt/apt.conf <<-EOT
		Dir::Etc::SourceList "$PWD/apt/sources.list";
		Dir::Etc::SourceParts "$PWD/apt/empty";
		Dir::State::Lists "$PWD/apt/lists";
		Dir::State::Status "/dev/null";
		Dir::Cache "$PWD/apt";
		APT::Architecture "${apt_architecture:-amd64}";
		APT::Architectures "${apt_architecture:-amd64}";
		Acquire::Languages "none";
		Acquire::Retries "3";
		APT::Sandbox::User "$(id -un)";
		#clear APT::Update::Post-Invoke;
		#clear APT::Update::Post-Invoke-Success;
	EOT
	apt_options=(-c "$PWD/apt/apt.conf")
	logged apt/update.log apt-get "${apt_options[@]}" --error-on=any update
}

# dependency_of PACKAGE PATTERN: the name of the dependency that matches.
dependency_of()
{
	apt-cache "${apt_options[@]}" depends "$1" |
		awk -v want="$2" '/Depends:/ && $2 ~ want && !seen++ { print $2 }
			END { exit !seen }' ||
		die "Debian has no $1 that depends on $2"
}

# newest_release PREFIX SERIES: the newest "uname -r" in a package's name.
newest_release()
{
	apt-cache "${apt_options[@]}" pkgnames "$1-$2." |
		sed -En "s/^$1-([0-9.]+(-[0-9]+|\+deb[0-9]+)-amd64)\$/\1/p" |
		sort -V | tail -n 1 | grep . || die "Debian has no Linux $2"
}

# unpack DIR PACKAGE...
unpack()
{
	local dir=$1 deb
	shift

	logged apt/download.log apt-get "${apt_options[@]}" download "$@"
	for deb in ./*.deb; do
		dpkg-deb -x "$deb" "$dir"
		rm "$deb"
	done
}

# unpack_source PACKAGE: leaves its upstream tree in ./source.
unpack_source()
{
	logged apt/download.log apt-get "${apt_options[@]}" \
		source --download-only "$1"
	mkdir source
	tar -xf "$1"_*.orig.tar.?z -C source --strip-components=1
	rm "$1"_*
}
