# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
# shellcheck shell=bash
# Debian's libpsm2 over hfi1_exp_rcv.ko and the model, with and without the IOMMU.
# runs-on: stock/hfi1 debug/compare

. scripts/guest/hfi1.sh
trap unload_model EXIT

for translation in direct strict; do
	load_model $translation
	hfi1-psm2
done
