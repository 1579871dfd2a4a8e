// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* The host's fake of the kernel's XArray. */
#include <map>

#include <rdmaxx/xarray.h>

#include "kernel.hpp"

struct xarray : std::map<u64, void *> {};

xarray *rdmaxx_xa_create()
{
	return kernel.fails("alloc") ? nullptr : new xarray;
}

void rdmaxx_xa_destroy(xarray *array)
{
	REQUIRE(array->empty());
	delete array;
}

void *rdmaxx_xa_load(xarray *array, u64 index)
{
	const auto found = array->find(index);

	return found == array->end() ? nullptr : found->second;
}

void *rdmaxx_xa_find(xarray *array, u64 *index)
{
	const auto found = array->lower_bound(*index);

	if (found == array->end())
		return nullptr;
	*index = found->first;
	return found->second;
}

bool rdmaxx_xa_store(xarray *array, u64 index, void *entry)
{
	kernel.may_sleep();
	return !kernel.fails("alloc") && array->emplace(index, entry).second;
}

void *rdmaxx_xa_erase(xarray *array, u64 index)
{
	const auto found = array->extract(index);

	return found ? found.mapped() : nullptr;
}
