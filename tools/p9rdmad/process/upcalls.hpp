/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/*
 * All that passes between the server and the supervisor. Each upcall comes with a
 * socket for its answer, so that one that is slow holds up no other.
 */
#pragma once

#include <tools/p9rdmad/files/services.hpp>

namespace p9rdmad
{

struct Upcall {
	enum Kind : uint8_t {
		listening,
		open_export,
		user,
		connect,
		note_holder,
		forget_holder,
		hand_over,
		resolve,
		host_name,
	};

	/* To an export's helper, in place of a handle, which is longer. */
	static constexpr char watch[] = "w";

	Kind kind = listening;
	bool crossmnt = false;
	uint32_t uid = 0; /* or a Holding */
	/* An export's path, a name, an address, or a mount's key. */
	std::string text{};
	Fd answer_to{}; /* or what is handed over */
};

struct Answer {
	int error = 0;
	/* An export's identity or why it failed, a name, or what text_of() gives. */
	std::string text{};
	Fd fd{};
};

/* The server's side. For any thread. */
class UpcallClient final : public Services {
public:
	explicit UpcallClient(Fd socket) : socket_(std::move(socket))
	{
	}

	void report_listening();
	int open_export(const Rule &rule, OpenedExport &opened) override;
	int look_up_user(uint32_t uid, std::string_view name,
			 Credentials &found, Outages &outages) override;
	int open_by_handle(const OpenedExport &opened, std::string_view handle,
			   Fd &found) override;
	int watch_export(const OpenedExport &opened, Fd &group) override;
	int note_holder(Holding kind, const Key &mount, bool may_hold) override;
	/* These two are for CurrentExports. */
	void resolve(Clients &clients);
	std::optional<std::string> name_of(const Address &client);
	/* For a Source. */
	int connect(Fd &connected);
	/* Throws. */
	void hand_over(const Fd &packed);
	/* Before all else: first the replies, and then what was handed over, if any. */
	Fd take_descriptor();

	/* Readable when take_exports() has something to do. */
	int fd() const
	{
		return socket_.get();
	}

	/* Nothing if the supervisor has gone. */
	std::optional<Exports> take_exports();

private:
	Answer call(const Upcall &upcall, Fd &socket);

	const Fd socket_;
};

/* The supervisor's side. Nothing if the server has gone, or makes no sense. */
std::optional<Upcall> take_upcall(const Fd &socket);
void give_answer(const Upcall &upcall, const Answer &answer);
std::string text_of(const Credentials &user, Outages outages);
std::string text_of(const Clients &clients);
/* These two throw. */
void give_descriptor(const Fd &socket, const Fd &fd);
void give_exports(const Fd &socket, const Exports &exports);

} // namespace p9rdmad
