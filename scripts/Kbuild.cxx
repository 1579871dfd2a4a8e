# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
#
# Makes C++ a kbuild language: x.o is built from x.cpp, with the kernel's own
# code-generation flags. A module's Kbuild sets rdmaxx-root and includes this.

rdmaxx-flags := -I$(rdmaxx-root)/include -I$(rdmaxx-root) \
	-DRDMAXX_PAGE_SHIFT=$(or $(CONFIG_PAGE_SHIFT),12)
ccflags-y += $(rdmaxx-flags)

# A vendor's RDMA headers must come before the kernel's own.
LINUXINCLUDE := $(foreach dir,$(RDMA_INCLUDE),-I$(dir) -I$(dir)/uapi) \
	$(LINUXINCLUDE)

# The most stack that one function may take. KASAN's red zones double frames.
cxx-frame-limit := $(if $(CONFIG_KASAN),2048,1024)

# Every spelling of the warnings that gcc has for C alone.
c-only-warnings := $(shell LC_ALL=C $(CC) --help=c,^c++ | \
	sed -n 's/^  -W\([a-z0-9+-]*\).*/\1/p')
c-only-flags := -std=% -fms-extensions -fms-anonymous-structs \
	$(foreach w,$(c-only-warnings),\
		-W$w -W$w=% -Wno-$w -Werror=$w -Wno-error=$w)

# -g1: pahole rejects rvalue references, and the BTF step then deletes the .ko.
# -fthreadsafe-statics stays on, because the gate looks for its guard calls.
cxx_flags = -Wp,-MMD,$(depfile) $(NOSTDINC_FLAGS) \
	$(filter-out $(c-only-flags),$(_c_flags) $(modkern_cflags)) \
	-std=gnu++20 -ffreestanding -fno-exceptions -fno-rtti -fno-gnu-unique \
	-fno-asynchronous-unwind-tables -gdwarf-4 -g1 \
	-Werror=frame-larger-than=$(cxx-frame-limit) -Werror=vla -Werror=alloca

# gcc 12 leaves these calls unchecked, where the kernel's C headers rename them.
cxx-renames := $(if $(CONFIG_KASAN_GENERIC),\
	$(foreach f,memcpy memmove memset,--redefine-sym $f=__asan_$f))

# The second link dissolves COMDAT groups. Otherwise an inline function that two
# files emit leaves __mcount_loc pointing into the discarded copy.
quiet_cmd_cxx_o_cpp = CXX $(quiet_modtag) $@
      cmd_cxx_o_cpp = $(CC) -x c++ $(cxx_flags) -c -o $(tmp-target) $< ; \
	$(LD) $(KBUILD_LDFLAGS) -r --force-group-allocation \
		-T $(rdmaxx-root)/scripts/cxx.lds -o $@ $(tmp-target) ; \
	rm $(tmp-target) ; \
	$(if $(cxx-renames),$(OBJCOPY) $(cxx-renames) $@ ;) \
	NM="$(NM)" \
		$(CONFIG_SHELL) $(rdmaxx-root)/scripts/cxx-gate.sh $@ $< \
	$(cmd_objtool)

define rule_cxx_o_cpp
	$(call cmd_and_fixdep,cxx_o_cpp)
	$(call cmd,gen_objtooldep)
	$(call cmd,record_mcount)
endef

$(obj)/%.o: $(src)/%.cpp $(rdmaxx-root)/scripts/cxx.lds \
		$(rdmaxx-root)/scripts/cxx-gate.sh FORCE
	$(call if_changed_rule,cxx_o_cpp)
