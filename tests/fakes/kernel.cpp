// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
#include "kernel.hpp"

#include <cstring>
#include <map>
#include <memory>

FakeKernel kernel;

struct page {
	std::shared_ptr<u8> block;
	u8 *address;
	long references;
	long mappings = 0;
};

struct rdmaxx_lock {};

namespace
{

/* What fresh memory holds, so that nothing can count on zeros. */
constexpr int poison = 0xaa;

std::map<const u8 *, page> pages_by_address;

bool allocation_fails(const char *what)
{
	kernel.may_sleep();
	if (kernel.fails(what))
		return true;
	kernel.allocations++;
	return false;
}

} // namespace

bool FakeKernel::fails(const char *what)
{
	if (!countdown || (filter && std::strcmp(filter, what) != 0) ||
	    --countdown)
		return false;
	failed = what;
	return true;
}

void FakeKernel::fail_call(long n, const char *only)
{
	countdown = n;
	filter = only;
	failed = nullptr;
}

void FakeKernel::get_page(page *page)
{
	page->references++;
}

void FakeKernel::count_mappings(page *page, long change)
{
	page->mappings += change;
}

bool FakeKernel::in_one_run(const page *before, const page *after)
{
	const size_t index =
		(after->address - after->block.get()) / RDMAXX_PAGE_SIZE;

	return after->block == before->block &&
	       after->address == before->address + RDMAXX_PAGE_SIZE &&
	       index % RDMAXX_RUN_PAGES;
}

void rdmaxx_broken(const char *file, int line)
{
	if (!kernel.broken_expected)
		std::fprintf(stderr, "broken invariant at %s:%d\n", file, line);
	REQUIRE(kernel.broken_expected);
	kernel.broken_expected = false;
}

u64 rdmaxx_now_us()
{
	return kernel.now_us;
}

void *rdmaxx_alloc(size_t size)
{
	if (allocation_fails("alloc"))
		return nullptr;
	kernel.held++;
	return std::memset(std::malloc(size), poison, size);
}

void rdmaxx_free(void *memory)
{
	kernel.held--;
	std::free(memory);
}

static bool allocate_pages(page **pages, u32 count, const char *what)
{
	if (allocation_fails(what))
		return false;

	const size_t size = size_t{ count } * RDMAXX_PAGE_SIZE;
	const std::shared_ptr<u8> block(
		static_cast<u8 *>(std::aligned_alloc(RDMAXX_PAGE_SIZE, size)),
		std::free);

	std::memset(block.get(), poison, size);
	for (size_t at = 0; at < size; at += RDMAXX_PAGE_SIZE) {
		u8 *address = block.get() + at;

		*pages++ = &(pages_by_address[address] = { block, address, 1 });
		kernel.held++;
	}
	return true;
}

bool rdmaxx_pages_alloc(page **pages, u32 count, int node)
{
	kernel.last_node = node;
	return allocate_pages(pages, count, "pages");
}

bool rdmaxx_pages_try_alloc(page **pages, u32 count, int node)
{
	kernel.last_node = node;
	return !kernel.fragmented && allocate_pages(pages, count, "run");
}

void rdmaxx_page_put(page *page)
{
	const u8 *address = page->address;

	if (--page->references)
		return;
	REQUIRE(!page->mappings);
	kernel.held--;
	pages_by_address.erase(address);
}

void rdmaxx_pages_get(page *const *pages, u32 count)
{
	while (count--)
		kernel.get_page(*pages++);
}

void rdmaxx_pages_put(page *const *pages, u32 count)
{
	while (count--)
		rdmaxx_page_put(*pages++);
}

bool rdmaxx_page_is_shared(page *page)
{
	return page->references > 1;
}

u8 *rdmaxx_page_address(page *page)
{
	return page->address;
}

page *rdmaxx_page_of(const void *address)
{
	const size_t offset =
		reinterpret_cast<size_t>(address) % RDMAXX_PAGE_SIZE;

	return &pages_by_address.at(static_cast<const u8 *>(address) - offset);
}

rdmaxx_lock *rdmaxx_lock_create()
{
	return static_cast<rdmaxx_lock *>(rdmaxx_alloc(sizeof(rdmaxx_lock)));
}

void rdmaxx_lock_destroy(rdmaxx_lock *lock)
{
	rdmaxx_free(lock);
}

void rdmaxx_lock_acquire(rdmaxx_lock *lock)
{
	REQUIRE(lock && !kernel.locked);
	kernel.locked = true;
}

void rdmaxx_lock_release(rdmaxx_lock *)
{
	REQUIRE(kernel.locked);
	kernel.locked = false;
}
