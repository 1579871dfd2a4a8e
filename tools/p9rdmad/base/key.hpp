/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* Secrets, and the codes that only their holder can make. */
#pragma once

#include <nettle/cmac.h>
#include <nettle/memops.h>
#include <sys/random.h>

#include <array>
#include <string_view>

#include "system.hpp"

namespace p9rdmad
{

using Key = std::array<uint8_t, AES128_KEY_SIZE>;

struct HandleKeys {
	Key fids; /* one mount's own */
	Key files; /* the same for all, so that a file's handle outlasts a mount */
};

template <typename T> T random_value()
{
	T value;

	check(getrandom(&value, sizeof(value), 0), "getrandom");
	return value;
}

/* One that is never 0. */
inline uint64_t random_id()
{
	return random_value<uint64_t>() | 1;
}

template <typename T> std::string_view bytes_of(const T &value)
{
	return { reinterpret_cast<const char *>(&value), sizeof(value) };
}

/* AES-CMAC, of RFC 4493. For any thread. */
class Signer {
public:
	explicit Signer(const Key &key)
	{
		cmac_aes128_set_key(&keyed_, key.data());
	}

	Key sign(std::string_view bytes) const
	{
		cmac_aes128_ctx context = keyed_;
		Key code;

		cmac_aes128_update(
			&context, bytes.size(),
			reinterpret_cast<const uint8_t *>(bytes.data()));
		cmac_aes128_digest(&context, code.size(), code.data());
		return code;
	}

	/* Whether @bytes end in the code for the rest of them. */
	bool has_signed(std::string_view bytes) const
	{
		if (bytes.size() < sizeof(Key))
			return false;

		const size_t length = bytes.size() - sizeof(Key);

		return memeql_sec(sign(bytes.substr(0, length)).data(),
				  bytes.data() + length, sizeof(Key));
	}

private:
	cmac_aes128_ctx keyed_;
};

} // namespace p9rdmad
