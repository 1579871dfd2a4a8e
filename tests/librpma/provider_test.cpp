// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* The library on the fake provider: failures, and what real devices vary in. */
#include <cstdarg>
#include <gtest/gtest.h>
#include <random>

#include <tests/fakes/provider/provider.hpp>
#include <tools/librpma/librpma.h>

namespace
{

constexpr int always = RPMA_F_COMPLETION_ALWAYS;
constexpr auto visible = RPMA_FLUSH_TYPE_VISIBILITY;

std::string said; /* by the library */

void record_log(rpma_log_level, const char *, int, const char *,
		const char *format, ...)
{
	va_list arguments;
	char text[600];

	va_start(arguments, format);
	said.append(text, vsnprintf(text, sizeof(text), format, arguments));
	va_end(arguments);
}

void start_afresh(const Profile &profile = profiles::rxe)
{
	fake.reset(profile);
	said.clear();
	rpma_log_set_function(record_log);
}

/* Stops the caller at a failure. */
#define STEP(call)                     \
	do {                           \
		const int code = call; \
		if (code)              \
			return code;   \
	} while (0)

/* A program that holds one of everything. */
struct Program {
	alignas(8) char bytes[256] = {};
	rpma_peer *peer = nullptr;
	rpma_peer_cfg *peer_cfg = nullptr, *remote_cfg = nullptr;
	rpma_conn_cfg *cfg = nullptr;
	rpma_srq_cfg *srq_cfg = nullptr;
	rpma_srq *srq = nullptr;
	rpma_mr_local *mr = nullptr;
	rpma_mr_remote *remote = nullptr;
	rpma_ep *ep = nullptr;
	rpma_conn_req *req = nullptr;
	rpma_conn *client = nullptr, *server = nullptr;

	int set_up(size_t size = sizeof(bytes))
	{
		ibv_context *device;
		char wire[21];

		STEP(rpma_utils_get_ibv_context(
			"a", RPMA_UTIL_IBV_CONTEXT_LOCAL, &device));
		STEP(rpma_utils_get_ibv_context(
			"a", RPMA_UTIL_IBV_CONTEXT_REMOTE, &device));
		STEP(rpma_peer_new(device, &peer));
		STEP(rpma_peer_cfg_new(&peer_cfg));
		STEP(rpma_peer_cfg_from_descriptor("\1", 1, &remote_cfg));
		STEP(rpma_conn_cfg_new(&cfg));
		STEP(rpma_srq_cfg_new(&srq_cfg));
		STEP(rpma_srq_new(peer, srq_cfg, &srq));
		STEP(rpma_mr_reg(peer, bytes, size, 0xff, &mr));
		STEP(rpma_mr_get_descriptor(mr, wire));
		return rpma_mr_remote_from_descriptor(wire, 21, &remote);
	}

	int connect()
	{
		rpma_conn_event event;

		STEP(rpma_conn_cfg_set_rcq_size(cfg, 1));
		STEP(rpma_conn_req_new(peer, "a", "1", cfg, &req));
		STEP(rpma_conn_req_recv(req, mr, 0, 1, nullptr));
		STEP(rpma_conn_req_connect(&req, nullptr, &client));
		return rpma_conn_next_event(client, &event);
	}

	int serve()
	{
		STEP(rpma_ep_listen(peer, "a", "1", &ep));
		STEP(rpma_conn_cfg_set_compl_channel(cfg, true));
		STEP(rpma_ep_next_conn_req(ep, cfg, &req));
		STEP(rpma_conn_req_connect(&req, nullptr, &server));
		STEP(rpma_conn_cfg_set_compl_channel(cfg, false));
		STEP(rpma_conn_cfg_set_srq(cfg, srq));
		return rpma_ep_next_conn_req(ep, cfg, &req);
	}

	int work()
	{
		rpma_cq *cq;
		ibv_wc wc;
		int paging;

		STEP(rpma_utils_ibv_context_is_odp_capable(fake.context(),
							   &paging));
		STEP(rpma_mr_advise(mr, 0, 1, 0, 0));
		STEP(rpma_srq_recv(srq, mr, 0, 1, nullptr));
		STEP(rpma_send(client, mr, 0, 1, always, nullptr));
		STEP(rpma_flush(client, remote, 0, 1, visible, always,
				nullptr));
		STEP(rpma_conn_wait(server, 0, &cq, nullptr));
		STEP(rpma_conn_get_rcq(client, &cq));
		STEP(rpma_cq_wait(cq));
		STEP(rpma_cq_wait(cq));
		STEP(rpma_cq_get_wc(cq, 1, &wc, nullptr));
		return rpma_conn_disconnect(client);
	}

