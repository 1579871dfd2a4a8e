// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/*
 * Usage: card-verbs CASE
 * Drives the first device with two queue pairs that are connected to each other.
 * It exits with 0 if they see what the case should lead to.
 */
#include <err.h>
#include <infiniband/verbs.h>
#include <unistd.h>

#include <algorithm>
#include <map>
#include <numeric>
#include <string>
#include <vector>

namespace
{

constexpr uint32_t depth = 16, half = 1 << 18;
constexpr int remote_access = IBV_ACCESS_REMOTE_READ | IBV_ACCESS_REMOTE_WRITE;

template <typename T> T require(T value, const char *what)
{
	if (!value)
		err(1, "%s", what);
	return value;
}

/* It lasts until the process ends. */
class Pair {
public:
	explicit Pair(bool shares_receives = false, int completions = 4 * depth)
	{
		ibv_device **list =
			require(ibv_get_device_list(nullptr), "list");
		ibv_context *device = require(ibv_open_device(list[0]), "open");
		ibv_srq_init_attr shared = { nullptr, { depth, 1, 0 } };

		pd_ = require(ibv_alloc_pd(device), "domain");
		cq_ = require(ibv_create_cq(device, completions, nullptr,
					    nullptr, 0),
			      "completion queue");
		region = require(
			ibv_reg_mr(pd_, words.data(), 2 * size_t{ half },
				   IBV_ACCESS_LOCAL_WRITE | remote_access),
			"region");
		if (shares_receives)
			srq_ = require(ibv_create_srq(pd_, &shared),
				       "shared queue");
		std::iota(words.begin(), words.begin() + half / 4, 1);
		for (ibv_qp *&qp : qps_)
			qp = make_queue_pair();
		connect(qps_[0], qps_[1]);
		connect(qps_[1], qps_[0]);
	}

	ibv_sge piece(uint32_t offset, uint32_t length) const
	{
		return { reinterpret_cast<uintptr_t>(words.data()) + offset,
			 length, region->lkey };
	}

	void receive(ibv_sge into)
	{
		ibv_recv_wr wr = { 0, nullptr, &into, 1 }, *bad;

		require(!(srq_ ? ibv_post_srq_recv(srq_, &wr, &bad) :
				 ibv_post_recv(qps_[1], &wr, &bad)),
			"receive");
	}

	/* The key of @remote is its lkey, which on this card is the rkey too. */
	void post(ibv_wr_opcode opcode, ibv_sge local, ibv_sge remote = {},
		  int from = 0)
	{
		ibv_send_wr wr{}, *bad;

		wr.sg_list = &local;
		wr.num_sge = 1;
		wr.opcode = opcode;
		wr.send_flags = IBV_SEND_SIGNALED;
		wr.wr.rdma = { remote.addr, remote.lkey };
		require(!ibv_post_send(qps_[from], &wr, &bad), "post");
	}

	void expect(int count, ibv_wc_status status = IBV_WC_SUCCESS)
	{
		for (ibv_wc wc; count; count--) {
			while (ibv_poll_cq(cq_, 1, &wc) < 1)
				usleep(1000);
			if (wc.status != status)
				errx(1, "got: %s",
				     ibv_wc_status_str(wc.status));
		}
	}

	/* That the second half starts with what the first does. */
	void expect_copied(uint32_t length) const
	{
		require(std::equal(words.begin(), words.begin() + length / 4,
				   words.begin() + half / 4),
			"wrong bytes");
	}

	std::vector<uint32_t> words = std::vector<uint32_t>(half / 2);
	ibv_mr *region;

private:
	ibv_qp *make_queue_pair()
	{
		ibv_qp_init_attr attr = {
			nullptr,    cq_, cq_, srq_, { depth, depth, 1, 1, 0 },
			IBV_QPT_RC, 0
		};

		return require(ibv_create_qp(pd_, &attr), "queue pair");
	}

	static void connect(ibv_qp *qp, const ibv_qp *peer)
	{
		const auto enter = [&](ibv_qp_attr attr, ibv_qp_state state,
				       int mask) {
			attr.qp_state = state;
			require(!ibv_modify_qp(qp, &attr, IBV_QP_STATE | mask),
				"modify");
		};
		ibv_qp_attr attr{};

		attr.port_num = attr.ah_attr.port_num = 1;
		attr.qp_access_flags = remote_access;
		attr.path_mtu = IBV_MTU_1024;
		attr.dest_qp_num = peer->qp_num;
		attr.max_dest_rd_atomic = attr.max_rd_atomic = 1;
		attr.min_rnr_timer = 20; /* 10 ms */
		attr.timeout = 12; /* 17 ms */
		attr.retry_cnt = attr.rnr_retry = 7;
		attr.ah_attr.is_global = 1;
		attr.ah_attr.grh.hop_limit = 64;
		find_gid(qp->context, attr.ah_attr.grh);
		enter(attr, IBV_QPS_INIT,
		      IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_ACCESS_FLAGS);
		enter(attr, IBV_QPS_RTR,
		      IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN |
			      IBV_QP_RQ_PSN | IBV_QP_MAX_DEST_RD_ATOMIC |
			      IBV_QP_MIN_RNR_TIMER);
		enter(attr, IBV_QPS_RTS,
		      IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT | IBV_QP_RNR_RETRY |
			      IBV_QP_SQ_PSN | IBV_QP_MAX_QP_RD_ATOMIC);
	}

