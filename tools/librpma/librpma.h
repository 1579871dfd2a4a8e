/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/*
 * librpma: remote memory access and messages over RDMA. See librpma(3).
 *
 * A function that returns int gives 0 or an RPMA_E_ code. Unless it says
 * otherwise, it refuses a NULL pointer with RPMA_E_INVAL, and stores nothing
 * when it fails. One that ends an object takes the address of its pointer,
 * clears that, and does nothing if it is clear already.
 */
#ifndef LIBRPMA_H
#define LIBRPMA_H 1

#include <infiniband/verbs.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

struct rpma_conn;
struct rpma_conn_cfg;
struct rpma_conn_req;
struct rpma_cq;
struct rpma_ep;
struct rpma_mr_local;
struct rpma_mr_remote;
struct rpma_peer;
struct rpma_peer_cfg;
struct rpma_srq;
struct rpma_srq_cfg;

/* Errors */

#define RPMA_E_UNKNOWN (-100000)
#define RPMA_E_NOSUPP (-100001)
#define RPMA_E_PROVIDER (-100002) /* the log has the cause */
#define RPMA_E_NOMEM (-100003)
#define RPMA_E_INVAL (-100004)
#define RPMA_E_NO_COMPLETION (-100005)
#define RPMA_E_NO_EVENT (-100006)
#define RPMA_E_AGAIN (-100007)
#define RPMA_E_SHARED_CHANNEL (-100008)
#define RPMA_E_NOT_SHARED_CHNL (-100009)

const char *rpma_err_2str(int code);

/* Logging */

enum rpma_log_level {
	RPMA_LOG_DISABLED = -1,
	RPMA_LOG_LEVEL_FATAL = 0,
	RPMA_LOG_LEVEL_ERROR = 1,
	RPMA_LOG_LEVEL_WARNING = 2,
	RPMA_LOG_LEVEL_NOTICE = 3,
	RPMA_LOG_LEVEL_INFO = 4,
	RPMA_LOG_LEVEL_DEBUG = 5,
};

enum rpma_log_threshold {
	RPMA_LOG_THRESHOLD = 0, /* what is logged at all */
	RPMA_LOG_THRESHOLD_AUX = 1, /* what of that also goes to stderr */
	RPMA_LOG_THRESHOLD_MAX = 2,
};

/* Any thread may call it. The formatted message ends in a newline. */
typedef void rpma_log_function(enum rpma_log_level level, const char *file,
			       const int line, const char *function,
			       const char *format, ...);

#define RPMA_LOG_USE_DEFAULT_FUNCTION (NULL)

int rpma_log_set_function(rpma_log_function *function);
int rpma_log_set_threshold(enum rpma_log_threshold which,
			   enum rpma_log_level level);
int rpma_log_get_threshold(enum rpma_log_threshold which,
			   enum rpma_log_level *level);

/* Devices and peers */

enum rpma_util_ibv_context_type {
	RPMA_UTIL_IBV_CONTEXT_LOCAL = 0, /* the device that has the address */
	RPMA_UTIL_IBV_CONTEXT_REMOTE = 1, /* the device that reaches it */
};

int rpma_utils_get_ibv_context(const char *addr,
			       enum rpma_util_ibv_context_type type,
			       struct ibv_context **device_ptr);
int rpma_utils_ibv_context_is_odp_capable(struct ibv_context *device,
					  int *capable);

int rpma_peer_new(struct ibv_context *device, struct rpma_peer **peer_ptr);
/* Keeps the peer if it fails, as it does while anything made from it lives. */
int rpma_peer_delete(struct rpma_peer **peer_ptr);

/* What one side tells the other about its platform */

int rpma_peer_cfg_new(struct rpma_peer_cfg **cfg_ptr);
int rpma_peer_cfg_delete(struct rpma_peer_cfg **cfg_ptr);
int rpma_peer_cfg_set_direct_write_to_pmem(struct rpma_peer_cfg *cfg,
					   bool supported);
