#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
# Usage: runs.sh
# Shows what is run again and what is not, how a soak goes on, and that a pair keeps in
# step. It does so in a made-up checkout, with its own cache, where qemu.sh is QEMU.
# shellcheck disable=SC2016 # scripts for that checkout

. "$(dirname "$0")/../../scripts/guest/common.sh"
. "$top/tests/report.sh"

dir=$top/build/harness/runs
export OUTSIDE=$dir/outside
unset RDMAXX_REUSE RDMAXX_CPUS MINUTES host_key

# put FILE LINE...
put()
{
	printf '%s\n' '#!/bin/bash' "${@:2}" | install -D /dev/stdin "$1"
}

make_stand_ins()
{
	local name

	for name in stock debug rootfs; do
		put "$dir/cache/$name/complete"
		tar -cf "$dir/cache/$name/modules.tar" -T /dev/null
		put "scripts/guest/$name-kernel.sh" "echo $dir/cache/$name"
	done
	mv scripts/guest/rootfs{-kernel,}.sh
	put scripts/guest/mlx5-headers.sh 'echo /usr/include'
	put scripts/guest/modules.sh 'touch "$OUTSIDE/built"'
	put scripts/guest/packages.sh 'cat "$OUTSIDE/versions"'
	put scripts/guest/machines/plain.sh 'launcher=(env "MODEL=$top/build/model")'
	put tools/Makefile 'all:'
	put tests/Makefile 'peers:' 'list-host-tests: ; @echo a-test' \
		'list-fuzzers: ; @echo a-fuzz' 'run-a-fuzz: ; build/fuzz/a-fuzz -runs=1'
	put "$OUTSIDE/versions"
	install -D "$top/tests/harness/qemu.sh" "$dir/bin/qemu-system-x86_64"
}

# Leaves the shell in it.
make_checkout()
{
	local - file
	set +x

	rm -rf "$dir"
	mkdir -p "$dir/checkout"
	cd "$top"
	cp -r --parents tests/*.sh tests/guest scripts/guest .shellcheckrc "$dir/checkout"
	cd "$dir/checkout"
	make_stand_ins
	for file in build/{stock,debug}/{svcrdma,p9rdma}.ko build/{model,fuzz/a-fuzz} \
		build/bin/p9rdmad build/peer/{named,unnamed} build/lib/librpma.so \
		{svcrdma/svcrdma,p9rdma/p9rdma}.conf kunit/a_test.cpp tests/bench/a.sh \
		tests/guest/{inner,unused}.sh; do
		put "$file"
	done
	put tests/guest/outer.sh '. tests/guest/inner.sh'
	put tests/scenarios/9p-a.sh '# runs-on: stock/plain debug/plain' '# soak-on: stock/plain' \
		'. tests/guest/outer.sh' 'bin/named' 'test ! -e "$OUTSIDE/broken"'
	put tests/scenarios/b.sh '# runs-on: stock/plain' '# soak-on: stock/plain'
	echo /build/ >.gitignore
}

# there COMMAND...: its output is in $dir/out, and its status in $status.
there()
{
	status=0
	env -u results "PATH=$dir/bin:$PATH" "RDMAXX_CACHE=$dir/cache" "$@" &>"$dir/out" ||
		status=$?
	cat "$dir/out"
}

said()
{
	grep -E "$1" "$dir/out"
}

# gives WORD TEST [VARIABLE=VALUE...]
gives()
{
	there RDMAXX_REUSE=1 "${@:3}" tests/run.sh "$2"
	said "^$1 +${2/@/ on } "
}

# runs_once TEST [VARIABLE=VALUE...]
runs_once()
{
	gives ok "$@"
	gives cached "$@"
}

edit()
{
	local file

	for file; do
		echo '# edited' >>"$file"
	done
}

scenario=9p-a@stock/plain

scenario_follows_its_inputs()
{
	local file

	runs_once $scenario
	said '^1 passed, 0 failed$'
	for file in tests/{scenarios/9p-a,guest/{outer,inner,run},boot}.sh p9rdma/p9rdma.conf \
		build/{stock/p9rdma.ko,bin/p9rdmad,peer/named,model} "$OUTSIDE/versions" \
		"$dir"/cache/{stock,rootfs}/complete; do
		edit "$file"
		gives ok $scenario
	done
	gives cached $scenario
	gives ok $scenario RDMAXX_CPUS=3
	there tests/boot.sh stock/plain alone tests/scenarios/9p-a.sh
	there SOAK=yes tests/boot.sh stock/plain alone tests/scenarios/9p-a.sh
	said '^ok '
}

scenario_lacks_all_else()
{
	local others=(build/{stock/svcrdma.ko,peer/unnamed,lib/librpma.so} kunit/a_test.cpp
		svcrdma/svcrdma.conf tests/{guest/unused,bench/a,scenarios/b}.sh) file

	for file in "${others[@]}"; do
		echo "test -z \"\$(find . -name ${file##*/})\""
	done | rev >"$dir/script" # so that no script names them
	echo "rev $dir/script | bash -ex" >>tests/scenarios/9p-a.sh
	gives ok $scenario
	edit "${others[@]}"
	gives cached $scenario
	echo '# uses: p9rdma svcrdma' >>tests/scenarios/9p-a.sh
	gives FAILED $scenario
}

