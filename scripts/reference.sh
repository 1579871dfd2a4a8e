#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
# Prints Documentation/reference/interfaces.md, from kernel-doc comments.

set -euo pipefail
cd "$(dirname "$0")/.."

# describe NAME DIRECTORY
describe()
{
	awk -v name="$1" -f scripts/reference.awk "$2"/*.h*
}

cat <<'EOT'
# Interfaces

`make reference` generates this page from the comments in the source.
EOT
describe svc_rdma_post_recvs svcrdma
describe svc_rdma_xb_write svcrdma
describe 'struct p9_trans_rdma' p9rdma/session
describe program_rcvarray hfi1_exp_rcv/engine
describe rpma_conn_get_rcq tools/librpma
