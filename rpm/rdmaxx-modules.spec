# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
# For scripts/prebuilt.sh, which defines kernel and stage, and puts the modules'
# release in place of each version of zeros.

# Stripping a module would take its signature off.
%global debug_package %{nil}
%global __os_install_post %{nil}
%global _build_id_links none
# A kernel's release may have more than one hyphen.
%global _wrong_version_format_terminate_build 0

Name:           rdmaxx-modules-%{kernel}
Version:        0.0.0
Release:        1%{?dist}
Summary:        NFS server transport and 9P file system for RDMA, for one kernel
License:        GPL-2.0-only OR BSD-3-Clause
Requires:       kernel-uname-r = %{kernel}
Requires:       kmod

%description
The modules of rdmaxx, built for Linux %{kernel}.
They need no compiler on the machine.

%prep

%build

%install
cp -a %{stage}/. %{buildroot}

%check

%post
depmod %{kernel} || :

%postun
depmod %{kernel} || :

%files
/lib/modules/%{kernel}/updates/rdmaxx
%{_prefix}/lib/modprobe.d/*.conf
%{_prefix}/lib/depmod.d/*.conf

%changelog
* Sat Jan 02 2027 rdmaxx maintainers <rdmaxx@example.org> - 0.0.0-1
- See CHANGELOG.md.
