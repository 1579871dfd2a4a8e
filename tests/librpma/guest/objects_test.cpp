// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* Settings, descriptors, logging and bad arguments. */
#include <cstring>

#include "test.hpp"

namespace
{

void refused(int code, const char *call)
{
	EXPECT_EQ(code, RPMA_E_INVAL) << call;
}

#define REFUSED(call) refused(call, #call)

template <typename T> void same(T got, T wanted, const char *what)
{
	EXPECT_EQ(got, wanted) << what;
}

/* A getter refuses NULL, stores nothing then, and otherwise gives @wanted. */
#define CHECK_GET(get, object, Type, wanted)   \
	do {                                   \
		Type got, before;              \
                                               \
		memset(&got, 1, sizeof(Type)); \
		before = got;                  \
		REFUSED(get(nullptr, &got));   \
		REFUSED(get(object, nullptr)); \
		same(got, before, #get);       \
		MUST(get(object, &got));       \
		same<Type>(got, wanted, #get); \
	} while (0)

#define CHECK_SETTING(kind, name, cfg, Type, initial, other)                 \
	do {                                                                 \
		CHECK_GET(rpma_##kind##_cfg_get_##name, cfg, Type, initial); \
		REFUSED(rpma_##kind##_cfg_set_##name(nullptr, other));       \
		MUST(rpma_##kind##_cfg_set_##name(cfg, other));              \
		CHECK_GET(rpma_##kind##_cfg_get_##name, cfg, Type, other);   \
	} while (0)

/* Ending an object takes its pointer's address, and that pointer may be NULL. */
#define CHECK_END(end, Type)             \
	do {                             \
		Pointer<Type> none = {}; \
                                         \
		REFUSED(end(nullptr));   \
		MUST(end(&none));        \
	} while (0)

template <typename T> using Pointer = T *;

TEST(Settings, have_their_defaults_and_keep_new_values)
{
	Held<rpma_conn_cfg, rpma_conn_cfg_delete> conn;
	SrqConfig srq;
	PeerConfig peer;

	MUST(rpma_conn_cfg_new(conn.out()));
	CHECK_SETTING(conn, timeout, conn, int, 1000, 0);
	CHECK_SETTING(conn, sq_size, conn, uint32_t, 10, 11);
	CHECK_SETTING(conn, rq_size, conn, uint32_t, 10, 12);
	CHECK_SETTING(conn, cq_size, conn, uint32_t, 10, 13);
	CHECK_SETTING(conn, rcq_size, conn, uint32_t, 0, UINT32_MAX);
	CHECK_SETTING(conn, compl_channel, conn, bool, false, true);
	CHECK_GET(rpma_conn_cfg_get_srq, conn, Pointer<rpma_srq>, nullptr);
	REFUSED(rpma_conn_cfg_set_timeout(conn, -1));
	REFUSED(rpma_conn_cfg_set_srq(conn, nullptr));

	MUST(rpma_srq_cfg_new(srq.out()));
	CHECK_SETTING(srq, rq_size, srq, uint32_t, 20, 21);
	CHECK_SETTING(srq, rcq_size, srq, uint32_t, 20, 0);

	MUST(rpma_peer_cfg_new(peer.out()));
	CHECK_SETTING(peer, direct_write_to_pmem, peer, bool, false, true);
}

TEST(Descriptors, of_a_peer_is_one_byte)
{
	for (const bool direct : { false, true }) {
		PeerConfig ours, theirs;
		uint8_t wire[2] = { 9, 9 };

		MUST(rpma_peer_cfg_new(ours.out()));
		MUST(rpma_peer_cfg_set_direct_write_to_pmem(ours, direct));
		CHECK_GET(rpma_peer_cfg_get_descriptor_size, ours, size_t, 1);
		REFUSED(rpma_peer_cfg_get_descriptor(nullptr, wire));
		REFUSED(rpma_peer_cfg_get_descriptor(ours, nullptr));
		MUST(rpma_peer_cfg_get_descriptor(ours, wire));
		EXPECT_TRUE(wire[0] == direct && wire[1] == 9);

		REFUSED(rpma_peer_cfg_from_descriptor(wire, 0, theirs.out()));
		REFUSED(rpma_peer_cfg_from_descriptor(nullptr, 1,
						      theirs.out()));
		REFUSED(rpma_peer_cfg_from_descriptor(wire, 1, nullptr));
		EXPECT_FALSE(theirs);
		MUST(rpma_peer_cfg_from_descriptor(wire, 2, theirs.out()));
		CHECK_GET(rpma_peer_cfg_get_direct_write_to_pmem, theirs, bool,
			  direct);
	}
}

TEST(Descriptors, of_a_region_is_address_size_key_and_usage)
{
	constexpr int visible = RPMA_MR_USAGE_FLUSH_TYPE_VISIBILITY;
	Side side(0x1234, visible | RPMA_MR_USAGE_SEND);
	void *const memory = side.bytes.data();
	uint8_t wire[22] = {};
	Remote remote;

	CHECK_GET(rpma_mr_get_ptr, side.mr, Pointer<void>, memory);
	CHECK_GET(rpma_mr_get_size, side.mr, size_t, 0x1234);
	CHECK_GET(rpma_mr_get_descriptor_size, side.mr, size_t, 21);
	REFUSED(rpma_mr_get_descriptor(nullptr, wire));
	REFUSED(rpma_mr_get_descriptor(side.mr, nullptr));
	MUST(rpma_mr_get_descriptor(side.mr, wire));
	EXPECT_EQ(memcmp(wire, &memory, 8), 0);
	EXPECT_EQ(memcmp(wire + 8, "\x34\x12\0\0\0\0\0", 8), 0);
	EXPECT_EQ(memcmp(wire + 20, "\x50", 2), 0);

	REFUSED(rpma_mr_remote_from_descriptor(wire, 20, remote.out()));
	REFUSED(rpma_mr_remote_from_descriptor(nullptr, 21, remote.out()));
	REFUSED(rpma_mr_remote_from_descriptor(wire, 21, nullptr));
	wire[20] = 0;
	REFUSED(rpma_mr_remote_from_descriptor(wire, 21, remote.out()));
	EXPECT_FALSE(remote);
	wire[20] = 0x50;
	MUST(rpma_mr_remote_from_descriptor(wire, 22, remote.out()));
	CHECK_GET(rpma_mr_remote_get_size, remote, size_t, 0x1234);
	CHECK_GET(rpma_mr_remote_get_flush_type, remote, int, visible);
}

TEST(Names, of_errors_and_events)
{
	std::string errors = rpma_err_2str(0), events;

	for (int code = RPMA_E_UNKNOWN; code >= -100010; code--)
		errors.append("|").append(rpma_err_2str(code));
	for (int event = RPMA_CONN_UNDEFINED; event <= 5; event++)
		events.append("|").append(rpma_utils_conn_event_2str(
			static_cast<rpma_conn_event>(event)));
	EXPECT_EQ(errors,
		  "Success|Unknown error|Not supported|Provider error occurred|"
		  "Out of memory|Invalid argument|No next completion available|"
		  "No next event available|Temporary error, try again|"
		  "Completion channel is shared|"
		  "Completion channel is not shared|Unknown error");
	EXPECT_EQ(events,
		  "|Undefined connection event|Connection established|"
		  "Connection closed|Connection lost|Connection rejected|"
		  "Connection unreachable|Unsupported connection event");
}

void cause_an_error()
{
	Remote remote;

	REFUSED(rpma_mr_remote_from_descriptor("", 1, remote.out()));
}

TEST(Logging, obeys_its_threshold)
{
	rpma_log_level level;
	Log log;

	MUST(rpma_log_get_threshold(RPMA_LOG_THRESHOLD, &level));
	EXPECT_EQ(level, RPMA_LOG_LEVEL_WARNING);
	REFUSED(rpma_log_get_threshold(RPMA_LOG_THRESHOLD, nullptr));
	REFUSED(rpma_log_get_threshold(RPMA_LOG_THRESHOLD_MAX, &level));
	REFUSED(rpma_log_set_threshold(RPMA_LOG_THRESHOLD_MAX, level));
	for (const int bad : { -2, 6 })
		REFUSED(rpma_log_set_threshold(
			RPMA_LOG_THRESHOLD, static_cast<rpma_log_level>(bad)));

	MUST(rpma_log_set_threshold(RPMA_LOG_THRESHOLD, RPMA_LOG_LEVEL_FATAL));
	cause_an_error();
	EXPECT_FALSE(log.said("\n"));
	MUST(rpma_log_set_threshold(RPMA_LOG_THRESHOLD, level));
	cause_an_error();
	EXPECT_TRUE(log.said("\n"));
}

TEST(Logging, reaches_stderr_only_if_asked)
{
	for (const auto level : { RPMA_LOG_DISABLED, RPMA_LOG_LEVEL_WARNING }) {
		MUST(rpma_log_set_threshold(RPMA_LOG_THRESHOLD_AUX, level));
		testing::internal::CaptureStderr();
		cause_an_error();
		EXPECT_EQ(testing::internal::GetCapturedStderr().empty(),
			  level == RPMA_LOG_DISABLED);
	}
}

TEST(Arguments, of_what_ends_an_object)
{
	CHECK_END(rpma_peer_delete, rpma_peer);
	CHECK_END(rpma_peer_cfg_delete, rpma_peer_cfg);
	CHECK_END(rpma_mr_dereg, rpma_mr_local);
	CHECK_END(rpma_mr_remote_delete, rpma_mr_remote);
	CHECK_END(rpma_srq_delete, rpma_srq);
	CHECK_END(rpma_srq_cfg_delete, rpma_srq_cfg);
	CHECK_END(rpma_conn_delete, rpma_conn);
	CHECK_END(rpma_conn_cfg_delete, rpma_conn_cfg);
	CHECK_END(rpma_conn_req_delete, rpma_conn_req);
	CHECK_END(rpma_ep_shutdown, rpma_ep);
}

TEST(Arguments, of_what_makes_an_object)
{
	constexpr auto local = RPMA_UTIL_IBV_CONTEXT_LOCAL;
	Side side(64);
	const char *const addr = address();
	void *const memory = side.bytes.data();
	ibv_context *device = nullptr;
	rpma_peer *peer = nullptr;
	rpma_ep *ep = nullptr;
	int capable = -1;
	Request req;
	Local mr;
	Srq srq;

	REFUSED(rpma_peer_cfg_new(nullptr));
	REFUSED(rpma_conn_cfg_new(nullptr));
	REFUSED(rpma_srq_cfg_new(nullptr));
	REFUSED(rpma_utils_get_ibv_context(nullptr, local, &device));
	REFUSED(rpma_utils_get_ibv_context(addr, local, nullptr));
	REFUSED(rpma_utils_ibv_context_is_odp_capable(nullptr, &capable));
	REFUSED(rpma_utils_ibv_context_is_odp_capable(side.device, nullptr));
	REFUSED(rpma_peer_new(nullptr, &peer));
	REFUSED(rpma_peer_new(side.device, nullptr));
	REFUSED(rpma_mr_reg(nullptr, memory, 1, 1, mr.out()));
	REFUSED(rpma_mr_reg(side.peer, nullptr, 1, 1, mr.out()));
	REFUSED(rpma_mr_reg(side.peer, memory, 0, 1, mr.out()));
	REFUSED(rpma_mr_reg(side.peer, memory, 1, 1, nullptr));
	for (const int usage : { 0, 0x101, -1 })
		REFUSED(rpma_mr_reg(side.peer, memory, 1, usage, mr.out()));
	REFUSED(rpma_srq_new(nullptr, nullptr, srq.out()));
	REFUSED(rpma_srq_new(side.peer, nullptr, nullptr));
	REFUSED(rpma_ep_listen(nullptr, addr, "1", &ep));
	REFUSED(rpma_ep_listen(side.peer, nullptr, "1", &ep));
	REFUSED(rpma_ep_listen(side.peer, addr, nullptr, &ep));
	REFUSED(rpma_ep_listen(side.peer, addr, "1", nullptr));
	REFUSED(rpma_ep_next_conn_req(nullptr, nullptr, req.out()));
	REFUSED(rpma_ep_next_conn_req(side.ep, nullptr, nullptr));
	REFUSED(rpma_conn_req_new(nullptr, addr, "1", nullptr, req.out()));
	REFUSED(rpma_conn_req_new(side.peer, nullptr, "1", nullptr, req.out()));
	REFUSED(rpma_conn_req_new(side.peer, addr, nullptr, nullptr,
				  req.out()));
	REFUSED(rpma_conn_req_new(side.peer, addr, "1", nullptr, nullptr));
	EXPECT_FALSE(device || peer || ep || req || mr || srq);

	MUST(rpma_utils_ibv_context_is_odp_capable(side.device, &capable));
	EXPECT_TRUE(capable == 0 || capable == 1);
	/* The region is pinned, so there is nothing to prefetch. */
	EXPECT_NE(rpma_mr_advise(side.mr, 0, 64, IBV_ADVISE_MR_ADVICE_PREFETCH,
				 IBV_ADVISE_MR_FLAG_FLUSH),
		  0);
}

TEST(Arguments, of_a_connection)
{
	Side side(64);
	Link link(side);
	rpma_conn_private_data data = {};
	rpma_conn_event event = RPMA_CONN_UNDEFINED;
	rpma_cq *cq = nullptr;
	uint32_t number = 0;
	ibv_wc wc[2];
	int fd = -1;

	CHECK_GET(rpma_conn_get_cq, link.conn, Pointer<rpma_cq>, link.cq);
	CHECK_GET(rpma_conn_get_rcq, link.conn, Pointer<rpma_cq>, nullptr);
	REFUSED(rpma_conn_get_qp_num(nullptr, &number));
	REFUSED(rpma_conn_get_qp_num(link.conn, nullptr));
	REFUSED(rpma_conn_get_event_fd(nullptr, &fd));
	REFUSED(rpma_conn_get_event_fd(link.conn, nullptr));
	REFUSED(rpma_conn_get_compl_fd(nullptr, &fd));
	REFUSED(rpma_conn_get_compl_fd(link.conn, nullptr));
	REFUSED(rpma_conn_get_private_data(nullptr, &data));
	REFUSED(rpma_conn_get_private_data(link.conn, nullptr));
	REFUSED(rpma_conn_req_get_private_data(nullptr, &data));
	REFUSED(rpma_conn_next_event(nullptr, &event));
	REFUSED(rpma_conn_next_event(link.conn, nullptr));
	REFUSED(rpma_conn_wait(nullptr, 0, &cq, nullptr));
	REFUSED(rpma_conn_wait(link.conn, 0, nullptr, nullptr));
	REFUSED(rpma_conn_apply_remote_peer_cfg(link.conn, nullptr));
	REFUSED(rpma_conn_disconnect(nullptr));
	REFUSED(rpma_ep_get_fd(nullptr, &fd));
	REFUSED(rpma_srq_get_rcq(nullptr, &cq));
	REFUSED(rpma_cq_get_fd(nullptr, &fd));
	REFUSED(rpma_cq_get_fd(link.cq, nullptr));
	REFUSED(rpma_cq_wait(nullptr));
	REFUSED(rpma_cq_get_wc(nullptr, 1, wc, nullptr));
	REFUSED(rpma_cq_get_wc(link.cq, 0, wc, &fd));
	REFUSED(rpma_cq_get_wc(link.cq, 1, nullptr, &fd));
	REFUSED(rpma_cq_get_wc(link.cq, 2, wc, nullptr));
	EXPECT_EQ(rpma_conn_get_compl_fd(link.conn, &fd),
		  RPMA_E_NOT_SHARED_CHNL);
	EXPECT_EQ(rpma_conn_wait(link.conn, 0, &cq, nullptr),
		  RPMA_E_NOT_SHARED_CHNL);
	EXPECT_TRUE(!data.ptr && !cq && !number && fd == -1 &&
		    event == RPMA_CONN_UNDEFINED);
	link.hang_up();
}

TEST(Arguments, of_operations)
{
	constexpr auto visible = RPMA_FLUSH_TYPE_VISIBILITY;
	constexpr auto no = nullptr;
	Side side(64);
	Link link(side);
	rpma_conn *const conn = link.conn;
	rpma_mr_local *const mr = side.mr;
	rpma_mr_remote *const remote = link.remote;

	REFUSED(rpma_read(no, mr, 0, remote, 0, 1, always, no));
	REFUSED(rpma_read(conn, mr, 0, remote, 0, 1, 0, no));
	REFUSED(rpma_read(conn, no, 0, remote, 0, 0, always, no));
	REFUSED(rpma_read(conn, mr, 0, no, 0, 0, always, no));
	REFUSED(rpma_read(conn, no, 1, no, 0, 0, always, no));
	REFUSED(rpma_read(conn, no, 0, no, 1, 0, always, no));
	REFUSED(rpma_read(conn, no, 0, no, 0, 1, always, no));
	REFUSED(rpma_write(no, remote, 0, mr, 0, 1, always, no));
	REFUSED(rpma_write(conn, remote, 0, mr, 0, 1, 0, no));
	REFUSED(rpma_write(conn, no, 0, mr, 0, 0, always, no));
	REFUSED(rpma_write_with_imm(conn, remote, 0, no, 0, 0, always, 1, no));
	REFUSED(rpma_atomic_write(no, remote, 0, "1234567", always, no));
	REFUSED(rpma_atomic_write(conn, no, 0, "1234567", always, no));
	REFUSED(rpma_atomic_write(conn, remote, 4, "1234567", always, no));
	REFUSED(rpma_atomic_write(conn, remote, 0, no, always, no));
	REFUSED(rpma_atomic_write(conn, remote, 0, "1234567", 0, no));
	REFUSED(rpma_flush(no, remote, 0, 8, visible, always, no));
	REFUSED(rpma_flush(conn, no, 0, 8, visible, always, no));
	REFUSED(rpma_flush(conn, remote, 0, 8, visible, 0, no));
	REFUSED(rpma_send(no, mr, 0, 1, always, no));
	REFUSED(rpma_send(conn, mr, 0, 1, 0, no));
	REFUSED(rpma_send(conn, no, 1, 0, always, no));
	REFUSED(rpma_send_with_imm(conn, no, 0, 1, always, 1, no));
	REFUSED(rpma_recv(no, mr, 0, 1, no));
	REFUSED(rpma_recv(conn, no, 0, 1, no));
	REFUSED(rpma_srq_recv(no, mr, 0, 1, no));
	REFUSED(rpma_conn_req_recv(no, mr, 0, 1, no));
	EXPECT_TRUE(is_empty(link.cq));
	link.hang_up();
}

} // namespace
