/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* A simulation with two files open, for a case to start from. */
#pragma once

#include <gtest/gtest.h>

#include "simulation.hpp"

/* Fid 1 has "f" open, and fid 2 has "g". */
class Resume : public testing::Test, protected Simulation {
protected:
	explicit Resume(const std::string &export_options = "rw",
			bool caches_writes = false)
		: Simulation(caches_writes)
	{
		scratch.set_exports("@/export *(" + export_options + ")");
		EXPECT_EQ(fails(attach(1, 0, "")), 0);
		for (const u32 fid : { 1, 2 }) {
			scratch.write(fid == 1 ? "f" : "g", "old");
			open_as(fid, fid == 1 ? "f" : "g");
		}
	}

	void open_as(u32 fid, const std::string &name, u32 flags = O_RDWR)
	{
		EXPECT_EQ(fails(walk(1, 0, fid, { name })), 0);
		EXPECT_EQ(fails(Message(Tlopen, 1).add(fid).add(flags)), 0);
	}

	int fails(const Message &request, Buffer *data = nullptr)
	{
		const Answer answer = mount->call(request, data);

		if (answer.error || answer.reply.type() != Rlerror)
			return -answer.error;
		return static_cast<int>(answer.reply.word());
	}

	int write(u32 fid)
	{
		return fails(transfer(Twrite, 1, fid, 0, 3)
				     .append({ 'n', 'e', 'w' }));
	}

	int sync(u32 fid)
	{
		return fails(Message(Tfsync, 1).add(fid).add(0));
	}

	s64 counter(p9rdma_counter which)
	{
		return mount->counters[which];
	}

	void cut_off(Fault fault)
	{
		is_reachable = false;
		inflict(fault);
		mount->idle(100);
	}

	/* As a second mount of the same host, which is never recovering. */
	std::shared_ptr<p9rdmad::Session> other_mount(u8 secret, u32 msize = 0,
						      u16 port = 700)
	{
		p9rdma::ResumeOffer offer{};

		offer.session[0] = secret;
		offer.msize = msize;
		return sessions
			->grant(*p9rdmad::Address::parse(client_address, port),
				offer, 1)
			.session;
	}

	static Message ask(p9rdmad::Session &session, const Message &request)
	{
		Rig rig;

		rig.dispatcher.allow_resuming(8192);
		rig.from_client(request);
		rig.serve(
			[&](p9rdmad::Job &job) { return session.serve(job); });
		return rig.take_replies().at(0);
	}
};
