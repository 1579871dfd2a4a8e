/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/*
 * Every cause of failure: X(name, errno, words for the log). Valid as C and as
 * C++. The name is a file in errors/ in sysfs, and so is an interface.
 */
#ifndef RDMAXX_ERROR_H
#define RDMAXX_ERROR_H

/* clang-format off */
/* In any module */
#define RDMAXX_BASE_ERRORS(X) \
	X(bug, EIO, "internal error") \
	X(no_memory, ENOMEM, "out of memory") \
	X(truncated, EPROTO, "the message ends too soon")

/* In both transports */
#define RDMAXX_TRANSPORT_ERRORS(X) \
	X(dma_map, EIO, "DMA mapping failed") \
	X(no_region, ENOMEM, "the device has no memory region left") \
	X(registration, EIO, "memory registration failed") \
	X(post, EIO, "the device refused a work request") \
	X(queue_pair, EIO, "cannot create a queue pair") \
	X(device_too_small, EIO, "the device's queues are too short") \
	X(server_full, EUSERS, "the server has all the mounts that it allows") \
	X(device_removed, ENODEV, "the RDMA device was removed") \
	X(link_failed, EIO, "the link failed") \
	X(call_too_large, EMSGSIZE, "the call exceeds the largest message")

/* In work that is done for a user's call */
#define RDMAXX_CALLER_ERRORS(X) \
	X(interrupted, EINTR, "interrupted") \
	X(bad_buffer, EFAULT, "the caller's buffer is not accessible")

/* In a client's connection */
#define RDMAXX_CLIENT_ERRORS(X) \
	X(bad_address, EINVAL, "not an IPv4 or IPv6 address") \
	X(privport_denied, EACCES, "privport needs CAP_NET_BIND_SERVICE") \
	X(privport_taken, EADDRINUSE, "no privileged port is free") \
	X(no_route, ENETUNREACH, "no route to the server") \
	X(no_device, ENODEV, "no RDMA device on the route to the server") \
	X(no_neighbour, ETIMEDOUT, "timed out: no host has that address") \
	X(no_answer, ETIMEDOUT, "timed out: the server did not answer") \
	X(unreachable, EHOSTUNREACH, "the server cannot be reached") \
	X(refused, ECONNREFUSED, "refused: nothing serves that port") \
	X(disconnected, ECONNRESET, "the server closed the connection") \
	X(flushed, ECONNRESET, "the server closed the connection, or the device failed it") \
	X(link_silent, ETIMEDOUT, "the link has gone silent")

#define RDMAXX_NFS_ERRORS(X) \
	X(no_receives, ENOMEM, "cannot post the first Receives") \
	X(accept, EIO, "the connection manager refused to accept") \
	X(overrun, EPROTO, "the client sent more calls than it has credits") \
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
	X(header_too_large, E2BIG, "the chunk lists would not fit in a reply") \
	X(chunk_too_small, E2BIG, "a chunk is too small for the reply") \
	X(no_reply_chunk, E2BIG, "a long reply, but no Reply chunk") \
	X(dropped, EIO, "the server dropped a call without replying") \
	X(stalled, ETIMEDOUT, "the client has stalled an RDMA Read or a reply") \
	X(misplaced_read, EIO, "nfsd would return the wrong bytes for this READ")

#define RDMAXX_9P_ERRORS(X) \
	X(bad_port, EINVAL, "port must be 1 to 65535") \
	X(bad_depth, EINVAL, "sq and rq must be 1 to 65535") \
	X(bad_timeout, EINVAL, "timeout must be at least 1 ms") \
	X(not_allowed, EACCES, "the server does not allow this client's address") \
	X(needs_privport, EACCES, "the server demands a privileged port, and none is free") \
	X(server_failed, ECONNRESET, "the server could not set up; see its log") \
	X(server_busy, EBUSY, "the server is still finishing the last connection's requests") \
	X(bad_terms, EPROTO, "the server answered with impossible terms") \
	X(forced, ENOTCONN, "closed by umount -f") \
	X(gave_up, ETIMEDOUT, "the server did not come back within reconnect_timeout_s") \
	X(stale, ESTALE, "the server cannot find a file again") \
	X(lock_lost, EIO, "the server has lost a lock") \
	X(data_lost, EIO, "the server may have lost data that was not synced") \
	X(writeback, EIO, "writes that were gathered have not reached their file") \
	X(never_answered, EIO, "a request was sent again and again, and never answered") \
	X(unknown_tag, EPROTO, "a reply has an unknown or repeated tag") \
	X(reply_size, EPROTO, "a reply's size is not what arrived") \
	X(reply_too_large, EPROTO, "a reply is larger than what was asked for") \
	X(reply_type, EPROTO, "a reply's type does not match its request") \
	X(reply_errno, EPROTO, "an error reply has no valid error") \
	X(impossible_reply, EIO, "a reply says what cannot be so") \
	X(needs_v9fs, EPROTONOSUPPORT, "the server lacks the requests that this file system needs")

#define RDMAXX_TID_ERRORS(X) \
	X(geometry, EINVAL, "the context is not whole groups of the RcvArray") \
	X(buffer_shape, EINVAL, "the buffer is unaligned, empty or too long") \
	X(buffer_wraps, EOVERFLOW, "the buffer wraps around the address space") \
	X(buffer_unmapped, EBUSY, "the buffer was unmapped during the call") \
	X(pin_limit, ENOMEM, "too many pages are pinned") \
	X(no_entries, ENOSPC, "no RcvArray entry is left") \
	X(tid_malformed, EINVAL, "a TID names no entry, or there are too many") \
	X(tid_not_held, EBADF, "a TID is not the caller's")

/* What each module counts. */
#define SVCRDMA_ERRORS(X) \
	RDMAXX_BASE_ERRORS(X) RDMAXX_TRANSPORT_ERRORS(X) RDMAXX_NFS_ERRORS(X)
#define P9RDMA_ERRORS(X) \
	RDMAXX_BASE_ERRORS(X) RDMAXX_TRANSPORT_ERRORS(X) \
	RDMAXX_CALLER_ERRORS(X) RDMAXX_CLIENT_ERRORS(X) RDMAXX_9P_ERRORS(X)
#define EXP_RCV_ERRORS(X) \
	RDMAXX_BASE_ERRORS(X) RDMAXX_CALLER_ERRORS(X) RDMAXX_TID_ERRORS(X)

/* "closed" is never counted: whoever closed the connection gave the cause. */
#define RDMAXX_ERRORS(X) \
	X(closed, ENOTCONN, "the connection is closed") \
	SVCRDMA_ERRORS(X) RDMAXX_CALLER_ERRORS(X) RDMAXX_CLIENT_ERRORS(X) \
	RDMAXX_9P_ERRORS(X) RDMAXX_TID_ERRORS(X)

#ifdef __cplusplus
#define RDMAXX_ERROR_ID(name, ...) name,
enum class [[nodiscard]] rdmaxx_error : unsigned int {
	none, RDMAXX_ERRORS(RDMAXX_ERROR_ID)
};
#else
#define RDMAXX_ERROR_ID(name, ...) RDMAXX_ERROR_##name,
enum rdmaxx_error {
	RDMAXX_ERROR_none, RDMAXX_ERRORS(RDMAXX_ERROR_ID) RDMAXX_NR_ERRORS
};
#endif
#undef RDMAXX_ERROR_ID
/* clang-format on */

#endif /* RDMAXX_ERROR_H */
