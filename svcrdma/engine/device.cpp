// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
#include "device.hpp"

namespace svcrdma
{

/*
 * On iWARP a Read's sink is open to the writes of every peer in its protection
 * domain. So there, each connection has a domain of its own.
 */
Error Device::init(Devices &owner, const rdmaxx_endpoint *endpoint)
{
	owner_ = &owner;
	device_ = rdmaxx_device_of(endpoint);
	rdmaxx_query_device(endpoint, &limits_);
	if (limits_.read_needs_region)
		return Error::none;
	CHECK(receives_.init());
	shared_pd_.reset(rdmaxx_pd_create(device_));
	return shared_pd_ ? Error::none : Error::queue_pair;
}

Result<ib_pd *> Device::domain_for(Handle<ib_pd, rdmaxx_pd_destroy> &own) const
{
	if (shared_pd_)
		return shared_pd_.get();
	own.reset(rdmaxx_pd_create(device_));
	if (!own)
		return Error::queue_pair;
	return own.get();
}

u32 Device::next_vector()
{
	return choose_vector(limits_, __atomic_fetch_add(&connections_made_, 1,
							 __ATOMIC_RELAXED));
}

/* Takes @fresh only if it adds it. */
SharedReference Device::find_or_add(const SharedReceives::Kind &kind,
				    Box<SharedReceives> &fresh)
{
	auto all = receives_.lock();
	SharedReceives *found = all->front();

	while (found && !found->has_room_for(kind))
		found = found->next;
	if (!found && fresh) {
		found = fresh.get();
		all->push_front(move(fresh));
	}
	if (found)
		write_once(found->connections_, found->connections_ + 1);
	return SharedReference(found);
}

Result<SharedReference> Device::get_receives(const SharedReceives::Kind &kind)
{
	Box<SharedReceives> fresh;

	if (SharedReference found = find_or_add(kind, fresh))
		return found;
	fresh = TRY(make_box<SharedReceives>());
	CHECK(fresh->init(*this, kind));
	return find_or_add(kind, fresh);
}

void Device::put_receives(SharedReceives &shared)
{
	Box<SharedReceives>
		last; /* first, so that it is freed after the unlock */
	auto all = receives_.lock();

	write_once(shared.connections_, shared.connections_ - 1);
	if (!shared.connections_)
		last = all->remove(&shared);
}

void Device::put(Device *device)
{
	Box<Device> last; /* first, so that it is freed after the unlock */
	auto all = device->owner_->all_.lock();

	if (!--device->references_)
		last = all->remove(device);
}

/* Takes @fresh only if it adds it. */
DeviceReference Devices::find_or_add(const ib_device *wanted,
				     Box<Device> &fresh)
{
	auto all = all_.lock();
	Device *found = all->front();

	while (found && found->device_ != wanted)
		found = found->next;
	if (!found && fresh) {
		found = fresh.get();
		all->push_front(move(fresh));
	}
	if (found)
		found->references_++;
	return DeviceReference(found);
}

Result<DeviceReference> Devices::get(const rdmaxx_endpoint *endpoint)
{
	const ib_device *wanted = rdmaxx_device_of(endpoint);
	Box<Device> fresh;

	if (DeviceReference found = find_or_add(wanted, fresh))
		return found;
	fresh = TRY(make_box<Device>());
	CHECK(fresh->init(*this, endpoint));
	return find_or_add(wanted, fresh);
}

} // namespace svcrdma
