# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause

files-test := $(sort $(wildcard tests/files/*.cpp))

host-tests += build/host/files-test
build/host/files-test: $(call objects,host,$(files-test))

peers += build/peer/files-test
build/peer/files-test: $(call objects,peer,$(files-test))
	$(CXX) -o $@ $^ -lgtest

# Optimising these would take longer than running them.
build/peer/tests/files/%.o: flags += -O0

peers += build/peer/differential
build/peer/differential: $(call objects,peer,$(wildcard tests/files/differential/*.cpp))
	$(CXX) -o $@ $^
