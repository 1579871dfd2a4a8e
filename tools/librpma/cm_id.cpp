// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* Addresses, and the devices and routes that they lead to. */
#include "cm_id.hpp"

#include <netdb.h>

using namespace rpma;

namespace
{

using Address = rdmaxx::Handle<rdma_addrinfo, rdma_freeaddrinfo>;

/* Call it with errno set. */
const char *device_hint()
{
	return errno == ENODEV || errno == EADDRNOTAVAIL ?
		       "; no RDMA device serves that address (see 'rdma link')" :
		       "";
}

int look_up(const char *addr, const char *port, int flags, Address &address)
{
	rdma_addrinfo hints = {};
	rdma_addrinfo *found;

	/* getaddrinfo() would quietly keep the low 16 bits. */
	if (port && strtoul(port, nullptr, 10) > UINT16_MAX)
		return FAIL(INVAL, "port '%s' is not from 0 to 65535", port);

	hints.ai_flags = flags;
	hints.ai_qp_type = IBV_QPT_RC;
	hints.ai_port_space = RDMA_PS_TCP;

	const int error = rdma_getaddrinfo(addr, port, &hints, &found);

	if (!error) {
		address.reset(found);
		return 0;
	}
	if (error == -1 || error == EAI_SYSTEM)
		return FAIL(PROVIDER, "rdma_getaddrinfo() of '%s': %m%s", addr,
			    device_hint());
	return FAIL(PROVIDER, "rdma_getaddrinfo() of '%s', port '%s': %s", addr,
		    port ? port : "", gai_strerror(error));
}

int open_events(CmId &cm)
{
	cm.channel.reset(rdma_create_event_channel());
	if (cm.channel)
		return 0;
	return FAIL(
		PROVIDER, "rdma_create_event_channel(): %m%s",
		errno == ENODEV || errno == ENOENT ?
			"; there is no RDMA device, or rdma_ucm is not loaded" :
			"");
}

int create(CmId &cm)
{
	rdma_cm_id *id;

	PASS_ON(open_events(cm));
	if (rdma_create_id(cm.channel.get(), &id, nullptr, RDMA_PS_TCP))
		return FAIL(PROVIDER, "rdma_create_id(): %m");
	cm.id.reset(id);
	return 0;
}

/* Whether the step under way ends in @wanted. If not, errno says why. */
bool ends_in(const CmId &cm, rdma_cm_event_type wanted)
{
	rdma_cm_event *event;

	/* The step's own timeout ends this. */
	while (rdma_get_cm_event(cm.channel.get(), &event))
		if (errno != EINTR)
			return false;

	const bool arrived = event->event == wanted;
	const int error = event->status < 0 ? -event->status : ENODEV;

	if (release(event))
		return false;
	if (!arrived)
		errno = error;
	return arrived;
}

} // namespace

int CmId::bind(const char *addr, const char *port)
{
	Address address;

	PASS_ON(create(*this));
	PASS_ON(look_up(addr, port, RAI_PASSIVE, address));
	if (rdma_bind_addr(id.get(), address->ai_src_addr))
		return FAIL(PROVIDER, "rdma_bind_addr() to '%s', port %s: %m%s",
			    addr, port ? port : "0", device_hint());
	return 0;
}

int CmId::resolve(const char *addr, const char *port, int timeout_ms)
{
	Address address;

	PASS_ON(create(*this));
	PASS_ON(look_up(addr, port, 0, address));
	if (rdma_resolve_addr(id.get(), address->ai_src_addr,
			      address->ai_dst_addr, timeout_ms) ||
	    !ends_in(*this, RDMA_CM_EVENT_ADDR_RESOLVED))
		return FAIL(PROVIDER, "rdma_resolve_addr() of '%s': %m%s", addr,
			    device_hint());
	return 0;
}

int CmId::adopt(Owned<rdma_cm_id> request)
{
	PASS_ON(open_events(*this));
	if (rdma_migrate_id(request.get(), channel.get()))
		return FAIL(PROVIDER, "rdma_migrate_id(): %m");
	id = rdmaxx::move(request);
	return 0;
}

int CmId::find_route(int timeout_ms) const
{
	if (rdma_resolve_route(id.get(), timeout_ms) ||
	    !ends_in(*this, RDMA_CM_EVENT_ROUTE_RESOLVED))
		return FAIL(PROVIDER, "rdma_resolve_route() in %d ms: %m",
			    timeout_ms);
	return 0;
}

int CmId::next_event(Owned<rdma_cm_event> &event) const
{
	rdma_cm_event *next;

	if (!rdma_get_cm_event(channel.get(), &next)) {
		event.reset(next);
		return 0;
	}
	if (errno == EAGAIN || errno == ENODATA)
		return RPMA_E_NO_EVENT;
	return FAIL(PROVIDER, "rdma_get_cm_event(): %m");
}

int rpma_utils_get_ibv_context(const char *addr,
			       rpma_util_ibv_context_type type,
			       ibv_context **device_ptr)
{
	CmId cm;

	if (!addr || !device_ptr)
		return RPMA_E_INVAL;
	if (as_int(type) == RPMA_UTIL_IBV_CONTEXT_LOCAL)
		PASS_ON(cm.bind(addr, nullptr));
	else if (as_int(type) == RPMA_UTIL_IBV_CONTEXT_REMOTE)
		PASS_ON(cm.resolve(addr, nullptr, RPMA_DEFAULT_TIMEOUT_MS));
	else
		return RPMA_E_INVAL;

	if (!cm.id->verbs)
		return FAIL(
			PROVIDER,
			"'%s' is a wildcard or loopback address, and names no RDMA device",
			addr);
	/* librdmacm keeps the device open after the identifier is gone. */
	*device_ptr = cm.id->verbs;
	return 0;
}
