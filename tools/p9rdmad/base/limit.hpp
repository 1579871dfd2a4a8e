/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* Limits that let one mount have much, and keep something for every other. */
#pragma once

#include <cstdint>
#include <mutex>
#include <utility>

namespace p9rdmad
{

/* Each mount is sure of @guaranteed units, and competes for those in @common. */
class Limit {
public:
	Limit(uint64_t guaranteed, uint64_t common)
		: guaranteed_(guaranteed), common_(static_cast<int64_t>(common))
	{
	}

private:
	friend class MountLimit;

	const uint64_t guaranteed_;
	std::mutex mutex_;
	int64_t common_; /* below 0 if the last server had granted more */
};

/* What one mount holds of a limit. For any thread. */
class MountLimit {
public:
	explicit MountLimit(Limit &limit) : limit_(limit)
	{
	}

	/* A mount can be charged three quarters of what the others have left. */
	[[nodiscard]] bool take(uint64_t units, bool insists = false)
	{
		const std::lock_guard own(mutex_);
		const uint64_t excess = beyond_guarantee(held_ + units);

		if (const uint64_t more = excess - beyond_guarantee(held_)) {
			const std::lock_guard common(limit_.mutex_);
			const int64_t left =
				limit_.common_ - static_cast<int64_t>(more);

			if (!insists && static_cast<int64_t>(excess) > 3 * left)
				return false;
			limit_.common_ = left;
		}
		held_ += units;
		return true;
	}

	/* For what the last server had granted. */
	void take_anyway(uint64_t units)
	{
		(void)take(units, true);
	}

	void give_back(uint64_t units)
	{
		const std::lock_guard own(mutex_);
		const uint64_t excess = beyond_guarantee(held_);

		held_ -= units;
		if (excess) {
			const std::lock_guard common(limit_.mutex_);

			limit_.common_ += static_cast<int64_t>(
				excess - beyond_guarantee(held_));
		}
	}

private:
	uint64_t beyond_guarantee(uint64_t held) const
	{
		return held > limit_.guaranteed_ ? held - limit_.guaranteed_ :
						   0;
	}

	Limit &limit_;
	std::mutex mutex_;
	uint64_t held_ = 0;
};

/* Units of a mount's limit, for as long as this lives. False if they were refused. */
class Charge {
public:
	Charge() = default;

	Charge(MountLimit &mount_limit, uint64_t units)
		: limit_(mount_limit.take(units) ? &mount_limit : nullptr),
		  units_(units)
	{
	}

	static Charge granted(MountLimit &mount_limit, uint64_t units)
	{
		Charge charge;

		mount_limit.take_anyway(units);
		charge.limit_ = &mount_limit;
		charge.units_ = units;
		return charge;
	}

	Charge(Charge &&other) noexcept
		: limit_(std::exchange(other.limit_, nullptr)),
		  units_(other.units_)
	{
	}

	Charge &operator=(Charge other) noexcept
	{
		std::swap(limit_, other.limit_);
		std::swap(units_, other.units_);
		return *this;
	}

	~Charge()
	{
		if (limit_)
			limit_->give_back(units_);
	}

	explicit operator bool() const
	{
		return limit_;
	}

private:
	MountLimit *limit_ = nullptr;
	uint64_t units_ = 0;
};

} // namespace p9rdmad
