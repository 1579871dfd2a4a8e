// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* RFC 8167: an NFSv4.1 server recalls delegations over the client's connection. */
#include <cstdio>
#include <deque>

#include <unistd.h>

#include "cases.hpp"

using namespace client;

namespace
{

constexpr uint32_t callback_program = 0x40000000, callback_slots = 4;
constexpr uint32_t cb_recall = 4, cb_sequence = 11;

/* An NFSv4.1 COMPOUND that must succeed. Returns after the first status. */
Reader run41(Peer &peer, uint32_t count, const Data &operations)
{
	Reader in = Call(peer, 4, 1)
			    .add(text("") + words({ 1, count }) + operations)
			    .run();

	expect_same(in.bytes(12), words({ 0, 0, count }));
	in.bytes(8);
	return in;
}

/* A client with one session, whose backchannel is on the first connection. */
class Session {
public:
	explicit Session(Peer &peer) : owner_(std::to_string(fresh_xid()))
	{
		constexpr uint32_t with_backchannel = 2;

		establish(peer, with_backchannel);
		run(peer, 1, words({ nfs4::reclaim_complete, 0 }));
	}

	/* Seeming to restart drops all state, however a case has ended. */
	~Session()
	{
		try {
			establish(caretaker(), 0);
			run41(caretaker(), 1,
			      words({ nfs4::destroy_session }) + id_);
			run41(caretaker(), 1,
			      words({ nfs4::destroy_clientid }) + client_);
		} catch (const std::exception &error) {
			std::fprintf(stderr, "a session is left: %s\n",
				     error.what());
		}
	}

	/*
	 * Adds a delegated file to @files. The server grants none until it has set the
	 * backchannel up, nor for a file that hashes like one that it recalled lately.
	 */
	void get_delegation(Peer &peer, std::deque<File> &files)
	{
		for (int tries = 1; !open(peer, files.emplace_back());
		     tries++) {
			files.pop_back();
			expect(tries < 100, "a delegation");
			usleep(100000);
		}
	}

private:
	void establish(Peer &peer, uint32_t flags)
	{
		Reader in = run41(peer, 1,
				  words({ nfs4::exchange_id, 0, fresh_xid() }) +
					  text("wire-test " + owner_) +
					  words({ 0, 0, 0 }));

		client_ = in.bytes(8);

		const Data fore = words({ 0, 8192, 8192, 1024, 8, 1, 0 });
		/* No larger than any inline threshold: so, no Long Calls. */
		const Data back =
			words({ 0, 996, 996, 0, 2, callback_slots, 0 });
		const Data root = words({ 1, 1 }) + Data(20);

		id_ = run41(peer, 1,
			    words({ nfs4::create_session }) + client_ +
				    words({ in.word(), flags }) + fore + back +
				    words({ callback_program }) + root)
			      .bytes(16);
	}

	Reader run(Peer &peer, uint32_t count, const Data &operations)
	{
		Reader in = run41(peer, count + 1,
				  words({ nfs4::sequence }) + id_ +
					  words({ ++sequence_, 0, 0, 0 }) +
					  operations);

		in.bytes(36);
		return in;
	}

	/* Returns whether a delegation came with it. */
	bool open(Peer &peer, const File &file)
	{
		constexpr uint32_t read_and_delegate = 0x101, claim_fh = 4;
		Reader in = run(
			peer, 2,
			words({ nfs4::putfh }) + opaque(file.handle()) +
				words({ nfs4::open, 0, read_and_delegate, 0 }) +
				client_ + text("owner") +
				words({ 0, claim_fh }));

		/* Two statuses, a stateid, the change, flags, and a bitmap. */
		in.bytes(16 + 16 + 20 + 4);
		in.bytes(size_t{ 4 } * in.word());
		return in.word() == 1;
	}

	std::string owner_;
	Data client_, id_;
	uint32_t sequence_ = 0;
};

/* Another client's WRITE, which the server puts off or holds for a moment. */
void provoke_recall(const File &file)
{
	write3(caretaker(), file.handle(), Data(4), 0).run();
}

/* A CB_SEQUENCE and a CB_RECALL. */
struct Recall {
	explicit Recall(Message received) : message(std::move(received))
	{
		Reader in(message.body);

		in.word();
		expect_same(in.bytes(20),
			    words({ 0, 2, callback_program, 1, 1 }));
		for (int i = 0; i < 2; i++) { /* credential and verifier */
			in.word();
			take_opaque(in);
		}
		take_opaque(in);
		in.bytes(8);
		expect_same(in.bytes(8), words({ 2, cb_sequence }));
		slot = in.bytes(24);
		in.bytes(8);
		expect_same(in.bytes(8), words({ 0, cb_recall }));
		in.bytes(20);
		handle = take_opaque(in);
	}

