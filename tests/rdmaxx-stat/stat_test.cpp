// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* rdmaxx-stat's command line, reports and checks, on made-up machines. */
#include "load_cases.hpp"

using namespace rdmaxx_stat;

namespace
{

void add_connection(const Machine &machine, const String &id,
		    const String &calls)
{
	machine.change({ "peer=[2001:db8::2]:700", "device=0", "credits=64",
			 "call_inline=4096", "reply_inline=1024",
			 "calls=" + calls, "received_bytes=512",
			 "rdma_read_bytes=1024", "memory_bytes=300000",
			 "errors/" },
		       svcrdma.directory() + "connections/" + id + '/');
}

void add_server(const Machine &machine)
{
	machine.change({ "counters/calls=18446744073709551615",
			 "counters/received_bytes=18446744073709551615",
			 "counters/rdma_read_bytes=18446744073709551615",
			 "counters/memory_bytes=600000", "errors/version=3",
			 "errors/post=0" },
		       svcrdma.directory());
	add_connection(machine, "10", "99999");
	add_connection(machine, "9", "999600");
	machine.change({ "connections/9/errors/version=2" },
		       svcrdma.directory());
}

const Strings ours = {
	"description=A transport (rdmaxx)",
	"parm=max_req_size:bytes, a multiple of 1024 (1024 to 65536; default: 4096)",
	"parm=transport:a name (up to 15 letters and digits; default: rdma)",
	"parm=drop_in:whether (default: Y)",
	"parmtype=drop_in:bool",
};

void make_ready(const Machine &machine)
{
	machine.change({
		"sys/class/infiniband/mlx5_0/ports/1/state=4: ACTIVE",
		"sys/module/svcrdma/parameters/transport=rdma",
		"sys/module/svcrdma/parameters/max_requests=64",
		"sys/module/rpcrdma/",
		"sys/module/svcrdma/counters/",
		"sys/module/p9rdma/counters/",
		"sys/module/p9rdma/parameters/drop_in=Y",
		"sys/module/9pnet_rdma/",
		"proc/filesystems=\text4\nnodev\tp9rdma\nnodev\t9p",
		"proc/sys/kernel/osrelease=6.12",
		"proc/sys/sunrpc/svc_rdma/max_requests=128",
		"proc/net/rpc/nfsd=rc 0 0 0\nth 16 0 0.000",
		"proc/fs/nfsd/portlist=rdma 20049\nrdma 20049\ntcp 2049",
		"proc/self/limits=Max locked memory  unlimited  unlimited  bytes",
		"proc/1/comm=init",
		"proc/77/comm=rpc.mountd",
		"run/p9rdmad/5640=value requests 0\nobject 1\nend",
		"var/lib/nfs/etab=/srv\t*(rw,insecure,sec=sys)\n/k\t*(secure,sec=krb5)",
		"etc/fstab=s:/ /9p p9rdma defaults",
		"etc/debian_version=12",
		"usr/lib/modprobe.d/svcrdma.conf=softdep rpcrdma pre: svcrdma",
		"etc/modprobe.d/p9rdma.conf=softdep 9pnet-rdma \\\npre: 9p p9rdma",
	});
	machine.add_module("updates/svcrdma", ours);
	machine.add_module("updates/p9rdma", ours);
	machine.run_depmod("6.12");
}

struct CheckCase {
	Strings changes;
	bool ready;
	const char *says;
	Strings words = {};
};

// clang-format off
const CheckCase check_cases[] = {
	{ { "-sys/class/infiniband", "sys/class/net/a/operstate=down",
	    "sys/class/net/b/operstate=up" },
	  false, "fix: modprobe rdma_rxe && rdma link add rxe0 type rxe netdev b\n" },
	{ { "sys/class/infiniband/mlx5_0/ports/1/state=2: INIT" },
	  false, "fix: systemctl start opensm\n" },
	{ { "sys/class/infiniband/mlx5_0/ports/2/state=1: DOWN" },
	  true, "warning  device: mlx5_0 port 2 is DOWN: check its cable" },
	{ { "sys/class/infiniband/mlx5_0/ports/1/state=1: DOWN",
	    "sys/class/infiniband/mlx5_0/ports/1/link_layer=Ethernet",
	    "sys/class/infiniband/mlx5_0/device/net/a;b/", "sys/class/net/a;b/flags=0x1002" },
	  false, "fix: ip link set dev 'a;b' up\n" },
	{ { "-sys/module/svcrdma", "run/systemd/system/",
	    "proc/mounts=s:/ /a\\040'b nfs rw,proto=rdma6 0 0\ns:/ /c nfs proto=tcp 0 0" },
	  false, "fix: umount '/a '\\''b' && systemctl stop nfs-server && rmmod rpcrdma && "
		 "modprobe -a svcrdma rpcrdma && systemctl start nfs-server && { grep" },
	{ { "-sys/module/svcrdma" }, false, "&& rpc.nfsd --rdma=20049 16\n" },
	{ { "-sys/module/svcrdma" }, true, "p9rdma provides", { "-m", "p9rdma" } },
	{ { "-sys/module/p9rdma", "proc/mounts=s /a 9p trans=rdma\ns /a/b 9p trans=rdma" },
	  false, "fix: umount /a/b && umount /a && rmmod 9pnet_rdma && modprobe -a" },
	{ { "-sys/module/p9rdma", "-sys/module/9pnet_rdma" }, true, "until its first use" },
	{ { "-lib/modules" }, true, "warning  install: svcrdma is not installed" },
	{ { "-lib/modules", "-sys/module", "var/lib/dkms/rdmaxx/" },
	  false, "fix: apt install linux-headers-6.12 && dkms autoinstall\n" },
	{ { "etc/modprobe.d/svcrdma.conf=# softdep rpcrdma pre: svcrdma\n"
	    "softdep rpcrdma pre: a post: svcrdma" },
	  true, "fix: echo 'softdep rpcrdma pre: svcrdma' >>/etc/modprobe.d/rdmaxx-local.conf" },
	{ { "etc/modprobe.d/a.conf=softdep rpcrdma pre: another" },
	  true, "nothing makes svcrdma load ahead of rpcrdma" },
	{ { "proc/fs/nfsd/portlist=tcp 2049" },
	  false, "fix: echo 'rdma 20049' >/proc/fs/nfsd/portlist\n" },
	{ { "sys/module/svcrdma/parameters/transport=rdmaxx" },
	  false, "fix: echo 'rdmaxx 20050' >" },
	{ { "proc/net/rpc/nfsd=th 0", "-run/p9rdmad", "-etc/fstab" }, true, "note     listener: nfsd is not running" },
	{ { "-proc/net" }, false, "fix: rpc.nfsd --rdma=20049 8\n", { "-msvcrdma" } },
	{ { "-run/p9rdmad", "run/systemd/system/", "etc/systemd/system/multi-user.target.wants/p9rdmad.service=" },
	  false, "fix: systemctl restart p9rdmad\n" },
	{ { "proc/self/limits=Max locked memory 65536 unlimited bytes" },
	  true, "warning  memlock: the limit is 64 KiB" },
	{ { "proc/sys/sunrpc/svc_rdma/max_requests=200" },
	  true, "fix: echo 200 >/sys/module/svcrdma/parameters/max_requests && "
		"echo 'options svcrdma max_requests=200' >>" },
	{ { "usr/lib/sysctl.d/9.conf=-sunrpc/svc_rdma/max_requests = 128\r",
	    "etc/sysctl.d/1.conf=sunrpc.svc_rdma.max_requests=64" },
	  true, "max_requests = 128 in /usr/lib/sysctl.d/9.conf has no effect" },
	{ { "etc/sysctl.conf=sunrpc.svc_rdma.max_outbound_read_requests=\x1b[2J" },
	  true, "= \\x1b[2J in /etc/sysctl.conf has no effect on svcrdma, which has no such" },
	{ { "-lib/modules", "-sys/module", "-proc/net", "-etc/fstab" }, true, "p9rdmad listens on 5640" },
	{ { "-lib/modules", "-sys/module", "proc/fs/nfsd/portlist=tcp 2049", "-etc/fstab" },
	  true, "sessions: 1\nok       memlock" },
	{ { "-sys/module/svcrdma", "-proc/net", "-run/p9rdmad" }, true, "p9rdma provides" },
	{ { "-lib/modules", "-sys/module", "-proc/net", "-etc/fstab", "-run/p9rdmad" },
	  false, "problem  install: svcrdma is not installed" },
	{ { "-lib/modules", "-sys/module/svcrdma" }, false, "mend the above, and check again\nok" },
	{ { "run/p9rdmad/5640=value req" }, false, "the p9rdmad on 5640 does not answer" },
	{ { "-run/p9rdmad" }, false, "p9rdmad is not listening", { "-m", "p9rdmad" } },
	{ { "-proc/77" }, false, "fix: rpc.mountd\n" },
	{ { "-proc/77", "-proc/1" }, true, "only root can see whether rpc.mountd" },
	{ { "-var/lib/nfs", "etc/exports=# none\r\n" }, false, "/etc/exports lists nothing" },
	{ { "-var/lib/nfs", "etc/exports.d/a.exports=/srv *" }, false, "fix: exportfs -r\n" },
	{ { "var/lib/nfs/etab=/a\t*(secure,sec=krb5:sys)" }, true, "/a relies on \"secure\"" },
	{ { "proc/mounts=s /9p 9p trans=rdma,p9rdma_id=3", "sys/module/p9rdma/mounts/3/connected=0" },
	  false, "fix: umount -l /9p && mount /9p\n" },
	{ { "proc/mounts=s /9p 9p p9rdma_id=3", "sys/module/p9rdma/mounts/3/reconnecting=1" },
	  false, "mount: /9p is waiting for" },
	{ { "proc/mounts=s:/ /9p p9rdma addr=s,p9rdma_id=3", "sys/module/p9rdma/mounts/3/connected=0" },
	  false, "fix: umount -l /9p && mount /9p\n" },
	{ { "proc/mounts=s:/ /a p9rdma p9rdma_id=3", "sys/module/p9rdma/mounts/3/reconnecting=1", "-etc/fstab" },
	  false, "mount: /a is waiting for" },
	{ { "proc/filesystems=nodev\t9p", "proc/mounts=s /a 9p trans=p9rdma\ns /b 9p trans=tcp" },
	  true, "fix: umount /a && rmmod 9pnet_rdma p9rdma && modprobe p9rdma\n" },
	{ { "proc/mounts=s /9p 9p trans=p9rdma" }, true, "note     mount: /9p uses the kernel's 9P client" },
	{ { "proc/mounts=s /9p 9p trans=p9rdma", "etc/fstab=s:/ /9p p9rdma v9fs" },
	  true, "the type p9rdma\nok       memlock" },
	{ { "-sys/module/p9rdma/parameters", "-sys/module/9pnet_rdma" },
	  true, "ahead of 9pnet_rdma\nok       filesystem" },
	{ { "etc/modprobe.d/a.conf=options svcrdma max-req-size=2000" },
	  false, "cannot load with max-req-size=2000, which must be a multiple of 1024\n         fix: sed" },
	{ { "etc/modprobe.d/a.conf=options svcrdma max_req_size=0x400" }, false, "from 1024 to 65536" },
	{ { "etc/modprobe.d/a.conf=options p9rdma max_req_size=0x400 drop_in" }, true, "ok       install: p9" },
	{ { "etc/modprobe.d/a.conf=options p9rdma drop_in=maybe" }, false, "must be Y or N" },
	{ { "etc/modprobe.d/a.conf=options svcrdma transport=a-b" }, false, "a letter first" },
	{ { "etc/modprobe.d/a.conf=options svcrdma size=1" }, true, "svcrdma ignores size=1" },
	{ { "etc/modprobe.d/a.conf=options svcrdma transport=b", "-sys/module/svcrdma" },
	  true, "svcrdma is set to leave" },
	{ { "-sys/module/svcrdma/counters" }, false, "&& rmmod svcrdma rpcrdma && " },
	{ { "sys/module/hfi1/" }, true, "warning  hfi1: the hfi1 driver is the stock one" },
	{ { "sys/module/hfi1_exp_rcv/holders/hfi1=" }, true, "ok       hfi1:" },
	{ {}, false, "fix: modprobe hfi1\n", { "--module=hfi1_exp_rcv" } },
};
// clang-format on

} // namespace

