/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* A 9P server that is already running. */
#pragma once

#include <sys/socket.h>

#include <tools/p9rdmad/files/source.hpp>

namespace p9rdmad
{

class Backend final : public Source {
public:
	/* /SOCKET or HOST:PORT */
	explicit Backend(std::string given)
		: given_(std::move(given)), name_("the back end at " + given_)
	{
	}

	Exports local(const Exports &) const override
	{
		return {};
	}

	uint64_t capabilities() const override
	{
		return 0;
	}

	bool can_resume() const override
	{
		return false;
	}

	/* Resolves its address, once, and checks that it answers. */
	void prepare() override;
	/* Does not wait: a failure may show only when the socket is used. */
	Fd connect() const override;
	std::unique_ptr<FileSystem>
	make_files(FileServer &server, const Connect &connect,
		   std::string client,
		   const std::optional<HandleKeys> &) const override;

private:
	const std::string given_, name_;
	sockaddr_storage address_{};
	socklen_t length_ = 0;
};

} // namespace p9rdmad