	Message answer(uint32_t credits = 1) const
	{
		return { .xid = message.xid,
			 .credits = credits,
			 .body = words({ message.xid, 1, 0, 0, 0, 0, 0, 0, 2,
					 cb_sequence, 0 }) +
				 slot +
				 words({ callback_slots - 1, callback_slots - 1,
					 cb_recall, 0 }) };
	}

	Message message;
	Data slot; /* the session, sequence number and slot */
	Data handle;
};

/* A connection that holds delegations. The session ends before the files do. */
struct Holder {
	explicit Holder(size_t count)
	{
		while (files.size() < count)
			session.get_delegation(peer, files);
	}

	Recall recall(size_t index)
	{
		provoke_recall(files[index]);

		Recall received(peer.next());

		expect_same(received.handle, files[index].handle());
		return received;
	}

	std::deque<File> files;
	Peer peer{ { .private_data = private_data(false, 1), .receives = 8 } };
	Session session{ peer };
};

} // namespace

/* With one credit, a second callback shows that the first answer was taken. */
CASE("8167/2.4.1", xids_of_the_two_directions_are_apart)
{
	Holder holder(2);
	const Recall first = holder.recall(0);
	const uint32_t xid = first.message.xid;

	expect_same(
		holder.peer.call({ .xid = xid, .body = rpc_call(xid) }).body,
		words({ xid, 1, 0, 0, 0, 0 }));
	holder.peer.send(encode(first.answer()));
	holder.peer.send(encode(holder.recall(1).answer()));
}

/*
 * The calls ask for 32 credits, and so does a message of no clear direction.
 * Neither is a grant. An early callback would come in place of a reply.
 */
CASE("8167/4.1", callbacks_keep_to_their_own_grant)
{
	Holder holder(3);
	Peer &peer = holder.peer;

	peer.send(encode(holder.recall(0).answer(1)));

	const Recall second = holder.recall(1);

	peer.send(words({ fresh_xid(), 1, 32, rdma_error, err_vers, 1, 1 }));
	provoke_recall(holder.files[2]);
	for (int i = 0; i < 3; i++)
		expect_served(peer);
	peer.send(encode(second.answer(1)));

	const Recall third(peer.next());

	expect_same(third.handle, holder.files[2].handle());
	peer.send(encode(third.answer()));
}

CASE("8167/5.1", callback_has_the_version_xid_and_direction)
{
	Holder holder(1);
	const Recall recall = holder.recall(0);
	const Message &message = recall.message;

	EXPECT(message.version == 1 && message.credits);
	expect_same(part(message.body, 0, 8), words({ message.xid, 0 }));
	holder.peer.send(encode(recall.answer()));
}

/* Its XIDs differ. */
CASE("8166/4.5", bad_answer_to_a_callback_gets_no_error)
{
	Holder holder(2);
	const Recall first = holder.recall(0);
	Message wrong = first.answer();

	wrong.body[0]++;
	expect_discarded(holder.peer, encode(wrong));
	holder.peer.send(encode(first.answer()));
	holder.peer.send(encode(holder.recall(1).answer()));
}

CASE("8167/6", no_callback_on_an_unprepared_connection)
{
	std::deque<File> files;
	Peer prepared, unprepared;
	Session session(prepared);

	session.get_delegation(unprepared, files);
	provoke_recall(files[0]);
	prepared.send(encode(Recall(prepared.next()).answer()));
	expect_served(unprepared);
}

CASE("8267/6.5.2", callback_is_a_short_message)
{
	Holder holder(1);
	const Recall recall = holder.recall(0);
	const Message &message = recall.message;

	EXPECT(message.procedure == rdma_msg &&
	       holder.peer.last_length <= 1024);
	EXPECT(message.writes.empty() && !message.reply);
	holder.peer.send(encode(recall.answer()));
}
