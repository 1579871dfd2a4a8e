/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* A server that can restart, and a client of the file system's requests. */
#pragma once

#include <tools/p9rdmad/session/session_table.hpp>

#include "scratch.hpp"

namespace p9 = p9rdma::p9;

struct FsServer final : Scratch {
	explicit FsServer(bool switches = false);

	/* Its clients connect to the next. */
	void restart(bool hands_over);

	p9rdmad::Fd replies;
	p9rdmad::SessionContext context = {
		exports, *this,
		[this](const p9rdmad::Address &,
		       const std::optional<p9rdmad::HandleKeys> &keys) {
			return std::make_unique<p9rdmad::LocalFiles>(
				server, "client", keys);
		}
	};
	std::optional<p9rdmad::SessionTable> sessions;
	std::vector<struct FsClient *> clients;
	u8 mounts = 0;
};

/* The reply's strings lie in @message. */
template <typename Reply> struct Answer : Reply {
	int error = 0; /* or the negated type of an Rlater or an Rmissing */
	Message message;
	std::string rest; /* what follows the fields */
};

struct FsClient {
	using Handle = std::string;
	static constexpr int later = -p9rdma::rlater,
			     missing = -p9rdma::rmissing;

	struct Opened {
		int error;
		u32 fid;
		u8 flags;
		p9::Status status;
		Handle handle, fid_handle;
	};

	/* It is user 0, and has attached fid 0. */
	explicit FsClient(FsServer &server);
	~FsClient();

	void connect();
	void become(u32 uid, u32 gid, const std::vector<u32> &groups = {});

	/* With a new Sequence. Nothing if it is parked. */
	std::optional<Message> send(Message request);
	/* The last request, with the Sequence that it had. */
	Message send_again();
	/* Runs the jobs that have been woken. */
	std::vector<Message> collect();

	template <typename Request>
	static Message encode(const Request &request, const std::string &data)
	{
		Data bytes(p9::size_of(request));

		p9rdmad::must(p9::encode_message({ bytes.data(), bytes.size() },
						 1, request));
		return Message(bytes).append({ data.begin(), data.end() });
	}

	template <typename Reply> static Answer<Reply> decode(Message message)
	{
		Answer<Reply> answer = {
			{}, error_in(message), std::move(message), {}
		};
		rdmaxx::ConstBytes in(answer.message.data(),
				      answer.message.size());

		if (!answer.error) {
			static_cast<Reply &>(answer) =
				p9rdmad::must(p9::decode_message<Reply>(in));
			answer.rest.assign(in.begin(), in.end());
		}
		return answer;
	}

	template <typename Reply, typename Request>
	Answer<Reply> ask(const Request &request, const std::string &data = "")
	{
		return decode<Reply>(send(encode(request, data)).value());
	}

	template <typename Request>
	int fails(const Request &request, const std::string &data = "")
	{
		return error_in(send(encode(request, data)).value());
	}

	static int error_in(const Message &reply);
	/* This keeps a view of @file. */
	p9::AboutAFile about(const Handle &file) const;

	/* These name the export's top by an empty handle. */
	Answer<p9::Rlookup> look_up(const std::string &name,
				    const Handle &directory = "");
	/* It must succeed. */
	Handle find(const std::string &name, const Handle &directory = "");
	Answer<p9::Rstatx> status(const Handle &file);
	Opened open(const std::string &name, u32 flags = O_RDWR,
		    const Handle &directory = "", const Handle &expected = "");
	Answer<p9::Rmknodat> make(const std::string &name, u32 mode,
				  const Handle &directory = "",
				  const std::string &target = "");
	int link(const Handle &file, const std::string &name);
	int rename(const std::string &from, const std::string &to,
		   u32 flags = 0);
	int unlink(const std::string &name, u32 flags = 0);
	int set(const Handle &file, const p9::Attributes &attributes);
	int set_xattr(const Handle &file, const std::string &name,
		      const std::string &value, u32 flags = 0);
	int write(u32 fid, const std::string &text, u64 offset = 0);
	/* It is the whole append, unless a @total is given. */
	Answer<p9::Rappend> append(u32 fid, const std::string &text,
				   u64 before = 0, u64 total = 0);
	int restore(u32 fid, const Handle &handle, bool is_open = true);
	int close(u32 fid);
	/* With the flag that asks for an event. EAGAIN if it is blocked. */
	int lock(u32 fid, u8 type, u64 start = p9rdma::flock_byte,
		 u64 length = 1);

	FsServer &server;
	const u8 number;
	std::shared_ptr<p9rdmad::Session> session;
	std::optional<Rig> rig;
	std::atomic<bool> is_woken = false;
	Handle attach_handle;
	p9::User user{};
	Data groups;
	u32 umask = 022, last_fid = 0, msize = 0;
	u64 sequence = 0;
	u8 slot = 0;
	bool is_uncertain = false;
	Message last_request;
};

template <typename Field = p9::Name> Field view_of(const std::string &text)
{
	return { p9rdmad::bytes_in(text) };
}

/* How many of this process's descriptors are of a file whose path has @text. */
int descriptors_of(const std::string &text);
