// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* The very file that the rebuilt hfi1 driver links. */
#include <driver/user_exp_rcv.c>