	/* The first failure. What a failure keeps goes at the second try. */
	int tear_down()
	{
		const int codes[] = {
			rpma_conn_req_delete(&req),
			rpma_conn_delete(&server),
			rpma_conn_delete(&client),
			rpma_srq_delete(&srq),
			rpma_ep_shutdown(&ep),
			rpma_ep_shutdown(&ep),
			rpma_mr_dereg(&mr),
			rpma_mr_dereg(&mr),
			rpma_peer_delete(&peer),
			rpma_peer_delete(&peer),
			rpma_mr_remote_delete(&remote),
			rpma_srq_cfg_delete(&srq_cfg),
			rpma_conn_cfg_delete(&cfg),
			rpma_peer_cfg_delete(&remote_cfg),
			rpma_peer_cfg_delete(&peer_cfg),
		};

		EXPECT_EQ(fake.live.size(), 0);
		EXPECT_EQ(fake.memory.size(), 0);
		for (const int result : codes)
			STEP(result);
		return 0;
	}

	int run()
	{
		STEP(set_up());
		STEP(connect());
		STEP(serve());
		return work();
	}
};

bool logged(const std::string &words)
{
	return said.find(words) != std::string::npos;
}

class Provider : public testing::Test, protected Program {
	void SetUp() override
	{
		start_afresh();
	}

