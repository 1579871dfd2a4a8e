/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* Numbers, text and descriptors, as one process of ours gives them to another. */
#pragma once

#include <bit>
#include <cstring>
#include <map>
#include <vector>

#include "key.hpp"

namespace p9rdmad
{

/* Of all that one server leaves to the next, which drops any other. */
constexpr uint64_t archive_format = 1;

/* It borrows the descriptors. */
class Saver {
public:
	template <typename... Fields> void put(const Fields &...fields)
	{
		(put_one(fields), ...);
	}

	/* As they lie in memory. */
	template <typename... Values> void put_plain(const Values &...values)
	{
		static_assert((std::is_trivially_copyable_v<Values> && ...));
		((bytes += bytes_of(values)), ...);
	}

	/* An object that may be null, or met again. Calls @save the first time. */
	template <typename Save> void put_shared(const void *object, Save save)
	{
		const auto [known, is_new] =
			shared_.try_emplace(object, shared_.size());

		put(known->second);
		if (is_new)
			save();
	}

	std::string bytes;
	std::vector<int> fds;

private:
	void put_one(uint64_t number)
	{
		put_plain(number);
	}

	void put_one(std::string_view text)
	{
		put_one(text.size());
		bytes += text;
	}

	void put_one(const Fd &fd)
	{
		fds.push_back(fd.get());
	}

	std::map<const void *, uint64_t> shared_ = { { nullptr, 0 } };
};

/* Throws std::runtime_error at what no Saver would have written. */
class Loader {
public:
	explicit Loader(std::string bytes, std::vector<Fd> fds = {})
		: bytes_(std::move(bytes)), fds_(std::move(fds))
	{
	}

	template <typename T = uint64_t> T number()
	{
		return static_cast<T>(plain<uint64_t>());
	}

	template <typename T> T plain()
	{
		std::array<char, sizeof(T)> bytes;

		take(sizeof(T)).copy(bytes.data(), sizeof(T));
		return std::bit_cast<T>(bytes);
	}

	std::string text()
	{
		return std::string(take(number()));
	}

	Fd fd()
	{
		require(next_fd_ < fds_.size());
		return std::move(fds_[next_fd_++]);
	}

	bool is_at_end() const
	{
		return at_ == bytes_.size();
	}

	/* Calls @load, which makes a shared_ptr<T>, the first time. */
	template <typename T, typename Load>
	std::shared_ptr<T> shared(Load load)
	{
		const uint64_t index = number();

		if (index == shared_.size()) {
			shared_.emplace_back();

			const std::shared_ptr<T> made = load();

			shared_[index] = { made, &typeid(T) };
			return made;
		}
		if (!index)
			return nullptr;
		require(index < shared_.size() &&
			shared_[index].type == &typeid(T) &&
			!shared_[index].object.expired());
		return std::static_pointer_cast<T>(
			shared_[index].object.lock());
	}

	static void require(bool holds)
	{
		if (!holds)
			throw std::runtime_error("it is damaged");
	}

private:
	struct Shared {
		std::weak_ptr<void> object; /* it must go when its mount does */
		const std::type_info *type = nullptr;
	};

	std::string_view take(size_t length)
	{
		require(length <= bytes_.size() - at_);
		at_ += length;
		return std::string_view(bytes_).substr(at_ - length, length);
	}

	const std::string bytes_;
	size_t at_ = 0;
	std::vector<Fd> fds_;
	size_t next_fd_ = 0;
	std::vector<Shared> shared_{ 1 };
};

} // namespace p9rdmad
