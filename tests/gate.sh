#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
# Usage: gate.sh
# Builds a module with one offence at a time; each must fail, and say why.

. "$(dirname "$0")/../scripts/guest/common.sh"
. "$top/tests/report.sh"

kernel=$("$top/scripts/guest/stock-kernel.sh")
dir=$top/build/gate
unset MAKEFLAGS MFLAGS

# build SOURCE: leaves make's output in $dir/log.
build()
{
	rm -f "$dir/case.o"
	echo "$1" >"$dir/case.cpp"
	rebuild
}

rebuild()
{
	make -C "$kernel/build" M="$dir" CC=gcc-12 case.o 2>&1 | tee "$dir/log"
}

is_refused()
{
	! build "$2" && grep -qE "$1" "$dir/log" && [[ ! -e $dir/case.o ]]
}

# refuses NAME MESSAGE SOURCE
refuses()
{
	step "gate: refuses $1" is_refused "$2" "$3"
}

is_mitigated()
{
	build 'int call(int (*f)()) { return f() + 1; }' &&
		[[ $(nm "$dir/case.o") == *__x86_indirect_thunk*__x86_return_thunk* ]]
}

is_sanitized()
{
	local kernel

	kernel=$("$top/scripts/guest/debug-kernel.sh")
	build 'int f(int *p, int n) { __builtin_memset(p, 0, n); return *p << n; }' &&
		[[ $(nm "$dir/case.o") == *__asan_memset*__asan_report_load4*__ubsan_* ]]
}

follows_headers()
{
	echo 'int f() { return 1; }' >"$dir/case.hpp"
	build '#include "case.hpp"' && rebuild && ! grep -q CXX "$dir/log" &&
		echo 'int g() { return 1; }' >"$dir/case.hpp" &&
		rebuild && [[ $(nm "$dir/case.o") == *_Z1gv* ]]
}

# This kernel runs objtool on the linked module.
runs_objtool()
{
	build 'void f() { asm volatile("call *%rax"); }' &&
		make -C "$kernel/build" M="$dir" CC=gcc-12 gate.o 2>&1 | tee "$dir/log" &&
		grep -q 'objtool: _Z1fv.*indirect call' "$dir/log"
}

rm -rf "$dir"
mkdir -p "$dir"
cat >"$dir/Kbuild" <<EOT
obj-m := gate.o
gate-y := case.o
rdmaxx-root := $top
include $top/scripts/Kbuild.cxx
EOT

step "gate: applies the kernel's mitigations" is_mitigated
step "gate: applies the kernel's sanitizers" is_sanitized
step "gate: rebuilds after a header changes, and only then" follows_headers
step "gate: runs objtool" runs_objtool
refuses "a static constructor" 'static constructor' 'int f(); int x = f();'
refuses "a static destructor" 'static constructor or destructor' \
	'struct S { ~S(); } s;'
refuses "a guarded static" 'guarded static' \
	'int f(); int g() { static int x = f(); return x; }'
refuses "exceptions" 'exception handling disabled' 'void f() { throw 1; }'
refuses "RTTI" 'fno-rtti' \
	'struct A { virtual void f(); }; struct B : A {};
	B *g(A *a) { return dynamic_cast<B *>(a); }'
refuses "floating-point arithmetic" 'SSE.* disabled' \
	'double f(double *x) { return *x * 2; }'
refuses "floating-point comparison" 'floating point' \
	'bool f(double *x, double *y) { return *x < *y; }'
refuses "operator new" 'runtime symbol' 'int *f() { return new int; }'
refuses "a virtual destructor" 'runtime symbol' \
	'struct A { virtual ~A(); }; A::~A() {}'
refuses "a pure virtual function" 'runtime symbol' \
	'struct A { virtual void f() = 0; virtual void g(); }; void A::g() {}'
refuses "a libgcc call" 'runtime symbol' \
	'int f(unsigned long x) { return __builtin_popcountl(x); }'
refuses "a large stack frame" 'frame size' \
	'void g(char *); void f() { char a[1100]; g(a); }'
refuses "a variable stack frame" 'variable length array' \
	'void g(char *); void f(int n) { char a[n]; g(a); }'