	/* That of RoCEv2 for an IPv4 address. */
	static void find_gid(ibv_context *device, ibv_global_route &route)
	{
		for (uint8_t index = 0; index < 16; index++) {
			ibv_gid_entry entry;

			if (ibv_query_gid_ex(device, 1, index, &entry, 0) ||
			    entry.gid_type != IBV_GID_TYPE_ROCE_V2 ||
			    entry.gid.raw[0])
				continue;
			route.dgid = entry.gid;
			route.sgid_index = index;
			return;
		}
		errx(1, "the device has no IPv4 address");
	}

	ibv_pd *pd_;
	ibv_cq *cq_;
	ibv_srq *srq_ = nullptr;
	ibv_qp *qps_[2];
};

void transfer()
{
	Pair pair;

	pair.post(IBV_WR_RDMA_WRITE, pair.piece(0, half), pair.piece(half, 0));
	pair.expect(1);
	pair.expect_copied(half);
	std::fill(pair.words.begin() + half / 4, pair.words.end(), 0);
	pair.post(IBV_WR_RDMA_READ, pair.piece(half, half), pair.piece(0, 0));
	pair.expect(1);
	pair.expect_copied(half);
}

/* Each side sends, and more often than the queue is deep. */
void shared_receives()
{
	constexpr uint32_t size = 3000;
	Pair pair(true);

	for (uint32_t i = 0; i < 3 * depth; i++) {
		pair.receive(pair.piece(half + i * size, size));
		pair.post(IBV_WR_SEND, pair.piece(i * size, size), {},
			  i % 2 != 0);
		pair.expect(2);
	}
	pair.expect_copied(3 * depth * size);
}

void late_receive()
{
	Pair pair;

	pair.post(IBV_WR_SEND, pair.piece(0, 5000));
	usleep(200000);
	pair.receive(pair.piece(half, 5000));
	pair.expect(2);
	pair.expect_copied(5000);
}

template <ibv_wc_status Status> void failed_write(auto spoil)
{
	Pair pair;
	ibv_sge local = pair.piece(0, 8), remote = pair.piece(half, 0);

	spoil(local, remote);
	pair.post(IBV_WR_RDMA_WRITE, local, remote);
	pair.expect(1, Status);
	require(!pair.words[half / 4], "it wrote all the same");
}

void late_region()
{
	Pair pair;
	ibv_sge local = pair.piece(0, 8);
	ibv_mr *late = require(ibv_reg_mr(pair.region->pd, pair.words.data(),
					  half, IBV_ACCESS_LOCAL_WRITE),
			       "region");

	local.lkey = late->lkey;
	require(!ibv_dereg_mr(late), "deregister");
	pair.post(IBV_WR_RDMA_READ, local, pair.piece(half, 0));
	pair.expect(1, IBV_WC_LOC_PROT_ERR);
}

void overrun()
{
	Pair pair(false, 1);

	for (int i = 0; i < 3; i++)
		pair.post(IBV_WR_RDMA_WRITE, pair.piece(0, 8),
			  pair.piece(half, 0));
	usleep(200000);
}

} // namespace

int main(int argc, char **argv)
{
	const std::map<std::string, void (*)()> cases = {
		{ "transfer", transfer },
		{ "shared-receives", shared_receives },
		{ "late-receive", late_receive },
		{ "late-region", late_region },
		{ "overrun", overrun },
		{ "no-answer",
		  [] {
			  failed_write<IBV_WC_RETRY_EXC_ERR>(
				  [](auto &, auto &) {});
		  } },
		{ "wrong-local-key",
		  [] {
			  failed_write<IBV_WC_LOC_PROT_ERR>(
				  [](auto &local, auto &) { local.lkey ^= 1; });
		  } },
		{ "wrong-remote-key",
		  [] {
			  failed_write<IBV_WC_REM_ACCESS_ERR>(
				  [](auto &, auto &remote) {
					  remote.lkey ^= 1;
				  });
		  } },
		{ "out-of-bounds",
		  [] {
			  failed_write<IBV_WC_REM_ACCESS_ERR>(
				  [](auto &, auto &remote) {
					  remote.addr += half - 4;
				  });
		  } },
	};

	if (argc != 2 || !cases.contains(argv[1]))
		errx(2, "no such case");
	alarm(60);
	cases.at(argv[1])();
}
