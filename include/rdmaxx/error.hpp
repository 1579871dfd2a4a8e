/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* Every cause of failure, with its errno and its words for the log. */
#pragma once

#include <rdmaxx.h>

// clang-format off
#define RDMAXX_ERRORS(X) \
	X(bug, EIO, "internal error") \
	X(no_memory, ENOMEM, "out of memory") \
	X(dma_map, EIO, "DMA mapping failed") \
	X(no_region, ENOMEM, "the device has no memory region left") \
	X(registration, EIO, "memory registration failed") \
	X(post, EIO, "the device refused a work request") \
	X(queue_pair, EIO, "cannot create a queue pair") \
	X(device_too_small, EIO, "the device's queues are too short") \
	X(no_receives, ENOMEM, "cannot post the first Receives") \
	X(accept, EIO, "the connection manager refused to accept") \
	X(closed, ENOTCONN, "the connection is closed") \
	X(bad_address, EINVAL, "not an IPv4 or IPv6 address") \
	X(bad_port, EINVAL, "port must be 1 to 65535") \
	X(bad_depth, EINVAL, "sq and rq must be 1 to 65535") \
	X(bad_timeout, EINVAL, "timeout must be at least 1 ms") \
	X(privport_denied, EACCES, "privport needs CAP_NET_BIND_SERVICE") \
	X(privport_taken, EADDRINUSE, "no privileged port is free") \
	X(no_route, ENETUNREACH, "no route to the server") \
	X(no_device, ENODEV, "no RDMA device on the route to the server") \
	X(no_neighbour, ETIMEDOUT, "timed out: no host has that address") \
	X(no_answer, ETIMEDOUT, "timed out: the server did not answer") \
	X(unreachable, EHOSTUNREACH, "the server cannot be reached") \
	X(refused, ECONNREFUSED, "refused: nothing serves that port") \
	X(not_allowed, EACCES, "the server does not allow this client's address") \
	X(needs_privport, EACCES, "the server demands a privileged port, and none is free") \
	X(server_full, EUSERS, "the server has all the mounts that it allows") \
	X(server_failed, ECONNRESET, "the server could not set up; see its log") \
	X(bad_terms, EPROTO, "the server answered with impossible terms") \
	X(interrupted, EINTR, "interrupted") \
	X(disconnected, ECONNRESET, "the server closed the connection") \
	X(flushed, ECONNRESET, "the server closed the connection, or the device failed it") \
	X(device_removed, ENODEV, "the RDMA device was removed") \
	X(link_failed, EIO, "the link failed") \
	X(link_silent, ETIMEDOUT, "the link has gone silent") \
	X(forced, ENOTCONN, "closed by umount -f") \
	X(bad_buffer, EFAULT, "the caller's buffer is not accessible") \
	X(unknown_tag, EPROTO, "a reply has an unknown or repeated tag") \
	X(reply_size, EPROTO, "a reply's size is not what arrived") \
	X(reply_too_large, EPROTO, "a reply is larger than what was asked for") \
	X(reply_type, EPROTO, "a reply's type does not match its request") \
	X(reply_errno, EPROTO, "an error reply has no valid error") \
	X(truncated, EPROTO, "the message ends too soon") \
	X(version, EPROTO, "unsupported protocol version") \
	X(procedure, EPROTO, "unknown or retired procedure") \
	X(discriminator, EPROTO, "a list marker is neither 0 nor 1") \
	X(segment_wraps, EPROTO, "a segment wraps around the address space") \
	X(too_many_chunks, EPROTO, "too many chunks in a list") \
	X(position, EPROTO, "a Read chunk has an impossible position") \
	X(long_call, EPROTO, "RDMA_NOMSG and a position-zero chunk go together") \
	X(xid_mismatch, EPROTO, "the header's XID is not the message's") \
	X(direction, EPROTO, "the message is not a call") \
	X(reads_forbidden, EPROTO, "a Read chunk, but RDMA Read is not allowed") \
	X(not_eligible, EPROTO, "a Read chunk holds an argument that must be inline") \
	X(call_too_large, EMSGSIZE, "the call exceeds the largest message") \
	X(header_too_large, E2BIG, "the chunk lists would not fit in a reply") \
	X(chunk_too_small, E2BIG, "a chunk is too small for the reply") \
	X(no_reply_chunk, E2BIG, "a long reply, but no Reply chunk") \
	X(dropped, EIO, "the server dropped a call without replying") \
	X(stalled, ETIMEDOUT, "the client has stalled an RDMA Read or a reply") \
	X(geometry, EINVAL, "the context is not whole groups of the RcvArray") \
	X(buffer_shape, EINVAL, "the buffer is unaligned, empty or too long") \
	X(buffer_wraps, EOVERFLOW, "the buffer wraps around the address space") \
	X(buffer_unmapped, EBUSY, "the buffer was unmapped during the call") \
	X(pin_limit, ENOMEM, "too many pages are pinned") \
	X(no_entries, ENOSPC, "no RcvArray entry is left") \
	X(tid_malformed, EINVAL, "a TID names no entry, or there are too many") \
	X(tid_not_held, EBADF, "a TID is not the caller's")
// clang-format on

namespace rdmaxx
{

enum class [[nodiscard]] Error : u8{ none,
#define RDMAXX_ERROR_NAME(name, code, text) name,
				     RDMAXX_ERRORS(RDMAXX_ERROR_NAME)
#undef RDMAXX_ERROR_NAME
};

struct ErrorInfo {
	int code;
	const char *text;
};

inline constexpr ErrorInfo error_table[] = { { 0, "no error" },
#define RDMAXX_ERROR_INFO(name, code, text) { RDMAXX_##code, text },
					     RDMAXX_ERRORS(RDMAXX_ERROR_INFO)
#undef RDMAXX_ERROR_INFO
};

/* 0 or a negative errno. For the boundary only. */
constexpr int to_errno(Error error)
{
	return -error_table[static_cast<u8>(error)].code;
}

constexpr const char *describe(Error error)
{
	return error_table[static_cast<u8>(error)].text;
}

/* For a broken invariant of ours, never for a peer's mistake. */
inline Error broken(const char *file = __builtin_FILE(),
		    int line = __builtin_LINE())
{
	rdmaxx_broken(file, line);
	return Error::bug;
}

} // namespace rdmaxx