serves_another_checkout()
{
	gives ok $scenario
	cp -r . "$dir/another"
	cd "$dir/another"
	gives cached $scenario
}

named_tests_run()
{
	runs_once $scenario
	there tests/run.sh $scenario
	said '^ok +9p-a '
	gives ok $scenario RDMAXX_REUSE=0
}

failures_are_not_kept()
{
	runs_once $scenario
	touch "$OUTSIDE/broken"
	gives FAILED $scenario RDMAXX_REUSE=0
	gives FAILED $scenario
	((status))
}

leaks_are_not_kept()
{
	touch "$OUTSIDE/leaky"
	gives ok 9p-a@debug/plain
	said '^FAILED +kmemleak'
	rm "$OUTSIDE/leaky"
	runs_once 9p-a@debug/plain
}

old_results_go()
{
	runs_once $scenario
	touch -d '13 days ago' "$dir"/cache/results/*
	gives cached $scenario
	touch -d '16 days ago' "$dir"/cache/results/*
	gives ok $scenario
}

# suite STATUS: it reads tests/data, and leaves a profile.
suite()
{
	mkdir -p build/host
	gcc-12 -x c -o build/host/a-test - <<-EOT
		int system(const char *);
		int main(void) { return system("cp tests/data \$LLVM_PROFILE_FILE") || $1; }
	EOT
}

suite_follows_its_inputs()
{
	put tests/data
	suite 0
	gives ok a-test
	rm build/host/a-test.profraw
	gives cached a-test
	cmp tests/data build/host/a-test.profraw
	edit tests/data
	gives ok a-test
	edit "$OUTSIDE/versions"
	gives ok a-test
	gives ok a-test GTEST_FILTER=Some.case
	suite 1
	gives FAILED a-test
	gives FAILED a-test
}

fuzzer_follows_its_inputs()
{
	runs_once a-fuzz
	edit build/fuzz/a-fuzz
	gives ok a-fuzz
	sed -i s/runs=1/runs=2/ tests/Makefile
	gives ok a-fuzz
}

tidy_follows_its_inputs()
{
	rm kunit/a_test.cpp
	echo '{Checks: misc-redundant-expression, WarningsAsErrors: "*"}' >.clang-tidy
	echo 'int g(int);' >a.hpp
	printf '#include "a.hpp"\nint f(int x) { return x == x; } // NOLINT\n' >a.cpp
	runs_once clang-tidy
	echo 'int h(int);' >>a.hpp
	gives ok clang-tidy
	edit .clang-tidy
	gives ok clang-tidy
	sed -i s/max-nodes=20000/max-nodes=20001/ tests/lint.sh
	gives ok clang-tidy
	edit "$OUTSIDE/versions"
	gives ok clang-tidy
	touch b.cpp
	gives ok clang-tidy
	said 'reused 1 of 2 verdicts'
	sed -i s/NOLINT// a.cpp
	gives FAILED clang-tidy
	gives FAILED clang-tidy
	tail -n 22 "$dir/out" | grep 'a.cpp:2:.*error'
}

shellcheck_follows_its_inputs()
{
	# It checks every script but itself and those that it needs.
	sed -i "s|sources '\*.sh'|echo ./tests/guest/{outer,inner}.sh \| xargs -n1|" tests/lint.sh
	put .ci/run '. tests/guest/outer.sh' 'echo "$word"'
	put tests/guest/inner.sh 'export word=hello'
	runs_once shellcheck
	put tests/guest/inner.sh
	gives FAILED shellcheck
}

commit()
{
	git init -q
	git add -A
	git -c user.name=test -c user.email=test@example.org commit -q --allow-empty -m test
}

# soak [VARIABLE=VALUE...]
soak()
{
	rm -f "$OUTSIDE/built"
	there RDMAXX_REUSE=1 "$@" tests/run.sh --soak @stock/plain
}

soak_goes_on()
{
	commit
	soak MINUTES=0
	said "^2 of the soak's 2 items are left"
	((status))
	touch "$OUTSIDE/broken"
	soak
	said '^ok +b '
	said '^9p-a@stock/plain$'
	rm "$OUTSIDE/broken"
	soak
	said '^ok +9p-a '
	said '^cached +b '
	((status == 0))
	rm -r build/logs build/guests
	soak
	said '^2 passed'
	[[ ! -e $OUTSIDE/built ]]
}

soak_keeps_to_its_time()
{
	put tests/scenarios/a.sh '# soak-on: stock/plain' 'sleep 4'
	there soak_ends=$((EPOCHSECONDS + 4)) tests/boot.sh stock/plain alone tests/scenarios/{a,b}.sh
	[[ $status == 0 && $(<"$dir/out") != *'b on'* ]]
}

soak_knows_its_commit()
{
	commit
	soak
	echo false >>tests/scenarios/9p-a.sh
	soak
	said '^FAILED +9p-a '
	said '^cached +b '
	commit
	soak
	said '^FAILED +9p-a '
	said '^cached +b '
	sed -i '$d' tests/scenarios/9p-a.sh
	soak
	((status == 0))
	git checkout tests
	soak
	said '^FAILED +9p-a '
}

pair_keeps_in_step()
{
	put tests/scenarios/p1.sh '# pair-on: stock/plain+plain' \
		'[[ $role == server ]] || { sleep 2; touch "$OUTSIDE/done"; }'
	put tests/scenarios/p2.sh '# pair-on: stock/plain+plain' 'test -e "$OUTSIDE/done"'
	put tests/scenarios/p3.sh '# pair-on: stock/plain+plain' \
		'[[ $role == server ]] || { echo the cause; false; }' 'sleep 3'
	put tests/scenarios/p4.sh '# pair-on: stock/plain+plain'
	there tests/run.sh @stock/plain+plain
	said '^FAILED +p3 on .*/client '
	said '^ +the cause'
	said '^3 passed, 1 failed$'
}

