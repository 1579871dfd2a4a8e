// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* The whole engine of hfi1_exp_rcv.ko. Its adaptor here is hfi1_fake.cpp. */
// NOLINTBEGIN(bugprone-suspicious-include)
#include <hfi1_exp_rcv/engine/context.cpp>
#include <hfi1_exp_rcv/engine/file.cpp>
#include <hfi1_exp_rcv/engine/program.cpp>
#include <hfi1_exp_rcv/engine/release.cpp>
#include <hfi1_exp_rcv/engine/user_buf.cpp>
// NOLINTEND(bugprone-suspicious-include)
