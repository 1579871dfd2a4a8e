/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* One object for each file, that lasts while any of its users does. */
#pragma once

#include <map>

#include "descriptors.hpp"

namespace p9rdmad
{

/* For any thread. */
template <typename T> class PerFile {
public:
	/* Makes it from @arguments if there is none. */
	template <typename... Arguments>
	std::shared_ptr<T> get(FileId file, Arguments &&...arguments)
	{
		const std::lock_guard lock(mutex_);

		if (objects_.size() >= sweep_at_) {
			std::erase_if(objects_, [](const auto &entry) {
				return entry.second.expired();
			});
			sweep_at_ = 2 * objects_.size() + 16;
		}

		std::weak_ptr<T> &known = objects_[file];
		std::shared_ptr<T> object = known.lock();

		if (!object)
			known = object = std::make_shared<T>(
				std::forward<Arguments>(arguments)...);
		return object;
	}

	bool has(FileId file)
	{
		const std::lock_guard lock(mutex_);
		const auto found = objects_.find(file);

		return found != objects_.end() && !found->second.expired();
	}

private:
	std::mutex mutex_;
	std::map<FileId, std::weak_ptr<T>> objects_;
	size_t sweep_at_ = 0;
};

} // namespace p9rdmad
