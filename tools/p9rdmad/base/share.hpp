/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* Limits that let one mount have much, and keep something for every other. */
#pragma once

#include <cstdint>
#include <mutex>
#include <utility>

namespace p9rdmad
{

/* Each mount is sure of @guaranteed units, and competes for those in @common. */
class Pool {
public:
	Pool(uint64_t guaranteed, uint64_t common)
		: guaranteed_(guaranteed), common_(static_cast<int64_t>(common))
	{
	}

private:
	friend class Share;

	const uint64_t guaranteed_;
	std::mutex mutex_;
	int64_t common_; /* below 0 if the last server had lent more */
};

/* What one mount holds of a pool. For any thread. */
class Share {
public:
	explicit Share(Pool &pool) : pool_(pool)
	{
	}

	/* A mount can borrow three quarters of what the others have left. */
	[[nodiscard]] bool take(uint64_t units, bool insists = false)
	{
		const std::lock_guard own(mutex_);
		const uint64_t debt = borrowed(held_ + units);

		if (const uint64_t more = debt - borrowed(held_)) {
			const std::lock_guard common(pool_.mutex_);
			const int64_t left =
				pool_.common_ - static_cast<int64_t>(more);

			if (!insists && static_cast<int64_t>(debt) > 3 * left)
				return false;
			pool_.common_ = left;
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
		const uint64_t debt = borrowed(held_);

		held_ -= units;
		if (debt) {
			const std::lock_guard common(pool_.mutex_);

			pool_.common_ +=
				static_cast<int64_t>(debt - borrowed(held_));
		}
	}

private:
	uint64_t borrowed(uint64_t held) const
	{
		return held > pool_.guaranteed_ ? held - pool_.guaranteed_ : 0;
	}

	Pool &pool_;
	std::mutex mutex_;
	uint64_t held_ = 0;
};

/* Units of a share, for as long as this lives. False if they were refused. */
class Charge {
public:
	Charge() = default;

	Charge(Share &share, uint64_t units)
		: share_(share.take(units) ? &share : nullptr), units_(units)
	{
	}

	static Charge granted(Share &share, uint64_t units)
	{
		Charge charge;

		share.take_anyway(units);
		charge.share_ = &share;
		charge.units_ = units;
		return charge;
	}

	Charge(Charge &&other) noexcept
		: share_(std::exchange(other.share_, nullptr)),
		  units_(other.units_)
	{
	}

	Charge &operator=(Charge other) noexcept
	{
		std::swap(share_, other.share_);
		std::swap(units_, other.units_);
		return *this;
	}

	~Charge()
	{
		if (share_)
			share_->give_back(units_);
	}

	explicit operator bool() const
	{
		return share_;
	}

private:
	Share *share_ = nullptr;
	uint64_t units_ = 0;
};

} // namespace p9rdmad