int rpma_peer_cfg_get_direct_write_to_pmem(const struct rpma_peer_cfg *cfg,
					   bool *supported);
int rpma_peer_cfg_get_descriptor_size(const struct rpma_peer_cfg *cfg,
				      size_t *desc_size);
int rpma_peer_cfg_get_descriptor(const struct rpma_peer_cfg *cfg, void *desc);
int rpma_peer_cfg_from_descriptor(const void *desc, size_t desc_size,
				  struct rpma_peer_cfg **cfg_ptr);

/* Memory regions */

#define RPMA_MR_USAGE_READ_SRC 0x01
#define RPMA_MR_USAGE_READ_DST 0x02
#define RPMA_MR_USAGE_WRITE_SRC 0x04
#define RPMA_MR_USAGE_WRITE_DST 0x08
#define RPMA_MR_USAGE_FLUSH_TYPE_VISIBILITY 0x10
#define RPMA_MR_USAGE_FLUSH_TYPE_PERSISTENT 0x20
#define RPMA_MR_USAGE_SEND 0x40
#define RPMA_MR_USAGE_RECV 0x80

int rpma_mr_reg(struct rpma_peer *peer, void *ptr, size_t size, int usage,
		struct rpma_mr_local **mr_ptr);
/* Keeps the region if it fails. */
int rpma_mr_dereg(struct rpma_mr_local **mr_ptr);
int rpma_mr_get_ptr(const struct rpma_mr_local *mr, void **ptr);
int rpma_mr_get_size(const struct rpma_mr_local *mr, size_t *size);
/* @advice and @flags are those of ibv_advise_mr(3). */
int rpma_mr_advise(struct rpma_mr_local *mr, size_t offset, size_t len,
		   int advice, uint32_t flags);

/* A descriptor is a key to the memory: give it only to those you trust. */
int rpma_mr_get_descriptor_size(const struct rpma_mr_local *mr,
				size_t *desc_size);
int rpma_mr_get_descriptor(const struct rpma_mr_local *mr, void *desc);
int rpma_mr_remote_from_descriptor(const void *desc, size_t desc_size,
				   struct rpma_mr_remote **mr_ptr);
int rpma_mr_remote_delete(struct rpma_mr_remote **mr_ptr);
int rpma_mr_remote_get_size(const struct rpma_mr_remote *mr, size_t *size);
int rpma_mr_remote_get_flush_type(const struct rpma_mr_remote *mr,
				  int *flush_usage);

/* Shared receive queues */

int rpma_srq_cfg_new(struct rpma_srq_cfg **cfg_ptr);
int rpma_srq_cfg_delete(struct rpma_srq_cfg **cfg_ptr);
int rpma_srq_cfg_set_rq_size(struct rpma_srq_cfg *cfg, uint32_t size);
int rpma_srq_cfg_get_rq_size(const struct rpma_srq_cfg *cfg, uint32_t *size);
int rpma_srq_cfg_set_rcq_size(struct rpma_srq_cfg *cfg, uint32_t size);
int rpma_srq_cfg_get_rcq_size(const struct rpma_srq_cfg *cfg, uint32_t *size);

/* A NULL @cfg means the defaults. */
int rpma_srq_new(struct rpma_peer *peer, struct rpma_srq_cfg *cfg,
		 struct rpma_srq **srq_ptr);
int rpma_srq_delete(struct rpma_srq **srq_ptr);
/* Stores NULL if rcq_size was 0. */
int rpma_srq_get_rcq(const struct rpma_srq *srq, struct rpma_cq **rcq_ptr);

/* Settings for new connections */

#define RPMA_DEFAULT_TIMEOUT_MS 1000

