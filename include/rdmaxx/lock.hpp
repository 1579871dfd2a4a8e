/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* The kernel's locks, held for a scope. */
#pragma once

#include <rdmaxx/handle.hpp>
#include <rdmaxx/result.hpp>

namespace rdmaxx
{

class [[nodiscard]] MutexGuard : Immovable {
public:
	explicit MutexGuard(mutex *held) : mutex_(held)
	{
		rdmaxx_mutex_lock(mutex_);
	}

	~MutexGuard()
	{
		rdmaxx_mutex_unlock(mutex_);
	}

private:
	mutex *const mutex_;
};

/* State that can be reached only with its spinlock held. */
template <typename T> class Locked {
public:
	/* While one lives, do not sleep, allocate or take another. */
	class [[nodiscard]] Guard : Immovable {
	public:
		explicit Guard(Locked &owner) : owner_(owner)
		{
			rdmaxx_lock_acquire(owner_.lock_.get());
		}

		~Guard()
		{
			rdmaxx_lock_release(owner_.lock_.get());
		}

		T *operator->() const
		{
			return &owner_.state_;
		}

		T &operator*() const
		{
			return owner_.state_;
		}

	private:
		Locked &owner_;
	};

	/* May sleep. Must succeed before the first lock(). */
	Error init()
	{
		lock_.reset(rdmaxx_lock_create());
		return lock_ ? Error::none : Error::no_memory;
	}

	Guard lock()
	{
		return Guard(*this);
	}

private:
	Handle<rdmaxx_lock, rdmaxx_lock_destroy> lock_;
	T state_;
};

} // namespace rdmaxx
