/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* Where the files come from: this machine's own, or those of another 9P server. */
#pragma once

#include <functional>

#include "local_files.hpp"

namespace p9rdmad
{

/* All that the two processes do differently for one source and another. */
struct Source {
	/* For the server: has a helper call connect(). Returns an errno. */
	using Connect = std::function<int(Fd &)>;

	virtual ~Source() = default;

	/* Those of @exports whose directories p9rdmad itself opens and syncs. */
	virtual Exports local(const Exports &exports) const = 0;
	/* What the server must keep at hand, if root has started it. */
	virtual uint64_t capabilities() const = 0;
	/* If not, nothing is stored or handed over. */
	virtual bool can_resume() const = 0;

	/* In the supervisor, before the first server. Throws. */
	virtual void prepare()
	{
	}

	/* In a helper. Throws std::system_error. */
	virtual Fd connect() const
	{
		fail("there is nothing to connect to", EACCES);
	}

	/* In the server, for each mount. With a key for its handles, if it resumes. */
	virtual std::unique_ptr<FileSystem>
	make_files(FileServer &server, const Connect &connect,
		   std::string client,
		   const std::optional<HandleKeys> &handle_keys) const = 0;
};

} // namespace p9rdmad
