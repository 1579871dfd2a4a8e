# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
# shellcheck shell=bash
# The counter itself: loops of 1,000 and 2,000 instructions. What the table shows
# above those is the guest's timer tick.
# bench-on: stock/none

start_a_program()
{
	measure 1 true
}

compare 'a loop, against one twice as long' 0.505 0.505 calibrate
compare 'starting a program, against itself' - - start_a_program
