// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* Making and losing connections, and what only our library refuses or tells. */
#include <fcntl.h>
#include <filesystem>
#include <thread>

#include "test.hpp"

namespace
{

using Conn = Held<rpma_conn, rpma_conn_delete>;

std::string_view start_of(const rpma_conn_private_data &data, size_t len)
{
	return { static_cast<const char *>(data.ptr),
		 std::min<size_t>(len, data.len) };
}

TEST(Connecting, shows_the_server_private_data_before_it_accepts)
{
	Side side(8);
	std::string greeting(56, 'g');
	rpma_conn_private_data data = { greeting.data(), 56 };
	Request req;
	Conn conn;
	int fd;

	if (is_server()) {
		MUST(rpma_ep_get_fd(side.ep, &fd));
		EXPECT_TRUE(is_readable(fd, 60'000));
		MUST(rpma_ep_next_conn_req(side.ep, nullptr, req.out()));
		MUST(rpma_conn_req_get_private_data(req, &data));
	} else {
		side.request(req);
	}
	MUST(rpma_conn_req_connect(req.out(), is_client() ? &data : nullptr,
				   conn.out()));
	EXPECT_FALSE(req);
	MUST(rpma_conn_get_event_fd(conn, &fd));
	EXPECT_TRUE(is_readable(fd, 60'000));
	EXPECT_EQ(next_event(conn), RPMA_CONN_ESTABLISHED);
	/* The request is gone, and what it pointed to is not. */
	EXPECT_EQ(start_of(data, 56), greeting);

	meet();
	if (is_server())
		MUST(rpma_conn_disconnect(conn));
	EXPECT_EQ(next_event(conn), RPMA_CONN_CLOSED);
}

void be_rejected(Side &side)
{
	Request req;
	Conn conn;

	side.request(req);
	if (is_server()) {
		MUST(rpma_conn_req_delete(req.out()));
	} else {
		MUST(rpma_conn_req_connect(req.out(), nullptr, conn.out()));
		EXPECT_EQ(next_event(conn), RPMA_CONN_REJECTED);
	}
	meet();
}

TEST(Connecting, can_be_rejected_and_tried_again)
{
	Side side(8);

	be_rejected(side);
	Link(side).hang_up();
}

TEST(Connecting, ends_the_request_even_on_a_bad_argument)
{
	Side side(8);
	char byte = 0;
	const rpma_conn_private_data bad[] = { { nullptr, 1 }, { &byte, 0 } };
	Request req;
	Conn conn;

	for (const auto &data : bad) {
		MUST(rpma_conn_req_new(side.peer, address(), side.port.c_str(),
				       side.cfg, req.out()));
		EXPECT_EQ(rpma_conn_req_connect(req.out(), &data, conn.out()),
			  RPMA_E_INVAL);
		EXPECT_FALSE(req || conn);
	}
	EXPECT_EQ(rpma_conn_req_connect(req.out(), nullptr, conn.out()),
		  RPMA_E_INVAL);
}

TEST(Connecting, cannot_share_a_channel_with_a_shared_queues_own)
{
	Side side(8);
	Request req;
	Srq srq;

	MUST(rpma_srq_new(side.peer, nullptr, srq.out()));
	MUST(rpma_conn_cfg_set_srq(side.cfg, srq));
	MUST(rpma_conn_cfg_set_compl_channel(side.cfg, true));
	EXPECT_EQ(rpma_conn_req_new(side.peer, address(), side.port.c_str(),
				    side.cfg, req.out()),
		  RPMA_E_INVAL);
}

TEST(Disconnecting, returns_receives_to_their_queue)
{
	Side side(8);

	MUST(rpma_conn_cfg_set_rcq_size(side.cfg, 1));

	Link link(side);

	MUST(rpma_recv(link.conn, side.mr, 0, 8, tag(7)));
	link.hang_up();

	const ibv_wc wc = next_completion(link.rcq);

	EXPECT_EQ(wc.status, IBV_WC_WR_FLUSH_ERR);
	EXPECT_EQ(wc.wr_id, 7);
	EXPECT_TRUE(is_empty(link.cq));
}

TEST(Strict, a_range_outside_a_region_leaves_the_connection_working)
{
	constexpr auto visible = RPMA_FLUSH_TYPE_VISIBILITY;
	Side side(64);
	Link link(side);
	Log log;

	EXPECT_EQ(rpma_write(link.conn, link.remote, 60, side.mr, 0, 5, always,
			     nullptr),
		  RPMA_E_INVAL);
	EXPECT_TRUE(
		log.said("5 bytes at offset 60 are outside a region of 64"));
	EXPECT_EQ(rpma_recv(link.conn, side.mr, SIZE_MAX, 2, nullptr),
		  RPMA_E_INVAL);
	if (is_client()) {
		/* An 8-byte Read from here would pass the end. */
		MUST(rpma_flush(link.conn, link.remote, 63, 1, visible, always,
				tag(1)));
		EXPECT_EQ(next_success(link.cq).wr_id, 1);
	}
	link.hang_up();
}

TEST(Strict, an_empty_operation_takes_nothing_from_an_earlier_one)
{
	Side side(256);

	MUST(rpma_conn_cfg_set_sq_size(side.cfg, 1));

	Link link(side);

	/* Enough to come back to each entry of the send queue. */
	for (int i = 0; i < 8 && is_client(); i++) {
		MUST(i < 4 ? rpma_write(link.conn, link.remote, 0, side.mr, 0,
					200, always, nullptr) :
			     rpma_read(link.conn, nullptr, 0, nullptr, 0, 0,
				       always, nullptr));
		next_success(link.cq);
	}
	link.hang_up();
}

TEST(Strict, a_request_outlives_its_endpoint)
{
	Side side(8);
	Request req;

	side.request(req);
	MUST(rpma_ep_shutdown(side.ep.out()));
	Link(side, req).hang_up();
}

TEST(Strict, descriptors_may_be_made_non_blocking)
{
	Side side(8);
	Link link(side);
	rpma_conn_event event;
	Request req;
	int fd;

	MUST(rpma_cq_get_fd(link.cq, &fd));
	fcntl(fd, F_SETFL, O_NONBLOCK);
	EXPECT_EQ(rpma_cq_wait(link.cq), RPMA_E_NO_COMPLETION);
	MUST(rpma_conn_get_event_fd(link.conn, &fd));
	fcntl(fd, F_SETFL, O_NONBLOCK);
	EXPECT_EQ(rpma_conn_next_event(link.conn, &event), RPMA_E_NO_EVENT);
	fcntl(fd, F_SETFL, 0);
	if (is_server()) {
		MUST(rpma_ep_get_fd(side.ep, &fd));
		fcntl(fd, F_SETFL, O_NONBLOCK);
		EXPECT_EQ(rpma_ep_next_conn_req(side.ep, nullptr, req.out()),
			  RPMA_E_NO_EVENT);
	}
	link.hang_up();
}

TEST(Strict, failures_name_their_causes)
{
	Side side(8);
	const char *const port = side.port.c_str();
	ibv_context *device;
	rpma_ep *ep;
	Request req;
	Log log;

	EXPECT_EQ(rpma_utils_get_ibv_context(
			  "0.0.0.0", RPMA_UTIL_IBV_CONTEXT_LOCAL, &device),
		  RPMA_E_PROVIDER);
	EXPECT_TRUE(log.said("names no RDMA device"));
	EXPECT_EQ(rpma_ep_listen(side.peer, address(), port, &ep),
		  RPMA_E_PROVIDER);
	EXPECT_TRUE(log.said("Address already in use"));
	MUST(rpma_conn_cfg_set_cq_size(side.cfg, UINT32_MAX));
	EXPECT_EQ(rpma_conn_req_new(side.peer, address(), port, side.cfg,
				    req.out()),
		  RPMA_E_PROVIDER);
	EXPECT_TRUE(log.said("4294967295 entries (the device allows "));
	EXPECT_EQ(rpma_peer_delete(side.peer.out()), RPMA_E_PROVIDER);
	EXPECT_TRUE(log.said("a region or shared queue remains"));
	EXPECT_TRUE(side.peer);
	meet();
}

long open_files()
{
	return std::distance(
		std::filesystem::directory_iterator("/proc/self/fd"), {});
}

TEST(Strict, threads_connect_at_once_and_leave_no_file_open)
{
	Side side(8);
	const long before = open_files();
	std::unique_ptr<Link> links[3];
	std::vector<std::jthread> threads;

	for (auto &link : links)
		threads.emplace_back(
			[&] { link = std::make_unique<Link>(side); });
	threads.clear();
	meet();
	for (auto &link : links)
		link.reset();
	be_rejected(side);
	EXPECT_EQ(open_files(), before);
}

} // namespace