TEST(StatOptions, take_what_people_type)
{
	const struct {
		const char *line;
		u64 interval_ms, count;
	} cases[] = { { "", 0, 1 },
		      { "2", 2000, 0 },
		      { "2s 03", 2000, 3 },
		      { ".5 1 --json", 500, 1 },
		      { "-jt 1.25s", 1250, 0 },
		      { "--mod svcrdma,p9rdma -- 5.", 5000, 0 } };

	for (const auto &c : cases) {
		const Options options = parse_words(split(c.line));

		EXPECT_EQ(options.interval_ms, c.interval_ms) << c.line;
		EXPECT_EQ(options.count, c.count) << c.line;
	}
}

TEST(StatOptions, name_the_mistake)
{
	const char *const cases[][2] = {
		{ "1 0", "the count '0'" },
		{ "1 2.5", "the count '2.5'" },
		{ "1 18446744073709551617", "the count" },
		{ "1 2 /mnt", "unexpected argument '/mnt'" },
		{ "-1", "unknown option '-1'" },
		{ "--total -xj", "unknown option '-x'" },
		{ "--jsno", "unknown option '--jsno'" },
		{ "--json=1", "unknown option '--json=1'" },
		{ "-m", "-m needs a value" },
		{ "-m nfs", "the module 'nfs'" },
		{ "--module=", "the module ''" },
		{ "--root=", "--root is empty" },
		{ "--check 1", "--check takes no" },
		{ "--top --json", "--top goes with none of" },
		{ "-pt", "--prometheus goes with none of" },
		{ "-p 5", "--prometheus takes no interval" },
		{ "--names", "are for --top" },
		{ "-o a", "are for --prometheus" },
		{ "-p --max-peers 1k", "--max-peers '1k'" },
	};

	for (const auto &c : cases)
		EXPECT_HAS(failure_of([&] { parse_words(split(c[0])); }), c[1]);
	for (const String &word :
	     split("0 1,5 1,000 500ms 2m 1e3 0x10 nan . s 0.001 1.0001 "
		   "1.2.3 86401 18446744073709553 svcrdma /mnt"))
		EXPECT_HAS(failure_of([&] { parse_words({ word }); }),
			   "the interval '" + word + "'");
}

