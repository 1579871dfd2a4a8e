# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
# scripts/rpm.sh puts the release in place of each version of zeros.
%global settings %{_prefix}/lib
%global units %{settings}/systemd/system
%global api 1.3.0

Name:           rdmaxx
Version:        0.0.0
Release:        1%{?dist}
Summary:        NFS server and 9P transports for RDMA
License:        GPL-2.0-only OR BSD-3-Clause
Source0:        %{name}-%{version}.tar.gz

BuildRequires:  make
%if 0%{?rhel} == 9
BuildRequires:  gcc-toolset-13-gcc-c++
# The distribution's compiler flags load it.
BuildRequires:  gcc-toolset-13-annobin-plugin-gcc
%else
BuildRequires:  gcc-c++ >= 12
%endif
BuildRequires:  pkgconfig(fmt) pkgconfig(libibverbs) pkgconfig(libkmod)
BuildRequires:  pkgconfig(librdmacm) pkgconfig(libseccomp) pkgconfig(libsystemd)
BuildRequires:  pkgconfig(mount) pkgconfig(nettle) pkgconfig(nlohmann_json)

%description
Linux modules, tools and a library for storage and MPI over RDMA.

%package dkms
Summary:        NFS server transport and 9P file system for RDMA (DKMS source)
BuildArch:      noarch
Requires:       dkms gcc-c++ kmod make

%description dkms
DKMS builds svcrdma and p9rdma from this package for each kernel. p9rdma needs
none of the kernel's 9P. On a kernel where they are missing or cannot load, the
kernel's own transports serve, if it has them.

%package hfi1-dkms
Summary:        Omni-Path driver with a faster expected receive (DKMS source)
BuildArch:      noarch
Requires:       dkms gcc-c++ kmod make

%description hfi1-dkms
DKMS rebuilds each kernel's hfi1 driver over hfi1_exp_rcv, from that kernel's
source. Where it cannot, the stock driver serves.

%package tools
Summary:        9P server for RDMA, and monitor for the modules
Recommends:     rdma-core

%description tools
p9rdmad serves directories by 9P over RDMA, and "mount -t p9rdma" mounts them.
The service is installed disabled.
rdmaxx-stat shows what the modules are doing, and checks that a machine is
ready to use them.

%package -n librpma-rdmaxx
Summary:        Remote memory access over RDMA
Provides:       librpma = %{api}
Conflicts:      librpma

%description -n librpma-rdmaxx
An implementation of the API of the discontinued librpma. Programs that were
built against that run on it without a rebuild.

%package -n librpma-rdmaxx-devel
Summary:        Development files for remote memory access over RDMA
Requires:       librpma-rdmaxx%{?_isa} = %{version}-%{release}
Provides:       librpma-devel = %{api}
Conflicts:      librpma-devel

%description -n librpma-rdmaxx-devel
The header, the manual page and an example of the library, for programs that
use remote memory over RDMA.

%prep
%setup -q

%build
%if 0%{?rhel} == 9
. /opt/rh/gcc-toolset-13/enable
%endif
make %{?_smp_mflags} tools CXXFLAGS="%{optflags}" LDFLAGS="%{?build_ldflags}"

%install
make install-config install-dkms install-hfi1-dkms install-tools \
    DESTDIR=%{buildroot} PREFIX=%{_prefix} LIBDIR=%{_libdir} HELPERDIR=%{_sbindir}
gzip -9n %{buildroot}%{_mandir}/man*/*
chmod 755 %{buildroot}%{_libdir}/librpma.so.*
install -Dm644 -t %{buildroot}%{_sysconfdir} debian/p9rdmad.exports
install -d %{buildroot}%{_sysconfdir}/p9rdmad.exports.d
%if %{undefined __debug_package}
strip %{buildroot}%{_bindir}/* %{buildroot}%{_sbindir}/*p9rdma* %{buildroot}%{_libdir}/librpma.so.* \
    %{buildroot}%{units}-generators/*
%endif

%check
build/bin/p9rdmad --check --exports debian/p9rdmad.exports

# After the old version has gone. A kernel that it cannot be built for fails nothing.
%global build_all() \
dkms add %1/%{version} >/dev/null 2>&1 || : \
for kernel in /lib/modules/*; do \
    [ ! -e "$kernel/build/include" ] || dkms install %1/%{version} -k "${kernel##*/}" || : \
done \
%{nil}

%posttrans dkms
%build_all rdmaxx

%preun dkms
dkms remove rdmaxx/%{version} --all || :

%posttrans hfi1-dkms
%build_all rdmaxx-hfi1

%preun hfi1-dkms
dkms remove rdmaxx-hfi1/%{version} --all || :

%preun tools
if [ "$1" = 0 ] && [ -d /run/systemd/system ]; then
    systemctl disable --now p9rdmad.service rdmaxx-stat.timer || :
fi

%postun tools
if [ -d /run/systemd/system ]; then
    systemctl daemon-reload || :
    [ "$1" = 0 ] || systemctl try-restart p9rdmad.service || :
fi

%post -n librpma-rdmaxx -p /sbin/ldconfig

%postun -n librpma-rdmaxx -p /sbin/ldconfig

%files dkms
%doc CHANGELOG.md Documentation/README.md
%doc Documentation/guide Documentation/reference Documentation/design
%{_usrsrc}/rdmaxx-%{version}
%{settings}/modprobe.d/*rdma.conf
%{settings}/depmod.d/*.conf
%{_mandir}/man4/*.4*

%files hfi1-dkms
%doc Documentation/guide/hfi1.md
%{_usrsrc}/rdmaxx-hfi1-%{version}
%{settings}/modprobe.d/rdmaxx-hfi1.conf

%files tools
%config(noreplace) %{_sysconfdir}/p9rdmad.exports
%{_bindir}/rdmaxx-stat
%{_sbindir}/mount.9p
%{_sbindir}/mount.p9rdma
%{_sbindir}/p9rdmad
%{units}/p9rdmad.service
%{units}-generators/p9rdmad-generator
%dir %{_sysconfdir}/p9rdmad.exports.d
%{units}/rdmaxx-stat.*
%{_datadir}/rdmaxx
%{_mandir}/man[58]/*

%files -n librpma-rdmaxx
%doc Documentation/guide/librpma.md
%{_libdir}/librpma.so.*

%files -n librpma-rdmaxx-devel
%{_includedir}/librpma.h
%{_libdir}/librpma.so
%{_libdir}/pkgconfig/librpma.pc
%{_mandir}/man3/*
%{_docdir}/librpma

%changelog
* Sat Jan 02 2027 rdmaxx maintainers <rdmaxx@example.org> - 0.0.0-1
- See CHANGELOG.md.
