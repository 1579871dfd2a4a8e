/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* The objects that programs hold. The library has no C++ runtime. */
#pragma once

#include <cstdlib>

#include <rdmaxx/handle.hpp>

#include "log.hpp"

namespace rpma
{

template <typename T> void destroy(T *object)
{
	object->~T();
	free(object);
}

template <typename T> using Box = rdmaxx::Handle<T, destroy<T>>;

/* Empty if memory has run out. */
template <typename T, typename... Arguments>
Box<T> make(Arguments &...arguments)
{
	void *const memory = malloc(sizeof(T));

	if (!memory) {
		LOG(ERROR, "out of memory");
		return {};
	}
	return Box<T>(new (memory) T{ arguments... });
}

/* Gives the program what make() made. */
template <typename T> int hand_over(Box<T> object, T **out)
{
	if (!object)
		return RPMA_E_NOMEM;
	*out = object.leak();
	return 0;
}

/* What becomes of an object whose close() fails. The API fixes it by type. */
enum class OnFailure { destroy, keep };

/* Ends the program's object, with its close() if that can fail. */
template <typename T>
int dispose(T **object_ptr, OnFailure on_failure = OnFailure::destroy)
{
	int code = 0;

	if (!object_ptr)
		return RPMA_E_INVAL;
	if (!*object_ptr)
		return 0;
	if constexpr (requires(T & object) { object.close(); })
		code = (*object_ptr)->close();
	if (!code || on_failure == OnFailure::destroy)
		destroy(rdmaxx::take(*object_ptr));
	return code;
}

/* Stores what @read finds in @object: a member, or a method's value. */
template <typename T, typename Out, typename Member>
int get(const T *object, Member T::*read, Out *out)
{
	if (!object || !out)
		return RPMA_E_INVAL;
	if constexpr (requires { (object->*read)(); })
		*out = (object->*read)();
	else
		*out = object->*read;
	return 0;
}

} // namespace rpma
