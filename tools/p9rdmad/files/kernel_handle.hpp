/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* A struct file_handle, to and from the bytes that we pass it as. */
#pragma once

#include <fcntl.h>

#include <tools/p9rdmad/base/key.hpp>
#include <tools/p9rdmad/protocol/message.hpp>

namespace p9rdmad
{

class KernelHandle {
public:
	/* For name_to_handle_at() to fill in. */
	explicit KernelHandle(size_t room)
	{
		get()->handle_bytes = room;
	}

	/* Throws Violation if @text is too short. */
	explicit KernelHandle(std::string_view text)
	{
		get()->handle_type =
			static_cast<int>(peek<Le32>(bytes_in(text)).get());
		get()->handle_bytes =
			text.copy(reinterpret_cast<char *>(get()->f_handle),
				  MAX_HANDLE_SZ, sizeof(Le32));
	}

	file_handle *get()
	{
		return reinterpret_cast<file_handle *>(storage_);
	}

	std::string text()
	{
		return std::string(bytes_of(Le32(get()->handle_type)))
			.append(reinterpret_cast<char *>(get()->f_handle),
				get()->handle_bytes);
	}

private:
	alignas(file_handle) u8 storage_[sizeof(file_handle) + MAX_HANDLE_SZ]{};
};

} // namespace p9rdmad