TEST(StatReport, is_a_table_that_stays_short_at_any_size)
{
	const Machine machine;

	add_server(machine);
	// clang-format off
	EXPECT_EQ(as_table(machine.sample()),
"svcrdma: 2 connections\n"
"ID     PEER               DEVICE     INLINE  CREDITS  CALLS       IN  OUT  STALLS  CAPPED  HELD  MEMORY  ERRORS\n"
"9      [2001:db8::2]:700  0       4096/1024       64  1.00M  1.50KiB    -       -       -     -  293KiB  version=2\n"
"10     [2001:db8::2]:700  0       4096/1024       64  99999  1.50KiB    -       -       -     -  293KiB  -\n"
"total  -                  -               -        -  18.4E  32.0EiB    -       -       -     -  586KiB  version=3\n");
	// clang-format on
}

TEST(StatReport, is_json_with_exact_numbers)
{
	const Machine machine;

	add_server(machine);
	EXPECT_EQ(
		as_json(machine.sample({ "--total" })),
		R"({"version":1,"time_ms":0,"interval_ms":null,"modules":{"svcrdma":)"
		R"({"total":{"counters":{"calls":18446744073709551615,)"
		R"("rdma_read_bytes":18446744073709551615,)"
		R"("received_bytes":18446744073709551615},)"
		R"("gauges":{"memory_bytes":600000},"errors":{"version":3}}}},"troubles":[]})"
		"\n");
	EXPECT_HAS(
		as_json(machine.sample()),
		R"({"id":9,"facts":{"call_inline":4096,"credits":64,)"
		R"("reply_inline":1024,"device":"0","peer":"[2001:db8::2]:700"})");
}