int rpma_conn_cfg_new(struct rpma_conn_cfg **cfg_ptr);
int rpma_conn_cfg_delete(struct rpma_conn_cfg **cfg_ptr);
int rpma_conn_cfg_set_timeout(struct rpma_conn_cfg *cfg, int timeout_ms);
int rpma_conn_cfg_get_timeout(const struct rpma_conn_cfg *cfg, int *timeout_ms);
int rpma_conn_cfg_set_sq_size(struct rpma_conn_cfg *cfg, uint32_t size);
int rpma_conn_cfg_get_sq_size(const struct rpma_conn_cfg *cfg, uint32_t *size);
int rpma_conn_cfg_set_rq_size(struct rpma_conn_cfg *cfg, uint32_t size);
int rpma_conn_cfg_get_rq_size(const struct rpma_conn_cfg *cfg, uint32_t *size);
int rpma_conn_cfg_set_cq_size(struct rpma_conn_cfg *cfg, uint32_t size);
int rpma_conn_cfg_get_cq_size(const struct rpma_conn_cfg *cfg, uint32_t *size);
int rpma_conn_cfg_set_rcq_size(struct rpma_conn_cfg *cfg, uint32_t size);
int rpma_conn_cfg_get_rcq_size(const struct rpma_conn_cfg *cfg, uint32_t *size);
int rpma_conn_cfg_set_compl_channel(struct rpma_conn_cfg *cfg, bool shared);
int rpma_conn_cfg_get_compl_channel(const struct rpma_conn_cfg *cfg,
				    bool *shared);
int rpma_conn_cfg_set_srq(struct rpma_conn_cfg *cfg, struct rpma_srq *srq);
int rpma_conn_cfg_get_srq(const struct rpma_conn_cfg *cfg,
			  struct rpma_srq **srq_ptr);

/* Listening and connecting. A NULL @cfg means the defaults. */

/* What is received may be padded, and is only as honest as its sender. */
struct rpma_conn_private_data {
	void *ptr;
	uint8_t len;
};

int rpma_ep_listen(struct rpma_peer *peer, const char *addr, const char *port,
		   struct rpma_ep **ep_ptr);
/* Keeps the endpoint if it fails. */
int rpma_ep_shutdown(struct rpma_ep **ep_ptr);
int rpma_ep_get_fd(const struct rpma_ep *ep, int *fd);
int rpma_ep_next_conn_req(struct rpma_ep *ep, const struct rpma_conn_cfg *cfg,
			  struct rpma_conn_req **req_ptr);

int rpma_conn_req_new(struct rpma_peer *peer, const char *addr,
		      const char *port, const struct rpma_conn_cfg *cfg,
		      struct rpma_conn_req **req_ptr);
/* Rejects a request that came from an endpoint. */
int rpma_conn_req_delete(struct rpma_conn_req **req_ptr);
int rpma_conn_req_get_private_data(const struct rpma_conn_req *req,
				   struct rpma_conn_private_data *pdata);
/* Ends the request even if it fails. @pdata may be NULL. */
int rpma_conn_req_connect(struct rpma_conn_req **req_ptr,
			  const struct rpma_conn_private_data *pdata,
			  struct rpma_conn **conn_ptr);

/* Connections */

enum rpma_conn_event {
	RPMA_CONN_UNDEFINED = -1,
	RPMA_CONN_ESTABLISHED = 0,
	RPMA_CONN_CLOSED = 1,
	RPMA_CONN_LOST = 2,
	RPMA_CONN_REJECTED = 3,
	RPMA_CONN_UNREACHABLE = 4,
};

const char *rpma_utils_conn_event_2str(enum rpma_conn_event event);

int rpma_conn_next_event(struct rpma_conn *conn, enum rpma_conn_event *event);
int rpma_conn_get_event_fd(const struct rpma_conn *conn, int *fd);
int rpma_conn_get_private_data(const struct rpma_conn *conn,
			       struct rpma_conn_private_data *pdata);
int rpma_conn_get_qp_num(const struct rpma_conn *conn, uint32_t *qp_num);
int rpma_conn_apply_remote_peer_cfg(struct rpma_conn *conn,
				    const struct rpma_peer_cfg *cfg);
int rpma_conn_disconnect(struct rpma_conn *conn);
int rpma_conn_delete(struct rpma_conn **conn_ptr);

