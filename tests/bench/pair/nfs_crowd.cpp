// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/*
 * Usage: nfs-crowd ADDRESS PORT FSID CONNECTIONS DEPTH COUNT ROUNDS
 * Measures ROUNDS of COUNT NFSv3 GETATTRs of an export's root, DEPTH at a time,
 * over the connections in turn. Then pauses with them idle, and tells the host
 * how many credits each was granted.
 */
#include <arpa/inet.h>

#include <vector>

#include "cue.hpp"
#include "verbs.hpp"

namespace
{

using namespace bench;

constexpr unsigned signal_every = 16;
/* After this many calls, a connection has all the buffers that it will use. */
constexpr unsigned cycle = 16;
/* A connection's memory: its call, then its reply. */
constexpr size_t stride = size_t{ 2 } * Verbs::message_size;

class Crowd {
public:
	Crowd(const char *address, const char *port, uint32_t fsid, size_t size)
		: ids_{ endpoint(address, port, 0) },
		  verbs_(ids_[0]->verbs, size * stride,
			 4 * static_cast<int>(size)),
		  sent_(size), fsid_(fsid)
	{
		/* RFC 8797, as Linux sends it: 4 KiB inline each way. */
		const uint8_t terms[] = { 0xf6, 0xab, 0x0e, 0x18, 1, 1, 3, 3 };

		for (size_t i = 0; i < size; i++) {
			rdma_conn_param parameters = connection_parameters();

			if (i)
				ids_.push_back(endpoint(address, port, 0));
			verbs_.add_queue_pair(ids_[i], 2 * signal_every, 1);
			parameters.private_data = terms;
			parameters.private_data_len = sizeof(terms);
			parameters.rnr_retry_count = 6;
			require(!rdma_connect(ids_[i], &parameters), address);
			/*
			 * nfsd closes those that have shown no filehandle. The
			 * numbers differ, or what a server does every so many
			 * calls would come at once on all.
			 */
			for (size_t n = 0; n <= i % cycle; n++) {
				call(i);
				await_reply();
			}
			idle_.push_back(i);
		}
	}

	/* Each call goes to the connection that has been idle longest. */
	void run(long depth, long count)
	{
		long sent = 0;

		for (long answered = 0; answered < count; answered++) {
			for (; sent < count && sent - answered < depth; sent++)
				call(idle_[first_idle_++ % idle_.size()]);
			idle_[last_idle_++ % idle_.size()] = await_reply();
		}
	}

	uint32_t credits() const
	{
		return credits_;
	}

private:
	void call(size_t index)
	{
		const uint32_t xid = ++xid_;
		/* clang-format off */
		const uint32_t words[] = {
			xid, 1, 128, 0, 0, 0, 0,	/* RDMA_MSG, no chunks */
			xid, 0, 2, 100003, 3, 1,	/* NFSv3 GETATTR */
			1, 20, 0, 0, 0, 0, 0, 0, 0,	/* AUTH_SYS, as root */
			8, 0x01000100, ntohl(fsid_),	/* nfsd's handle for it */
		};
		/* clang-format on */
		auto *out = verbs_.at<uint32_t>(index * stride);
		ibv_sge sge = verbs_.piece(index * stride, sizeof(words));
		ibv_send_wr wr{}, *bad;

		for (const uint32_t word : words)
			*out++ = htonl(word);
		verbs_.post_receive(ids_[index],
				    index * stride + Verbs::message_size);
		wr.opcode = IBV_WR_SEND;
		wr.sg_list = &sge;
		wr.num_sge = 1;
		if (++sent_[index] % signal_every == 0)
			wr.send_flags = IBV_SEND_SIGNALED;
		require(!ibv_post_send(ids_[index]->qp, &wr, &bad), "sending");
	}

	/* Returns the connection that it came on. */
	size_t await_reply()
	{
		enum { granted = 2, type, accepted = 9, executed = 12, status };
		const size_t offset = verbs_.receive(), index = offset / stride;
		const uint32_t *reply = verbs_.at<uint32_t>(offset);

		if (*reply != *verbs_.at<uint32_t>(index * stride) ||
		    reply[type] || reply[accepted] || reply[executed] ||
		    reply[status])
			errx(1, "a GETATTR failed");
		credits_ = ntohl(reply[granted]);
		return index;
	}

	std::vector<rdma_cm_id *> ids_;
	Verbs verbs_;
	std::vector<unsigned> sent_;
	std::vector<size_t> idle_; /* a ring */
	size_t first_idle_ = 0, last_idle_ = 0;
	uint32_t fsid_, xid_ = 0, credits_ = 0;
};

} // namespace

int main(int argc, char **argv)
{
	if (argc != 8 || positive(argv[4]) < positive(argv[5]))
		errx(2,
		     "usage: ADDRESS PORT FSID CONNECTIONS DEPTH COUNT ROUNDS, "
		     "with DEPTH connections or more");

	const long size = positive(argv[4]), depth = positive(argv[5]);
	const long count = positive(argv[6]);
	Crowd crowd(argv[1], argv[2], positive(argv[3]), size);

	crowd.run(depth, (cycle + 1) * size);
	for (long round = positive(argv[7]); round; round--) {
		await_cue();
		crowd.run(depth, count);
		report_done(count);
	}
	tell_host("pause", crowd.credits());
}