TEST(StatReport, keeps_any_bytes_as_text)
{
	const Machine machine;

	add_server(machine);
	machine.change({ "connections/9/device=\"\\\x1b"
			 "ä\xed\xa0\x80\xc3" },
		       svcrdma.directory());
	EXPECT_HAS(as_json(machine.sample()), R"("device":"\"\\\u001bä)"
					      "\ufffd\ufffd\ufffd\ufffd\"");
	EXPECT_HAS(as_table(machine.sample()),
		   R"("\\x1b\xc3\xa4\xed\xa0\x80\xc3 )");
	EXPECT_EQ(shell_word("a\n$b"), R"('a'$'\x0a''$b')");
}

TEST(StatReport, follows_objects_that_come_and_go)
{
	const Machine machine;

	add_server(machine);

	const Sample first = machine.sample();

	add_connection(machine, "11", "1");
	machine.change({ "-connections/10", "connections/9/calls=999650",
			 "connections/9/errors/version=3",
			 "connections/12/calls=1", "counters/calls=99" },
		       svcrdma.directory());

	Sample second = machine.sample();

	compare(second, first, 2000);

	const Strings lines = split(as_table(second), "\n");

	EXPECT_EQ(lines.at(0), "svcrdma: 2 connections, 1 gone");
	EXPECT_EQ(split(lines.at(1)).at(5), "CALLS/s");
	EXPECT_EQ(split(lines.at(2)).at(5), "25");
	EXPECT_EQ(split(lines.at(2)).back(), "version=1");
	EXPECT_EQ(split(lines.at(3)).at(5), "0.50") << "it counts from zero";
	EXPECT_EQ(split(lines.at(4)).at(5), "50") << "the total has wrapped";
	EXPECT_HAS(as_json(second), R"("error_rates":{"version":0.5})");
	EXPECT_HAS(as_json(second), R"("gone":[10])");
}

