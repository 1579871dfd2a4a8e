# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause

wire := tests/svcrdma/wire

wire-clients := $(addprefix build/peer/,wire-test rude-nfs-client many-nfs-clients)
peers += $(wire-clients)
build/peer/wire-test: $(call objects,peer,$(wire)/main.cpp \
	$(sort $(wildcard $(wire)/*_cases.cpp)))
build/peer/wire-test: LDLIBS := -lgtest -lgssapi_krb5
build/peer/rude-nfs-client: $(call objects,peer,$(wire)/rude.cpp)
build/peer/many-nfs-clients: $(call objects,peer,$(wire)/many.cpp)
$(wire-clients): $(call objects,peer,$(wire)/nfs.cpp $(wire)/peer.cpp)
	$(CXX) -o $@ $^ $(LDLIBS) -lrdmacm -libverbs

# Optimising these would take longer than running them.
build/peer/$(wire)/%_cases.o: flags += -O0
build/peer/$(wire)/main.o: flags += -O0

# Guests are given only programs, so this one prints the page of results.
peers += build/peer/conformance-page
build/peer/conformance-page: Documentation/reference/conformance.md
	@mkdir -p $(@D)
	echo '#!/usr/bin/tail -n+2' | cat - $< >$@
	chmod +x $@
