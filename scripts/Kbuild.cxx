# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
#
# Makes C++ a kbuild language: x.o is built from x.cpp, with the kernel's own
# code-generation flags. A module's Kbuild sets rdmaxx-root and includes this.

# Not every kernel has CONFIG_PAGE_SHIFT. common/kernel/base.c checks the result.
page-shift := $(or $(CONFIG_PAGE_SHIFT),$(CONFIG_ARM64_PAGE_SHIFT),\
	$(CONFIG_PPC_PAGE_SHIFT),12)
rdmaxx-flags := -I$(rdmaxx-root)/include -I$(rdmaxx-root) \
	-DRDMAXX_PAGE_SHIFT=$(strip $(page-shift))
ccflags-y += $(rdmaxx-flags)
# Before 5.18, the kernel's C is older than ours.
ccflags-y += $(if $(filter -std=gnu89,$(KBUILD_CFLAGS)),-std=gnu11)

# A vendor's RDMA headers must come before the kernel's own. NVIDIA's rely on one
# more, which has what its configuration found, and follows the kernel's kconfig.h.
include $(dir $(lastword $(MAKEFILE_LIST)))Kbuild.stack
LINUXINCLUDE := $(foreach dir,$(RDMA_INCLUDE),-I$(dir) -I$(dir)/uapi) \
	$(LINUXINCLUDE) \
	$(addprefix -include ,$(wildcard $(RDMA_INCLUDE:=/linux/compat-2.6.h)))

# The most stack that one function may take. KASAN's red zones double frames.
cxx-frame-limit := $(if $(CONFIG_KASAN),2048,1024)

ifdef CONFIG_CC_IS_GCC
c-only-warnings := $(shell LC_ALL=C $(CC) --help=c,^c++ | \
	sed -n 's/^  -W\([a-z0-9+-]*\).*/\1/p')
cxx-own-flags := -fno-gnu-unique
else
# The kernel's -Wmissing-prototypes is for C, where gcc applies it to C alone.
cxx-own-flags := -Wno-missing-prototypes
endif

# By default, arm64's atomics call into libgcc. Exclusive loads and stores work on
# every CPU.
cxx-own-flags += $(if $(CONFIG_ARM64),-mno-outline-atomics)

# In every spelling. Without LTO, an object can be linked and gated by itself.
c-only-flags := -std=% -fms-extensions -fms-anonymous-structs $(CC_FLAGS_LTO) \
	$(foreach w,$(c-only-warnings),\
		-W$w -W$w=% -Wno-$w -Werror=$w -Wno-error=$w)

# -g1: pahole rejects rvalue references, and the BTF step then deletes the .ko.
# -fthreadsafe-statics stays on, because the gate looks for its guard calls.
cxx_flags = -Wp,-MMD,$(depfile) $(NOSTDINC_FLAGS) \
	$(filter-out $(c-only-flags),$(_c_flags) $(modkern_cflags)) \
	-std=gnu++20 -ffreestanding -fno-exceptions -fno-rtti $(cxx-own-flags) \
	-fno-asynchronous-unwind-tables -gdwarf-4 -g1 \
	$(if $(CONFIG_CC_IS_GCC),-Werror=,-Werror=frame-larger-than -W)frame-larger-than=$(cxx-frame-limit) \
	-Werror=vla -Werror=alloca

# gcc 12 leaves these calls unchecked, where the kernel's C headers rename them.
cxx-renames := $(if $(CONFIG_KASAN_GENERIC),\
	$(foreach f,memcpy memmove memset,--redefine-sym $f=__asan_$f))

# Only newer kernels begin that with a semicolon.
cxx-objtool = $(if $(filter-out ;,$(firstword $(cmd_objtool))),;) $(cmd_objtool)

# The second link dissolves COMDAT groups. Otherwise an inline function that two
# files emit leaves __mcount_loc pointing into the discarded copy.
quiet_cmd_cxx_o_cpp = CXX $(quiet_modtag) $@
      cmd_cxx_o_cpp = $(CC) -x c++ $(cxx_flags) -c -o $(dot-target).tmp $< ; \
	$(LD) $(KBUILD_LDFLAGS) -r --force-group-allocation \
		-T $(rdmaxx-root)/scripts/cxx.lds -o $@ $(dot-target).tmp ; \
	rm $(dot-target).tmp ; \
	$(if $(cxx-renames),$(OBJCOPY) $(cxx-renames) $@ ;) \
	NM="$(NM)" \
		$(CONFIG_SHELL) $(rdmaxx-root)/scripts/cxx-gate.sh $@ $< \
	$(cxx-objtool)

define rule_cxx_o_cpp
	$(call cmd_and_fixdep,cxx_o_cpp)
	$(call cmd,gen_objtooldep)
	$(call cmd,record_mcount)
endef

$(obj)/%.o: $(src)/%.cpp $(rdmaxx-root)/scripts/cxx.lds \
		$(rdmaxx-root)/scripts/cxx-gate.sh FORCE
	$(call if_changed_rule,cxx_o_cpp)
