// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* Moving bytes, and where each completion goes. The client speaks first. */
#include <arpa/inet.h>
#include <cstring>
#include <thread>

#include "test.hpp"

namespace
{

/* On each side of the largest inline payload, and more than one packet. */
constexpr size_t sizes[] = { 1, 8, 63, 64, 65, 70'000 };
constexpr size_t room = 72'000;
constexpr auto visible = RPMA_FLUSH_TYPE_VISIBILITY;
constexpr auto persistent = RPMA_FLUSH_TYPE_PERSISTENT;

ibv_wc expect_next(rpma_cq *cq, ibv_wc_opcode opcode, uintptr_t context)
{
	const ibv_wc wc = next_success(cq);

	EXPECT_EQ(wc.opcode, opcode);
	EXPECT_EQ(wc.wr_id, context);
	return wc;
}

/* @len bytes came from offset 7 to offset 3, and their neighbours are ours. */
void expect_arrival(const Side &side, size_t len)
{
	EXPECT_TRUE(holds_theirs(side, 3, 7, len)) << len;
	EXPECT_EQ(side.bytes[2], pattern(is_server(), 2));
	EXPECT_EQ(side.bytes[3 + len], pattern(is_server(), 3 + len));
}

TEST(Rdma, reads)
{
	Side side(room, is_server() ? RPMA_MR_USAGE_READ_SRC :
				      RPMA_MR_USAGE_READ_DST);

	fill(side);

	Link link(side);

	for (const size_t len : sizes) {
		if (is_server())
			break;
		MUST(rpma_read(link.conn, side.mr, 3, link.remote, 7, len,
			       always, tag(len)));
		expect_next(link.cq, IBV_WC_RDMA_READ, len);
		expect_arrival(side, len);
	}
	link.hang_up();
}

TEST(Rdma, writes_are_visible_after_a_flush)
{
	Side side(room, is_server() ?
				RPMA_MR_USAGE_WRITE_DST |
					RPMA_MR_USAGE_FLUSH_TYPE_VISIBILITY :
				RPMA_MR_USAGE_WRITE_SRC);

	fill(side);

	Link link(side);

	for (const size_t len : sizes) {
		meet();
		if (is_client()) {
			MUST(rpma_write(link.conn, link.remote, 3, side.mr, 7,
					len, on_error, tag(0)));
			MUST(rpma_flush(link.conn, link.remote, 3, len, visible,
					always, tag(len)));
			expect_next(link.cq, IBV_WC_RDMA_READ, len);
		}
		meet();
		if (is_server())
			expect_arrival(side, len);
	}
	link.hang_up();
}

TEST(Rdma, empty_operations_need_no_region)
{
	Side side(8);
	Link link(side);

	if (is_server())
		MUST(rpma_recv(link.conn, nullptr, 0, 0, tag(4)));
	meet();
	if (is_client()) {
		MUST(rpma_write(link.conn, nullptr, 0, nullptr, 0, 0, always,
				tag(1)));
		expect_next(link.cq, IBV_WC_RDMA_WRITE, 1);
		MUST(rpma_read(link.conn, nullptr, 0, nullptr, 0, 0, always,
			       tag(2)));
		expect_next(link.cq, IBV_WC_RDMA_READ, 2);
		MUST(rpma_send(link.conn, nullptr, 0, 0, always, tag(3)));
		expect_next(link.cq, IBV_WC_SEND, 3);
	} else {
		EXPECT_EQ(expect_next(link.cq, IBV_WC_RECV, 4).byte_len, 0);
	}
	link.hang_up();
}

TEST(Rdma, a_persistent_flush_needs_the_peers_word_and_the_regions)
{
	Side side(64,
		  RPMA_MR_USAGE_WRITE_DST |
			  (is_server() ? RPMA_MR_USAGE_FLUSH_TYPE_PERSISTENT :
					 0));
	Link link(side);
	PeerConfig theirs;
	const auto flush = [&](rpma_flush_type type) {
		return rpma_flush(link.conn, link.remote, 8, 8, type, always,
				  tag(2));
	};

	EXPECT_EQ(flush(visible), RPMA_E_NOSUPP);
	EXPECT_EQ(flush(persistent), RPMA_E_NOSUPP);
	MUST(rpma_peer_cfg_from_descriptor("\1", 1, theirs.out()));
	MUST(rpma_conn_apply_remote_peer_cfg(link.conn, theirs));
	if (is_client()) {
		char word[9] = "8 bytes!";

		MUST(rpma_atomic_write(link.conn, link.remote, 8, word, always,
				       tag(1)));
		memset(word, 0, sizeof(word));
		MUST(flush(persistent));
		expect_next(link.cq, IBV_WC_RDMA_WRITE, 1);
		expect_next(link.cq, IBV_WC_RDMA_READ, 2);
	}
	meet();
	if (is_server()) {
		EXPECT_EQ(flush(persistent), RPMA_E_NOSUPP);
		EXPECT_EQ(memcmp(&side.bytes[7], "\0008 bytes!", 10), 0);
	}
	link.hang_up();
}

TEST(Messages, complete_on_the_main_queue_by_default)
{
	Side side(room, is_server() ? RPMA_MR_USAGE_RECV : RPMA_MR_USAGE_SEND);

	fill(side);

	Link link(side);

	EXPECT_FALSE(link.rcq);
	for (const size_t len : sizes) {
		if (is_server())
			MUST(rpma_recv(link.conn, side.mr, 3, room - 3,
				       tag(1)));
		meet();
		if (is_client()) {
			MUST(rpma_send(link.conn, side.mr, 7, len, always,
				       tag(2)));
			expect_next(link.cq, IBV_WC_SEND, 2);
			continue;
		}
		EXPECT_EQ(expect_next(link.cq, IBV_WC_RECV, 1).byte_len, len);
		expect_arrival(side, len);
	}
	link.hang_up();
}

/* On RoCE, the device sends a small payload again from its own copy. */
TEST(Messages, arrive_whole_at_a_late_receive)
{
	Side side(128);

	fill(side);

	Link link(side);
	const bool late = !side.is_iwarp();

	if (is_server() && !late)
		MUST(rpma_recv(link.conn, side.mr, 3, 64, tag(1)));
	meet();
	if (is_client())
		MUST(rpma_send(link.conn, side.mr, 7, 64, always, tag(1)));
	meet();
	if (is_server() && late) {
		usleep(100'000);
		MUST(rpma_recv(link.conn, side.mr, 3, 64, tag(1)));
	}
	expect_next(link.cq, is_server() ? IBV_WC_RECV : IBV_WC_SEND, 1);
	if (is_server())
		expect_arrival(side, 64);
	link.hang_up();
}

TEST(Messages, carry_immediate_data_where_the_fabric_has_it)
{
	Side side(256);

	fill(side);
	MUST(rpma_conn_cfg_set_rcq_size(side.cfg, 2));

	Link link(side);

	MUST(rpma_recv(link.conn, side.mr, 100, 16, tag(1)));
	MUST(rpma_recv(link.conn, nullptr, 0, 0, tag(2)));
	meet();
	if (is_client()) {
		const int code = side.is_iwarp() ? RPMA_E_PROVIDER : 0;

		ASSERT_EQ(rpma_send_with_imm(link.conn, side.mr, 50, 16,
					     on_error, 0x01020304, nullptr),
			  code);
		ASSERT_EQ(rpma_write_with_imm(link.conn, link.remote, 3,
					      side.mr, 7, 16, on_error, 5,
					      nullptr),
			  code);
	} else if (!side.is_iwarp()) {
		const ibv_wc sent = expect_next(link.rcq, IBV_WC_RECV, 1);
		const ibv_wc written =
			expect_next(link.rcq, IBV_WC_RECV_RDMA_WITH_IMM, 2);

		EXPECT_TRUE(sent.wc_flags & IBV_WC_WITH_IMM);
		EXPECT_EQ(ntohl(sent.imm_data), 0x01020304);
		EXPECT_EQ(ntohl(written.imm_data), 5);
		EXPECT_TRUE(holds_theirs(side, 100, 50, 16));
		expect_arrival(side, 16);
	}
	link.hang_up();
}

TEST(ReceiveQueue, has_the_receives_and_nothing_else)
{
	Side side(256);
	Request req;
	ibv_wc wc[4];
	int count = 0, fds[2];

	MUST(rpma_conn_cfg_set_rcq_size(side.cfg, 4));
	side.request(req);
	MUST(rpma_conn_req_recv(req, side.mr, 0, 8, nullptr));

	Link link(side, req);

	ASSERT_TRUE(link.rcq && link.rcq != link.cq);
	MUST(rpma_cq_get_fd(link.cq, &fds[0]));
	MUST(rpma_cq_get_fd(link.rcq, &fds[1]));
	/* In turns: siw can fail a small Read that meets its target's own post. */
	if (is_server()) {
		meet();
		EXPECT_TRUE(is_readable(fds[1], 60'000));
		EXPECT_FALSE(is_readable(fds[0], 0));
	}
	MUST(rpma_send(link.conn, side.mr, 8, 8, always, tag(1)));
	MUST(rpma_write(link.conn, link.remote, 16, side.mr, 24, 8, always,
			tag(2)));
	MUST(rpma_read(link.conn, side.mr, 32, link.remote, 40, 8, always,
		       tag(3)));
	expect_next(link.cq, IBV_WC_SEND, 1);
	expect_next(link.cq, IBV_WC_RDMA_WRITE, 2);
	expect_next(link.cq, IBV_WC_RDMA_READ, 3);
	if (is_client())
		meet();

	MUST(rpma_cq_wait(link.rcq));
	MUST(rpma_cq_get_wc(link.rcq, 4, wc, &count));
	EXPECT_EQ(count, 1);
	EXPECT_EQ(wc[0].opcode, IBV_WC_RECV);
	EXPECT_TRUE(is_empty(link.cq) && is_empty(link.rcq));
	link.hang_up();
}

TEST(ReceiveQueue, can_share_a_channel_with_the_main_one)
{
	Side side(16);
	int fd = -1;

	MUST(rpma_conn_cfg_set_rcq_size(side.cfg, 1));
	MUST(rpma_conn_cfg_set_compl_channel(side.cfg, true));

	Link link(side);

	EXPECT_EQ(rpma_cq_wait(link.cq), RPMA_E_SHARED_CHANNEL);
	EXPECT_EQ(rpma_cq_wait(link.rcq), RPMA_E_SHARED_CHANNEL);
	MUST(rpma_conn_get_compl_fd(link.conn, &fd));
	/* The second round needs each queue to have been armed again. */
	for (int round = 0; round < 4; round++) {
		const bool receives = is_server() != round % 2;
		bool is_rcq = !receives;
		rpma_cq *cq = nullptr;

		/* A card reports a completion again if it is armed ahead of it. */
		if (round && is_readable(fd, 100))
			MUST(rpma_conn_wait(link.conn, 0, &cq, nullptr));
		EXPECT_FALSE(is_readable(fd, 0));
		if (receives)
			MUST(rpma_recv(link.conn, side.mr, 0, 8, tag(1)));
		meet();
		if (!receives)
			MUST(rpma_send(link.conn, side.mr, 8, 8, always,
				       tag(1)));
		EXPECT_TRUE(is_readable(fd, 60'000));
		MUST(rpma_conn_wait(link.conn, 0, &cq, &is_rcq));
		EXPECT_EQ(is_rcq, receives);
		ASSERT_EQ(cq, receives ? link.rcq : link.cq);
		expect_next(cq, receives ? IBV_WC_RECV : IBV_WC_SEND, 1);
	}
	link.hang_up();
}

/* Two connections draw on the server's queue. */
void share_a_queue(uint32_t srq_rcq_size, uint32_t conn_rcq_size)
{
	Side side(64);
	SrqConfig srq_cfg;
	Srq srq;
	rpma_cq *common = nullptr;

	fill(side);
	if (is_server()) {
		MUST(rpma_srq_cfg_new(srq_cfg.out()));
		MUST(rpma_srq_cfg_set_rcq_size(srq_cfg, srq_rcq_size));
		MUST(rpma_srq_new(side.peer, srq_cfg, srq.out()));
		MUST(rpma_srq_get_rcq(srq, &common));
		EXPECT_EQ(common != nullptr, srq_rcq_size > 0);
		MUST(rpma_conn_cfg_set_srq(side.cfg, srq));
		MUST(rpma_conn_cfg_set_rcq_size(side.cfg, conn_rcq_size));
		MUST(rpma_srq_recv(srq, side.mr, 0, 8, tag(0)));
		MUST(rpma_srq_recv(srq, side.mr, 8, 8, tag(8)));
	}

	Link first(side), second(side);

	for (Link *const link : { &second, &first }) {
		const size_t at = link == &first ? 8 : 0;
		rpma_cq *const own = link->rcq ? link->rcq : link->cq;
		uint32_t qp_num;

		meet();
		if (is_client()) {
			MUST(rpma_send(link->conn, side.mr, 20 + at, 8,
				       on_error, nullptr));
			continue;
		}
		EXPECT_EQ(link->rcq != nullptr, conn_rcq_size && !common);
		MUST(rpma_conn_get_qp_num(link->conn, &qp_num));
		EXPECT_EQ(expect_next(common ? common : own, IBV_WC_RECV, at)
				  .qp_num,
			  qp_num);
		EXPECT_TRUE(holds_theirs(side, at, 20 + at, 8));
	}
	first.hang_up();
	second.hang_up();
}

TEST(SharedQueue, completes_on_its_own_queue_if_it_has_one)
{
	share_a_queue(4, 4);
}

TEST(SharedQueue, otherwise_completes_on_the_connections)
{
	share_a_queue(0, 4);
	share_a_queue(0, 0);
}

/* Each connection has a thread that posts and one that waits. */
TEST(Threads, share_a_peer_and_a_connection)
{
	constexpr int flushes = 8;
	Side side(64);
	Link links[] = { Link(side), Link(side), Link(side) };
	std::vector<std::jthread> threads;

	for (Link &link : links) {
		if (is_server())
			break;
		threads.emplace_back([&link] {
			for (int i = 0; i < flushes; i++)
				MUST(rpma_flush(link.conn, link.remote, 0, 8,
						visible, always, tag(i)));
		});
		threads.emplace_back([&link] {
			for (int i = 0; i < flushes; i++)
				expect_next(link.cq, IBV_WC_RDMA_READ, i);
		});
	}
	threads.clear();
	for (Link &link : links)
		link.hang_up();
}

} // namespace