	void TearDown() override
	{
		fake.fail_named.clear();
		EXPECT_EQ(tear_down(), 0);
	}
};

/* That the program and the log each heard of the failure of @call. */
void expect_told(const std::string &call, int code, bool keep_failing)
{
	/* The next size of inline data stands in for one that is refused. */
	if (call == "rdma_create_qp" && !keep_failing) {
		EXPECT_EQ(code, 0);
		return;
	}
	if (call == "malloc")
		EXPECT_TRUE(logged("out of memory"));
	else if (call == "ibv_poll_cq")
		EXPECT_TRUE(logged(call));
	else
		EXPECT_TRUE(logged(": Input/output error")) << said;

	if (call == "malloc" || call == "mmap") {
		EXPECT_EQ(code, RPMA_E_NOMEM);
	} else if (call == "ibv_get_cq_event") {
		EXPECT_EQ(code, RPMA_E_NO_COMPLETION);
	} else if (call != "rdma_destroy_id" || code) {
		/* Finding a device succeeds even if its identifier lingers. */
		EXPECT_TRUE(code == RPMA_E_PROVIDER ||
			    (keep_failing && code == RPMA_E_NOMEM));
	}
}

TEST(Failures, of_each_call_in_turn_are_told_and_leak_nothing)
{
	std::set<std::string> names;

	for (const bool keep_failing : { false, true }) {
		for (int n = 0;; n++) {
			Program program;

			start_afresh();
			fake.fail_at = n;
			fake.keep_failing = keep_failing;

			const int ran = program.run();
			const int ended = program.tear_down();

			if (fake.failed.empty()) {
				EXPECT_EQ(ran | ended, 0);
				EXPECT_EQ(said, "");
				break;
			}
			SCOPED_TRACE(fake.failed[0] + ", call " +
				     std::to_string(n));
			names.insert(fake.failed[0]);
			expect_told(fake.failed[0], ran ? ran : ended,
				    keep_failing);
		}
	}
	/* Every call that the fake can fail. */
	EXPECT_EQ(names.size(), 36);
}

TEST_F(Provider, a_peer_in_use_is_kept_whole)
{
	ASSERT_EQ(run(), 0);

	const size_t objects = fake.live.size();

	EXPECT_EQ(rpma_peer_delete(&peer), RPMA_E_PROVIDER);
	EXPECT_TRUE(logged("still has 3 connections"));
	EXPECT_EQ(fake.live.size(), objects);
}

TEST_F(Provider, a_peer_may_go_before_its_endpoint)
{
	ASSERT_EQ(rpma_peer_new(fake.context(), &peer), 0);
	ASSERT_EQ(rpma_ep_listen(peer, "a", "1", &ep), 0);
	EXPECT_EQ(rpma_peer_delete(&peer), 0);
}

TEST_F(Provider, causes_are_named)
{
	const struct {
		const char *call;
		int error;
		const char *words;
	} cases[] = {
		{ "rdma_create_event_channel", ENODEV,
		  "rdma_ucm is not loaded" },
		{ "rdma_bind_addr", ENODEV,
		  "no RDMA device serves that address" },
		{ "the route", ETIMEDOUT, "in 1000 ms: Connection timed out" },
		{ "ibv_reg_mr", EOPNOTSUPP,
		  "a DAX file needs on-demand paging" },
		{ "ibv_post_send", ENOMEM, "the queue is full" },
		{ "ibv_post_recv", ENOMEM, "the queue is full" },
	};

	for (const auto &c : cases) {
		start_afresh();
		fake.fail_named = c.call;
		fake.error = c.error;
		EXPECT_EQ(run(), RPMA_E_PROVIDER) << c.call;
		EXPECT_TRUE(logged(c.words)) << said;
		EXPECT_EQ(tear_down(), 0);
	}
}

TEST_F(Provider, a_peer_on_another_context_is_named)
{
	verbs_context other = fake.verbs;

	ASSERT_EQ(rpma_peer_new(&other.context, &peer), 0);
	EXPECT_EQ(rpma_conn_req_new(peer, "a", "1", nullptr, &req),
		  RPMA_E_PROVIDER);
	EXPECT_TRUE(logged("the peer has another context"));
}

TEST_F(Provider, a_bad_port_is_refused_and_stays_text)
{
	ASSERT_EQ(set_up(), 0);
	EXPECT_EQ(rpma_conn_req_new(peer, "a", "-1", cfg, &req), RPMA_E_INVAL);
	said.clear();
	EXPECT_EQ(rpma_ep_listen(peer, "a", "65536\n%s\33", &ep), RPMA_E_INVAL);
	EXPECT_EQ(said, "port '65536?%s?' is not from 0 to 65535\n");
	EXPECT_EQ(rpma_ep_listen(peer, "a", "65535", &ep), 0);
}

TEST_F(Provider, values_outside_an_enum_are_refused)
{
	ibv_context *device;

	ASSERT_EQ(run(), 0);
	EXPECT_EQ(rpma_flush(client, remote, 0, 1, rpma_flush_type(2), always,
			     nullptr),
		  RPMA_E_INVAL);
	EXPECT_EQ(rpma_utils_get_ibv_context("a", rpma_util_ibv_context_type(2),
					     &device),
		  RPMA_E_INVAL);
}

TEST_F(Provider, events_have_their_meanings)
{
	const std::pair<rdma_cm_event_type, rpma_conn_event> cases[] = {
		{ RDMA_CM_EVENT_UNREACHABLE, RPMA_CONN_UNREACHABLE },
		{ RDMA_CM_EVENT_TIMEWAIT_EXIT, RPMA_CONN_CLOSED },
		{ RDMA_CM_EVENT_CONNECT_ERROR, RPMA_CONN_LOST },
		{ RDMA_CM_EVENT_DEVICE_REMOVAL, RPMA_CONN_LOST },
		{ RDMA_CM_EVENT_ADDR_CHANGE, RPMA_CONN_UNDEFINED },
	};

	ASSERT_EQ(set_up(), 0);
	ASSERT_EQ(connect(), 0);
	for (const auto &[type, wanted] : cases) {
		rpma_conn_event event = RPMA_CONN_UNDEFINED;

		fake.deliver(fake.last_id, type);
		EXPECT_EQ(rpma_conn_next_event(client, &event),
			  wanted == RPMA_CONN_UNDEFINED ? RPMA_E_UNKNOWN : 0);
		EXPECT_EQ(event, wanted);
	}
}

TEST_F(Provider, usage_grants_what_the_device_needs)
{
	constexpr int write = IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_WRITE;
	constexpr int read = IBV_ACCESS_REMOTE_READ;
	const struct {
		int usage;
		int plain, iwarp_with_flush;
	} cases[] = {
		{ RPMA_MR_USAGE_READ_SRC, read, read },
		{ RPMA_MR_USAGE_READ_DST, IBV_ACCESS_LOCAL_WRITE, write },
		{ RPMA_MR_USAGE_WRITE_DST, write, write },
		{ RPMA_MR_USAGE_FLUSH_TYPE_VISIBILITY, read, read | 0x100 },
		{ RPMA_MR_USAGE_FLUSH_TYPE_PERSISTENT, read, read | 0x200 },
		{ RPMA_MR_USAGE_SEND, 0, 0 },
	};

	for (const bool plain : { true, false }) {
		ASSERT_EQ(rpma_peer_new(fake.context(), &peer), 0);
		for (const auto &c : cases) {
			ASSERT_EQ(rpma_mr_reg(peer, bytes, 1, c.usage, &mr), 0);
			EXPECT_EQ(fake.last_access,
				  plain ? c.plain : c.iwarp_with_flush);
			rpma_mr_dereg(&mr);
		}
		rpma_peer_delete(&peer);
		fake.device.transport_type = IBV_TRANSPORT_IWARP;
		fake.attr.device_cap_flags_ex = 0xc0'0000'0000;
	}
}

TEST_F(Provider, memory_that_cannot_be_pinned_is_paged_on_demand)
{
	fake.only_on_demand = true;
	EXPECT_EQ(set_up(), RPMA_E_PROVIDER);
	EXPECT_EQ(tear_down(), 0);
	fake.attr.odp_caps.general_caps = IBV_ODP_SUPPORT;
	fake.attr.odp_caps.per_transport_caps.rc_odp_caps =
		IBV_ODP_SUPPORT_READ | IBV_ODP_SUPPORT_WRITE;
	EXPECT_EQ(set_up(), 0);
}

TEST_F(Provider, dram_is_registered_without_a_native_persistent_flush)
{
	fake.attr.device_cap_flags_ex = 0xc0'0000'0000;
	fake.refused_access = 0x200;
	EXPECT_EQ(set_up(), 0);
	EXPECT_EQ(fake.last_access & 0x300, 0x100);
	EXPECT_EQ(said, "");
}

TEST_F(Provider, small_payloads_go_inline_if_the_device_can)
{
	const auto flags = [] { return fake.sends.back().wr.send_flags; };

	for (const size_t limit : { 64, 8 }) {
		fake.profile.most_inline = limit == 64 ? 256 : 48;
		ASSERT_EQ(run(), 0);
		rpma_send(client, mr, 0, limit, always, nullptr);
		EXPECT_EQ(flags(), IBV_SEND_SIGNALED | IBV_SEND_INLINE);
		rpma_send(client, mr, 0, limit + 1, always, nullptr);
		EXPECT_EQ(flags(), IBV_SEND_SIGNALED);
		rpma_write(client, remote, 0, mr, 0, limit, 1, nullptr);
		EXPECT_EQ(flags(), IBV_SEND_INLINE);
		rpma_read(client, mr, 0, remote, 0, limit, 1, nullptr);
		EXPECT_EQ(flags(), 0);
		rpma_atomic_write(client, remote, 0, bytes, 1, nullptr);
		EXPECT_EQ(flags(), IBV_SEND_INLINE | IBV_SEND_FENCE);
		EXPECT_EQ(tear_down(), 0);
	}
}

TEST_F(Provider, of_each_family_takes_writes_of_each_size)
{
	for (const Profile &profile : profiles::all) {
		SCOPED_TRACE(profile);
		start_afresh(profile);
		ASSERT_EQ(run(), 0);
		for (size_t size = 0; size <= sizeof(bytes); size++)
			ASSERT_EQ(rpma_write(client, remote, 0, mr, 0, size,
					     always, nullptr),
				  0);
		EXPECT_EQ(rpma_atomic_write(client, remote, 0, bytes, always,
					    nullptr),
			  0);
		EXPECT_EQ(tear_down(), 0);
	}
}

TEST_F(Provider, without_inline_data_keeps_each_atomic_word_until_it_is_sent)
{
	constexpr uint64_t depth = 10; /* the default */

	for (const bool grants_less : { false, true }) {
		start_afresh(profiles::hfi1);
		fake.profile.grants_less_inline = grants_less;
		ASSERT_EQ(run(), 0);
		fake.sends.clear();

		const auto write = [&](uint64_t word) {
			return rpma_atomic_write(
				client, remote, 0,
				reinterpret_cast<char *>(&word), always,
				nullptr);
		};

		for (uint64_t word = 0; word < 3 * depth; word++)
			ASSERT_EQ(write(word), 0);
		/* The queue is full. */
		fake.fail_named = "ibv_post_send";
		EXPECT_NE(write(98), 0);
		EXPECT_NE(write(99), 0);
		fake.fail_named.clear();
		for (uint64_t word = 2 * depth; word < 3 * depth; word++) {
			const ibv_sge &segment = fake.sends.at(word).segment;

			EXPECT_NE(segment.lkey, 0);
			// NOLINTNEXTLINE(performance-no-int-to-ptr)
			EXPECT_EQ(*reinterpret_cast<uint64_t *>(segment.addr),
				  word);
		}
		EXPECT_EQ(tear_down(), 0);
	}
}

TEST_F(Provider, only_a_peers_first_flush_registers_memory)
{
	ASSERT_EQ(set_up(), 0);
	fake.fail_named = "ibv_reg_mr";
	ASSERT_EQ(connect(), 0);
	ASSERT_EQ(serve(), 0);
	EXPECT_EQ(work(), RPMA_E_PROVIDER);
	fake.fail_named.clear();
	EXPECT_EQ(work(), 0);
	fake.fail_named = "ibv_reg_mr";
	EXPECT_EQ(rpma_flush(server, remote, 0, 1, visible, always, nullptr),
		  0);
}

/* Near the edges that matter to a region of @size bytes. */
size_t near_an_edge(std::mt19937 &random, size_t size)
{
	const size_t edges[] = { 0, 0, size / 2, size, 1ULL << 32, -size };

	return edges[random() % std::size(edges)] + random() % 17 - 8;
}

TEST_F(Provider, exactly_the_ranges_inside_their_regions_are_posted)
{
	using Wide = unsigned __int128;
	const auto base = reinterpret_cast<uintptr_t>(bytes);
	std::mt19937 random(1);

	for (const size_t size : { 1UL, 7UL, 256UL, 1UL << 33 }) {
		ASSERT_EQ(set_up(size), 0);
		ASSERT_EQ(connect(), 0);
		for (int i = 0; i < 3000; i++) {
			const size_t at = near_an_edge(random, size);
			const size_t len = near_an_edge(random, size);
			const bool inside = Wide(at) + len <= size;
			const bool good = inside && len <= UINT32_MAX;
			const bool word = Wide(at) + 8 <= size && at % 8 == 0;
			const std::pair<int, bool> results[] = {
				{ rpma_read(client, mr, at, remote, 0, len, 1,
					    &i),
				  good },
				{ rpma_read(client, mr, 0, remote, at, len, 1,
					    &i),
				  good },
				{ rpma_write(client, remote, at, mr, 0, len, 1,
					     &i),
				  good },
				{ rpma_write_with_imm(client, remote, 0, mr, at,
						      len, 1, 0, &i),
				  good },
				{ rpma_send(client, mr, at, len, 1, &i), good },
				{ rpma_send_with_imm(client, mr, at, len, 1, 0,
						     &i),
				  good },
				{ rpma_flush(client, remote, at, len, visible,
					     1, &i),
				  inside },
				{ rpma_atomic_write(client, remote, at, bytes,
						    1, &i),
				  word },
				{ rpma_recv(client, mr, at, len, &i), good },
				{ rpma_srq_recv(srq, mr, at, len, &i), good },
				{ rpma_mr_advise(mr, at, len, 0, 0), good },
			};

			for (const auto &[code, wanted] : results)
				ASSERT_EQ(code, wanted ? 0 : RPMA_E_INVAL)
					<< at << '+' << len << " in " << size;
			ASSERT_EQ(fake.sends.size(), 6 * good + inside + word);
			for (const auto &[wr, segment] : fake.sends) {
				if (!wr.wr.rdma.rkey)
					continue;
				ASSERT_TRUE(
					Wide(wr.wr.rdma.remote_addr - base) +
						segment.length <=
					size);
			}
			fake.sends.clear();
		}
		EXPECT_EQ(tear_down(), 0);
	}
}

} // namespace
