#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
# Usage, in a guest of the hfi1 machine: demo-hfi1.sh
#
#   Debian's libpsm2 --- /dev/hfi1_0 --- hfi1_exp_rcv.ko --- a model of the chip

set -euo pipefail
. "$(dirname "$0")/hfi1.sh"

trap unload_model EXIT
echo "# modprobe hfi1_model   (a model of the chip, behind an IOMMU; not silicon)"
load_model lazy
echo "# hfi1-psm2"
hfi1-psm2
echo "Demo passed: libpsm2 received into buffers that hfi1_exp_rcv.ko registered."