TEST(StatReport, starts_again_with_a_reloaded_module)
{
	const Machine before, after;

	add_server(before);
	add_server(after);
	add_connection(after, "9", "7");

	Sample sample = after.sample();

	compare(sample, before.sample(), 1000);
	EXPECT_EQ(
		sample.modules.at(0).objects.at(9).change.counters.at("calls"),
		7);
	EXPECT_HAS(as_json(sample), R"("gone":[9,10])");
}

TEST(StatReport, names_a_file_that_is_not_a_number)
{
	const Machine machine;

	for (const String text : { "", "-1", "1 2", "18446744073709551616" }) {
		machine.change({ "counters/calls=" + text },
			       svcrdma.directory());
		EXPECT_HAS(failure_of([&] { machine.sample(); }),
			   "counters/calls holds '" + text + "'");
	}
}

TEST(StatCheck, passes_a_machine_that_is_ready)
{
	const Machine machine;

	make_ready(machine);
	EXPECT_EQ(
		check_machine(machine.files, {}).as_text(),
		"ok       device: mlx5_0 port 1 is ACTIVE\n"
		"ok       listener: p9rdmad listens on 5640; sessions: 1\n"
		"ok       install: svcrdma is installed, and loads ahead of rpcrdma\n"
		"ok       transport: svcrdma provides nfsd's transport \"rdma\"\n"
		"ok       listener: nfsd listens on rdma port 20049\n"
		"ok       exports: there are exports\n"
		"ok       install: p9rdma is installed, and loads ahead of 9pnet_rdma\n"
		"ok       transport: p9rdma provides 9P's trans=rdma\n"
		"ok       filesystem: p9rdma provides the type p9rdma\n"
		"ok       memlock: the limit is unlimited\n"
		"ready\n");
}

TEST(StatCheck, says_what_is_wrong_and_what_fixes_it)
{
	for (const CheckCase &c : check_cases) {
		const Machine machine;

		make_ready(machine);
		machine.change(c.changes);

		const Findings findings =
			check_machine(machine.files, parse_words(c.words));

		EXPECT_HAS(findings.as_text(), c.says);
		EXPECT_EQ(findings.ready(), c.ready) << findings.as_text();
	}
}

TEST(StatCheck, knows_a_stub_that_has_our_name)
{
	const Machine machine;

	make_ready(machine);
	machine.add_module("updates/svcrdma", { "description=A dummy" });
	machine.add_module("extra/svcrdma", ours);
	machine.run_depmod("6.12");

	const String text = check_machine(machine.files, {}).as_text();

	EXPECT_HAS(text, "updates/svcrdma.ko, which is not rdmaxx's svcrdma");
	EXPECT_HAS(text, "echo 'override svcrdma * extra' >>");
}
