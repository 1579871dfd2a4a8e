// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* Both descriptor parsers, against a reading of the format made byte by byte. */
#include <cstdlib>

#include <tools/librpma/region.hpp>

using Wide = unsigned __int128;

static void require(bool condition)
{
	if (!condition)
		abort();
}

static uint64_t little_endian(const uint8_t *bytes, int size)
{
	uint64_t value = 0;

	while (size--)
		value = value << 8 | bytes[size];
	return value;
}

static void parse_region(const uint8_t *data, size_t size)
{
	const bool valid =
		size >= 21 && data[20] && little_endian(data + 8, 8) &&
		Wide(little_endian(data, 8)) + little_endian(data + 8, 8) <=
			UINT64_MAX;
	rpma_mr_remote *region = nullptr;
	size_t length;
	int flush;

	require(rpma_mr_remote_from_descriptor(data, size, &region) ==
		(valid ? 0 : RPMA_E_INVAL));
	require(valid == (region != nullptr));
	if (!valid)
		return;
	require(!rpma_mr_remote_get_size(region, &length) &&
		length == little_endian(data + 8, 8));
	require(!rpma_mr_remote_get_flush_type(region, &flush) &&
		flush == (data[20] & 0x30));
	require(region->address == little_endian(data, 8) &&
		region->key == little_endian(data + 16, 4));

	/* What follows the descriptor is a range to try in it. */
	if (size >= 37) {
		const uint64_t offset = little_endian(data + 21, 8);
		const uint64_t len = little_endian(data + 29, 8);

		require(region->holds(offset, len) ==
			(Wide(offset) + len <= length && len >> 32 == 0));
	}
	rpma_mr_remote_delete(&region);
}

static void parse_peer(const uint8_t *data, size_t size)
{
	rpma_peer_cfg *cfg = nullptr;
	uint8_t again;

	require(rpma_peer_cfg_from_descriptor(data, size, &cfg) ==
		(size ? 0 : RPMA_E_INVAL));
	require(!size == !cfg);
	if (size)
		require(!rpma_peer_cfg_get_descriptor(cfg, &again) &&
			again == (data[0] != 0));
	rpma_peer_cfg_delete(&cfg);
}

static void discard(rpma_log_level, const char *, int, const char *,
		    const char *, ...)
{
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	rpma_log_set_function(discard);
	parse_region(data, size);
	parse_peer(data, size);
	return 0;
}
