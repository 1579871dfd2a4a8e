#!/bin/sh
# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
# Prints the release.

sed -n 's/^#define RDMAXX_VERSION "\(.*\)"/\1/p' "$(dirname "$0")/../include/rdmaxx/version.h"
