/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* This machine's own files. */
#pragma once

#include "source.hpp"
#include "user_thread.hpp"

namespace p9rdmad
{

struct LocalSource final : Source {
	Exports local(const Exports &exports) const override
	{
		return exports;
	}

	uint64_t capabilities() const override
	{
		return switching_capabilities | root_capabilities |
		       common_capabilities;
	}

	bool can_resume() const override
	{
		return true;
	}

	std::unique_ptr<FileSystem>
	make_files(FileServer &server, const Connect &, std::string client,
		   const std::optional<HandleKeys> &handle_keys) const override
	{
		return std::make_unique<LocalFiles>(server, std::move(client),
						    handle_keys);
	}
};

} // namespace p9rdmad
