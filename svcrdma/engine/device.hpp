/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/*
 * What the connections on one RDMA device share. It is made for the first of them
 * and ends with the last, whose ID holds up the device's removal until then.
 */
#pragma once

#include <rdmaxx/device.hpp>
#include <rdmaxx/list.hpp>
#include <rdmaxx/lock.hpp>

#include "shared_receives.hpp"

namespace svcrdma
{

class Devices;

class Device : Immovable {
public:
	const rdmaxx_device_limits &limits() const
	{
		return limits_;
	}

	/* Null on iWARP. */
	ib_pd *shared_pd() const
	{
		return shared_pd_.get();
	}

	/* May sleep. For a new connection: the shared one, or else one in @own. */
	Result<ib_pd *> domain_for(Handle<ib_pd, rdmaxx_pd_destroy> &own) const;
	/* The interrupt vector for a new connection. */
	u32 next_vector();
	/* Both may sleep. A place in a queue of that @kind, made if need be. */
	Result<SharedReference> get_receives(const SharedReceives::Kind &kind);
	void put_receives(SharedReceives &shared);
	/* May sleep. Drops a reference. */
	static void put(Device *device);

	Device *next = nullptr;

private:
	friend Devices;

	Error init(Devices &owner, const rdmaxx_endpoint *endpoint);
	SharedReference find_or_add(const SharedReceives::Kind &kind,
				    Box<SharedReceives> &fresh);

	Devices *owner_ = nullptr;
	ib_device *device_ = nullptr;
	rdmaxx_device_limits limits_{};
	Handle<ib_pd, rdmaxx_pd_destroy> shared_pd_;
	Locked<BoxList<SharedReceives>> receives_;
	u32 references_ = 0; /* under the owner's lock */
	u32 connections_made_ = 0; /* atomic */
};

using DeviceReference = Handle<Device, Device::put>;

/* The devices that have connections. */
class Devices {
public:
	Error init()
	{
		return all_.init();
	}

	/* May sleep. The device that @endpoint is on. */
	Result<DeviceReference> get(const rdmaxx_endpoint *endpoint);

private:
	friend Device;

	DeviceReference find_or_add(const ib_device *wanted,
				    Box<Device> &fresh);

	Locked<BoxList<Device>> all_;
};

} // namespace svcrdma
