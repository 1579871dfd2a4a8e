/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* Writing JSON. */
#pragma once

#include "text.hpp"

namespace rdmaxx_stat
{

/* Rises when a member is removed or changes its meaning. */
constexpr char json_version[] = "1";

/* An object or an array, whose values are given as JSON. */
class Json {
public:
	Json &add(const String &value)
	{
		items_ += items_.empty() ? "" : ",";
		items_ += value;
		return *this;
	}

	Json &add(const String &key, const String &value)
	{
		return add(json_string(key) + ':' + value);
	}

	String object() const
	{
		return '{' + items_ + '}';
	}

	String array() const
	{
		return '[' + items_ + ']';
	}

private:
	String items_;
};

} // namespace rdmaxx_stat
