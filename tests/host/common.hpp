/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* What most host tests include. It is compiled once, for all of them. */
#include <gtest/gtest.h>

#include <algorithm>
#include <deque>
#include <functional>
#include <list>
#include <map>
#include <optional>
#include <random>
#include <set>
