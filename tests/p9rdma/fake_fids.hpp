/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/*
 * The 9P core's choice of fids' numbers. A test chooses its own, and each is sent as
 * it is, unless the transport held that number or has given the fid another.
 */
#pragma once

#include <algorithm>
#include <map>
#include <set>

#include "message.hpp"

class FakeFids {
public:
	explicit FakeFids(std::set<uint32_t> &held) : held_(held)
	{
	}

	/* As the core would send it. */
	ninep::Message begin(ninep::Message request)
	{
		using namespace ninep;

		if (numbers_.empty() && held_.empty())
			return request;

		const int type = request.type();
		const bool makes = type == Twalk || type == Txattrwalk;

		if (makes && request.get(11, 4) != request.word())
			choose(request.get(11, 4));
		if (type == Tattach)
			choose(request.word());
		if (makes || type == Tlink || type == Trename)
			translate(request, 11);
		if (type == Trenameat)
			translate(request, 13 + request.get(11, 2));
		translate(request, 7);
		return request;
	}

	void finish(const ninep::Message &request)
	{
		if (request.size() == 11 && (request.type() == ninep::Tclunk ||
					     request.type() == ninep::Tremove))
			numbers_.erase(request.word());
	}

	uint32_t reserve()
	{
		return *held_.insert(lowest_free()).first;
	}

	void renumber(uint32_t number, uint32_t held)
	{
		const auto found = find(number);

		numbers_[found == numbers_.end() ? number : found->first] =
			held;
	}

private:
	using Numbers = std::map<uint32_t, uint32_t>;

	Numbers::iterator find(uint32_t number)
	{
		return std::ranges::find(numbers_, number,
					 &Numbers::value_type::second);
	}

	/* Above any that a test chooses. */
	uint32_t lowest_free()
	{
		uint32_t number = 1 << 20;

		while (held_.contains(number) || find(number) != numbers_.end())
			number++;
		return number;
	}

	void choose(uint32_t fid)
	{
		numbers_.erase(fid);
		if (held_.contains(fid))
			numbers_.emplace(fid, lowest_free());
	}

	void translate(ninep::Message &request, size_t offset)
	{
		if (offset + 4 > request.size())
			return;

		const auto found = numbers_.find(request.get(offset, 4));

		if (found != numbers_.end())
			request.set(offset, 4, found->second);
	}

	std::set<uint32_t> &held_;
	Numbers numbers_; /* by the test's, where they differ */
};
