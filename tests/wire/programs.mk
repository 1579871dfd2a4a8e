# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause

peers += build/peer/wire-test
build/peer/wire-test: $(call objects,peer,$(wildcard tests/svcrdma/wire/*.cpp))
	$(CXX) -o $@ $^ -lgtest_main -lgtest -lrdmacm -libverbs
