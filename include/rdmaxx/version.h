/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* The release, for the modules, the programs, DKMS and the packages. */
#ifndef RDMAXX_VERSION_H
#define RDMAXX_VERSION_H

#define RDMAXX_VERSION "0.2.0"

#endif
