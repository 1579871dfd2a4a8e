// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/*
 * Usage: bare-verbs ADDRESS PORT
 *        bare-verbs ADDRESS PORT stat|read|write BYTES COUNT DEPTH
 * The floor of a row: a request, an RDMA Write or Read of its bytes, and a
 * reply, with no protocol and no file. The first form serves, until killed.
 */
#include <string_view>

#include "cue.hpp"
#include "verbs.hpp"

namespace
{

using namespace bench;

constexpr unsigned max_bytes = 1 << 20, max_depth = 16;
constexpr unsigned signal_every = 16, send_depth = 8 * max_depth;

struct Request {
	enum Kind : uint32_t { stat, read, write, leave } kind;
	uint32_t bytes;
	uint64_t address;
	uint32_t key;
	char like_a_header[108];
};

/* Its memory is the data, then the message that it sends, then its Receives. */
class End : public Verbs {
public:
	explicit End(rdma_cm_id *id)
		: Verbs(id->verbs, inbox + size_t{ max_depth } * message_size,
			2 * send_depth),
		  id_(id)
	{
		add_queue_pair(id, send_depth, max_depth);
		for (size_t i = 0; i < max_depth; i++)
			post_receive(id, inbox + i * message_size);
	}

	Request next()
	{
		const size_t offset = receive();
		const Request request = *at<Request>(offset);

		post_receive(id_, offset);
		return request;
	}

	Request &outgoing()
	{
		return *at<Request>(max_bytes);
	}

	/* On one doorbell, after the transfer that @served asks for. */
	void send(const Request &served = {})
	{
		ibv_sge data = piece(0, served.bytes);
		ibv_sge message = piece(max_bytes, sizeof(Request));
		ibv_send_wr move{}, send{}, *bad;

		send.opcode = IBV_WR_SEND;
		send.sg_list = &message;
		send.num_sge = move.num_sge = 1;
		if (++sent_ % signal_every == 0)
			send.send_flags = IBV_SEND_SIGNALED;
		move.next = &send;
		move.opcode = IBV_WR_RDMA_WRITE;
		move.sg_list = &data;
		move.wr.rdma = { served.address, served.key };
		if (served.kind == Request::write) {
			move.opcode = IBV_WR_RDMA_READ;
			send.send_flags |= IBV_SEND_FENCE;
		}
		require(!ibv_post_send(id_->qp, served.kind ? &move : &send,
				       &bad),
			"ibv_post_send");
	}

private:
	static constexpr size_t inbox = max_bytes + message_size;

	rdma_cm_id *id_;
	unsigned sent_ = 0;
};

[[noreturn]] void serve(rdma_cm_id *listener)
{
	require(!rdma_listen(listener, 1), "rdma_listen");
	std::puts("listening");
	std::fflush(stdout);
	for (;;) {
		rdma_conn_param parameters = connection_parameters();
		rdma_cm_id *id;

		require(!rdma_get_request(listener, &id), "rdma_get_request");

		End end(id);

		require(!rdma_accept(id, &parameters), "rdma_accept");
		for (Request request;
		     (request = end.next()).kind < Request::leave;)
			end.send(request);
		end.send();
	}
}

void exchange(End &end, long count, long depth)
{
	for (long sent = 0, answered = 0; answered < count; answered++) {
		for (; sent < count && sent - answered < depth; sent++)
			end.send();
		end.next();
	}
}

void request(rdma_cm_id *id, Request::Kind kind, uint32_t bytes, long count,
	     long depth)
{
	rdma_conn_param parameters = connection_parameters();
	End end(id);

	require(!rdma_connect(id, &parameters), "rdma_connect");
	end.outgoing() = { kind, bytes, end.piece(0, 0).addr, end.key(), {} };
	exchange(end, 2 * depth, depth);
	await_cue();
	exchange(end, count, depth);
	report_done(count);
	end.outgoing().kind = Request::leave;
	exchange(end, 1, 1);
}

} // namespace

int main(int argc, char **argv)
{
	if (argc == 3)
		serve(endpoint(argv[1], argv[2], RAI_PASSIVE));

	const std::string_view kind = argc == 7 ? argv[3] : "";

	if (kind != "stat" && kind != "read" && kind != "write")
		errx(2,
		     "usage: ADDRESS PORT [stat|read|write BYTES COUNT DEPTH]");

	const long bytes = kind == "stat" ? 0 : positive(argv[4]);
	const long depth = positive(argv[6]);

	if (bytes > max_bytes || depth > max_depth)
		errx(2, "at most %u bytes, %u at a time", max_bytes, max_depth);
	request(endpoint(argv[1], argv[2], 0),
		kind == "stat" ? Request::stat :
		kind == "read" ? Request::read :
				 Request::write,
		bytes, positive(argv[5]), depth);
}