longest_goes_first()
{
	put "$dir/bin/nproc" 'echo 1'
	gives ok $scenario
	echo 1000 >"$dir/cache/durations/stock-plain-alone-p9rdma"
	there tests/run.sh @stock/plain
	[[ $(said '^ok' | xargs) == 'ok 9p-a '*' ok b '* ]]
	echo 2000 >"$dir/cache/durations/stock-plain-alone-svcrdma"
	there tests/run.sh @stock/plain
	[[ $(said '^ok' | xargs) == 'ok b '*' ok 9p-a '* ]]
	[[ $(said '^ +[0-9]+ s  ' | cut -c11- | xargs) == 'kernels programs stock modules tests in all' ]]
}

# However many fail.
summary_is_short()
{
	local results=$dir/results count

	{ seq 100; echo '#### the cause'; seq 100; } >"$dir/log"
	for count in {1..40}; do
		report FAILED "test $count" "see $dir/log"
		summary >"$dir/out" && return 1
		(($(wc -l <"$dir/out") <= 62))
		(($(grep -c 'the cause' "$dir/out") == (count < 12 ? count : 12)))
	done
}

afresh()
{
	make_checkout
	"$1"
}

while read -r function what; do
	step "harness: $what" afresh "$function" </dev/null
done <<-EOT
	scenario_follows_its_inputs a scenario runs again if any input changes
	scenario_lacks_all_else a guest has nothing but its scenarios' inputs
	serves_another_checkout a result serves another checkout
	named_tests_run a test that is named runs
	failures_are_not_kept a failure is not cached, and undoes a pass
	leaks_are_not_kept a pass is not cached if its guest leaked
	old_results_go an unused result is deleted
	suite_follows_its_inputs a host suite runs again if any input changes
	fuzzer_follows_its_inputs a fuzzer runs again if any input changes
	tidy_follows_its_inputs clang-tidy runs again if any input changes
	shellcheck_follows_its_inputs shellcheck runs again if a sourced file changes
	soak_goes_on a soak goes on from where it stopped
	soak_keeps_to_its_time a soak starts nothing once its time is up
	soak_knows_its_commit a changed tree is not the commit that was soaked
	pair_keeps_in_step a pair starts each scenario together
	longest_goes_first the longest job goes first
	summary_is_short the end of the output is short, and has the causes
EOT