/*
 * Operations. Each returns once it is queued; @op_context comes back as its
 * completion's wr_id. A range outside its region is RPMA_E_INVAL. For an empty
 * read, write, send or receive, the regions may be NULL and the offsets 0.
 */

#define RPMA_F_COMPLETION_ON_ERROR 0x1
#define RPMA_F_COMPLETION_ALWAYS 0x3

#define RPMA_ATOMIC_WRITE_ALIGNMENT 8

enum rpma_flush_type {
	RPMA_FLUSH_TYPE_PERSISTENT = 0,
	RPMA_FLUSH_TYPE_VISIBILITY = 1,
};

int rpma_read(struct rpma_conn *conn, struct rpma_mr_local *dst,
	      size_t dst_offset, const struct rpma_mr_remote *src,
	      size_t src_offset, size_t len, int flags, const void *op_context);
int rpma_write(struct rpma_conn *conn, struct rpma_mr_remote *dst,
	       size_t dst_offset, const struct rpma_mr_local *src,
	       size_t src_offset, size_t len, int flags,
	       const void *op_context);
int rpma_write_with_imm(struct rpma_conn *conn, struct rpma_mr_remote *dst,
			size_t dst_offset, const struct rpma_mr_local *src,
			size_t src_offset, size_t len, int flags, uint32_t imm,
			const void *op_context);
int rpma_atomic_write(struct rpma_conn *conn, struct rpma_mr_remote *dst,
		      size_t dst_offset, const char src[8], int flags,
		      const void *op_context);
int rpma_flush(struct rpma_conn *conn, struct rpma_mr_remote *dst,
	       size_t dst_offset, size_t len, enum rpma_flush_type type,
	       int flags, const void *op_context);

int rpma_send(struct rpma_conn *conn, const struct rpma_mr_local *src,
	      size_t offset, size_t len, int flags, const void *op_context);
int rpma_send_with_imm(struct rpma_conn *conn, const struct rpma_mr_local *src,
		       size_t offset, size_t len, int flags, uint32_t imm,
		       const void *op_context);
int rpma_recv(struct rpma_conn *conn, struct rpma_mr_local *dst, size_t offset,
	      size_t len, const void *op_context);
int rpma_srq_recv(struct rpma_srq *srq, struct rpma_mr_local *dst,
		  size_t offset, size_t len, const void *op_context);
/* For the first message. Here @dst may not be NULL. */
int rpma_conn_req_recv(struct rpma_conn_req *req, struct rpma_mr_local *dst,
		       size_t offset, size_t len, const void *op_context);

/* Completions. A queue belongs to its connection or shared receive queue. */

#define RPMA_W_WAIT_FOR_COMPLETION 1 /* no function looks at it */

int rpma_conn_get_cq(const struct rpma_conn *conn, struct rpma_cq **cq_ptr);

/**
 * rpma_conn_get_rcq - get a connection's receive completion queue
 * @conn: the connection
 * @rcq_ptr: gets the queue, or NULL if the connection has none of its own
 *
 * A connection has one if it was configured with an rcq_size above 0, unless
 * its shared receive queue has one. The queue lasts as long as @conn.
 *
 * Return: 0 on success; RPMA_E_INVAL if @conn or @rcq_ptr is NULL.
 */
int rpma_conn_get_rcq(const struct rpma_conn *conn, struct rpma_cq **rcq_ptr);

/* @count may be NULL if @max is 1. */
int rpma_cq_get_wc(struct rpma_cq *cq, int max, struct ibv_wc *wc, int *count);
/* Take every completion before waiting again. */
int rpma_cq_wait(struct rpma_cq *cq);
int rpma_cq_get_fd(const struct rpma_cq *cq, int *fd);

/* For queues that share a channel. @is_rcq may be NULL. */
int rpma_conn_wait(struct rpma_conn *conn, int flags, struct rpma_cq **cq_ptr,
		   bool *is_rcq);
int rpma_conn_get_compl_fd(const struct rpma_conn *conn, int *fd);

#ifdef __cplusplus
}
#endif

#endif /* LIBRPMA_H */
