// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
#include "keys.hpp"

#include <infiniband/mlx5dv.h>

#include "ifc.hpp"

namespace card
{
namespace
{

/* The bits of a UMR entry's mask that mlx5dv.h lacks. */
constexpr u64 mask_page_size = 1 << 1, mask_pd = 1 << 7,
	      mask_remote_invalidation = 1 << 8, mask_local_read = 1 << 17;
constexpr u8 fail_if_in_use = 1 << 5, fail_if_free = 2 << 5;
constexpr size_t octoword = 16, context_size = 64;

} // namespace

Segments parse_segments(ConstBytes list)
{
	Segments segments;

	for (size_t at = 0; at < list.size(); at += sizeof(mlx5_wqe_data_seg)) {
		/* The top bit allows padding, which we never add. */
		const u32 length = get(list, at, 4) & 0x7fffffff;
		const u32 key = get(list, at + 4, 4);

		if (key == MLX5_INVALID_LKEY)
			break;
		segments.push_back({ length ? length : 1U << 31, key,
				     get(list, at + 8, 8) });
	}
	return segments;
}

u64 length_of(const Segments &segments)
{
	u64 length = 0;

	for (const Segment &segment : segments)
		length += segment.length;
	return length;
}

/* Takes the fields of @context that @mask names. */
void Keys::apply(Key &key, u64 mask, ConstBytes context)
{
	const auto take = [&](u64 bit, auto &field, u64 value) {
		if (mask & bit)
			field = value;
	};
	const auto allow = [&](u64 bit, Access access, bool allowed) {
		take(bit, key.access,
		     (key.access & ~access) | (allowed ? access : 0));
	};

	take(MLX5_WQE_UMR_CTRL_MKEY_MASK_FREE, key.free,
	     GET(mkc, context, free));
	take(MLX5_WQE_UMR_CTRL_MKEY_MASK_MKEY, key.variant,
	     GET(mkc, context, mkey_7_0));
	take(MLX5_WQE_UMR_CTRL_MKEY_MASK_START_ADDR, key.start,
	     GET(mkc, context, start_addr));
	take(MLX5_WQE_UMR_CTRL_MKEY_MASK_LEN, key.length,
	     GET(mkc, context, len));
	take(mask_page_size, key.log_page_size,
	     GET(mkc, context, log_page_size));
	take(mask_pd, key.pd, GET(mkc, context, pd));
	take(mask_remote_invalidation, key.remotely_invalidated,
	     GET(mkc, context, en_rinval));
	allow(mask_local_read, local_read, GET(mkc, context, lr));
	allow(MLX5_WQE_UMR_CTRL_MKEY_MASK_ACCESS_LOCAL_WRITE, local_write,
	      GET(mkc, context, lw));
	allow(MLX5_WQE_UMR_CTRL_MKEY_MASK_ACCESS_REMOTE_READ, remote_read,
	      GET(mkc, context, rr));
	allow(MLX5_WQE_UMR_CTRL_MKEY_MASK_ACCESS_REMOTE_WRITE, remote_write,
	      GET(mkc, context, rw));
}

/* Only the kernel's regions can be invalidated by a peer, or have no pages. */
void Keys::note_registration(u32 index, const Key &key)
{
	if (key.free)
		return;
	late_regions_.erase(index);
	if (key.mode == MLX5_MKC_ACCESS_MODE_MTT && !key.remotely_invalidated &&
	    domains_with_queue_pairs_.contains(key.pd))
		late_regions_[index] = { key.pd, index << 8 | key.variant };
}

bool Keys::was_a_late_region(u32 pd, u32 number)
{
	const Key *key = keys_.find(number >> 8);
	const auto late = late_regions_.find(number >> 8);

	return (!key || key->free) && late != late_regions_.end() &&
	       late->second == std::pair(pd, number);
}

u32 Keys::create(u32 index, ConstBytes in)
{
	const ConstBytes context =
		PART(create_mkey_in, in, memory_key_mkey_entry);
	Key key{};

	apply(key, ~0ULL, context);
	key.mode = GET(mkc, context, access_mode_4_2) << 2 |
		   GET(mkc, context, access_mode_1_0);
	key.any_address = GET(mkc, context, length64);
	key.updatable = GET(mkc, context, umr_en);
	key.capacity = GET(mkc, context, translations_octword_size) * octoword;
	append(key.translation, PART(create_mkey_in, in, klm_pas_mtt));
	if (key.mode > MLX5_MKC_ACCESS_MODE_KLMS)
		throw Fault("a memory key has the unknown mode {}", key.mode);
	note_registration(index, key);
	return keys_.add(index, std::move(key));
}

bool Keys::refuse(u32 key, const char *why, Tolerance needed)
{
	host_.report(Fault("key {:#x} {}", key, why), needed);
	return false;
}

const char *Keys::objection(u32 pd, Access access, const Segment &segment)
{
	const Key *key = keys_.find(segment.key >> 8);

	if (!key || key->variant != (segment.key & 0xff))
		return "does not exist";
	if (key->free)
		return "has been invalidated";
	if (key->pd != pd)
		return "is in another protection domain";
	if (!(key->access & access))
		return "does not allow that access";

	const u64 offset = segment.address - key->start;

	if (!key->any_address &&
	    (offset > key->length || segment.length > key->length - offset))
		return "does not cover those bytes";
	return nullptr;
}

bool Keys::allows(u32 pd, Access access, const Segment &segment)
{
	const char *why = objection(pd, access, segment);

	if (!why)
		return true;
	if (access & (remote_read | remote_write))
		return refuse(segment.key, why, Tolerance::remote_keys);
	if (was_a_late_region(pd, segment.key))
		return refuse(segment.key,
			      "was deregistered before its queue pair had gone",
			      Tolerance::late_regions);
	return refuse(segment.key, why);
}

// NOLINTBEGIN(misc-no-recursion): a key may be a list of other keys' segments
bool Keys::move(const Key &key, Access access, u64 address, Bytes bytes)
{
	const bool writes = access & (local_write | remote_write);
	const u64 page_size = 1ULL << key.log_page_size;

	if (key.mode == MLX5_MKC_ACCESS_MODE_KLMS)
		return copy(key.pd, writes ? local_write : local_read,
			    parse_segments(key.translation),
			    address - key.start, bytes);
	while (!bytes.empty()) {
		u64 dma = address, length = bytes.size();

		if (key.mode == MLX5_MKC_ACCESS_MODE_MTT) {
			const u64 page =
				address / page_size - key.start / page_size;

			dma = (get(key.translation, 8 * page, 8) & ~0xffULL) +
			      address % page_size;
			length = std::min(length,
					  page_size - address % page_size);
		}
		if (writes)
			host_.write(dma, bytes.first(length));
		else
			host_.read(dma, bytes.first(length));
		bytes = bytes.subspan(length);
		address += length;
	}
	return true;
}

bool Keys::copy(u32 pd, Access access, const Segment &segment, u64 offset,
		Bytes bytes)
{
	const Segment part = { static_cast<u32>(bytes.size()), segment.key,
			       segment.address + offset };

	return bytes.empty() ||
	       (allows(pd, access, part) &&
		move(keys_[part.key >> 8], access, part.address, bytes));
}

bool Keys::copy(u32 pd, Access access, const Segments &list, u64 offset,
		Bytes bytes)
{
	for (const Segment &segment : list) {
		const u64 skipped = std::min<u64>(offset, segment.length);
		const u64 length =
			std::min(bytes.size(), segment.length - skipped);

		if (!copy(pd, access, segment, skipped, bytes.first(length)))
			return false;
		offset -= skipped;
		bytes = bytes.subspan(length);
	}
	if (!bytes.empty())
		throw Fault("a list of segments is {} bytes short",
			    bytes.size());
	return true;
}
// NOLINTEND(misc-no-recursion)

bool Keys::update(u32 pd, u32 number, ConstBytes entry)
{
	const auto control = peek<mlx5_wqe_umr_ctrl_seg>(entry);
	const ConstBytes context = slice(entry, sizeof(control), context_size);
	const ConstBytes rest = from(entry, sizeof(control) + context_size);
	const size_t length = be16toh(control.klm_octowords) * octoword;
	const bool has_offset = control.flags &
				MLX5_WQE_UMR_CTRL_FLAG_TRNSLATION_OFFSET;
	const size_t offset = has_offset ?
				      (get(control.rsvd1, 0, 4) << 16 |
				       be16toh(control.translation_offset)) *
					      octoword :
				      0;
	Key *key = keys_.find(number >> 8);

	if (!key || !key->updatable)
		return refuse(number, "cannot be registered or invalidated");
	if (control.flags & (key->free ? fail_if_free : fail_if_in_use))
		return refuse(number, key->free ? "is not registered" :
						  "is still registered");
	if (offset + length > (key->capacity + 63) / 64 * 64)
		return refuse(number, "is too small for that registration");
	apply(*key, be64toh(control.mkey_mask), context);
	note_registration(number >> 8, *key);
	if (!length)
		return true;
	key->translation.resize(has_offset ? std::max(key->translation.size(),
						      offset + length) :
					     length);

	const Bytes list = slice(Bytes(key->translation), offset, length);

	if (!(control.flags & MLX5_WQE_UMR_CTRL_FLAG_INLINE))
		return copy(pd, local_read, parse_segments(rest), 0, list);
	/* The count is rounded up to 64 bytes, and the entry need not be. */
	std::copy_n(rest.begin(), std::min(rest.size(), length), list.begin());
	return true;
}

bool Keys::invalidate(u32 pd, u32 number)
{
	Key *key = keys_.find(number >> 8);

	if (!key || key->variant != (number & 0xff) || key->pd != pd ||
	    !key->remotely_invalidated)
		return refuse(number, "is not for the peer to invalidate",
			      Tolerance::remote_keys);
	key->free = true;
	return true;
}

} // namespace card
