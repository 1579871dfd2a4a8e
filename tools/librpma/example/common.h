/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* What the example's client and server share. */
#include <err.h>
#include <librpma.h>

#define MESSAGE_MAX 256

/* One registered buffer, with room for a message in each direction. */
struct side {
	struct rpma_peer *peer;
	struct rpma_conn_cfg *cfg;
	struct rpma_mr_local *mr;
	struct rpma_conn *conn;
	struct rpma_cq *cq, *rcq;
	char buffer[2 * MESSAGE_MAX];
};

enum { INBOX = 0, OUTBOX = MESSAGE_MAX };

static inline void check(int code)
{
	if (code)
		errx(1, "%s", rpma_err_2str(code));
}

static inline void side_open(struct side *side, const char *addr,
			     enum rpma_util_ibv_context_type type)
{
	struct ibv_context *device;

	/* Show the cause of a failure. By default it goes only to syslog. */
	check(rpma_log_set_threshold(RPMA_LOG_THRESHOLD_AUX,
				     RPMA_LOG_LEVEL_WARNING));
	check(rpma_utils_get_ibv_context(addr, type, &device));
	check(rpma_peer_new(device, &side->peer));
	check(rpma_mr_reg(side->peer, side->buffer, sizeof(side->buffer),
			  RPMA_MR_USAGE_SEND | RPMA_MR_USAGE_RECV, &side->mr));

	/* Receives get a queue of their own, so that each wait has one job. */
	check(rpma_conn_cfg_new(&side->cfg));
	check(rpma_conn_cfg_set_rcq_size(side->cfg, 1));
}

static inline void side_connect(struct side *side, struct rpma_conn_req **req)
{
	enum rpma_conn_event event;

	check(rpma_conn_req_connect(req, NULL, &side->conn));
	check(rpma_conn_next_event(side->conn, &event));
	if (event != RPMA_CONN_ESTABLISHED)
		errx(1, "%s", rpma_utils_conn_event_2str(event));
	check(rpma_conn_get_cq(side->conn, &side->cq));
	check(rpma_conn_get_rcq(side->conn, &side->rcq));
}

/* Sleeps until the next completion, and returns its length. */
static inline uint32_t complete(struct rpma_cq *cq)
{
	struct ibv_wc wc;
	int code;

	while ((code = rpma_cq_get_wc(cq, 1, &wc, NULL)) ==
	       RPMA_E_NO_COMPLETION)
		check(rpma_cq_wait(cq));
	check(code);
	if (wc.status != IBV_WC_SUCCESS)
		errx(1, "%s", ibv_wc_status_str(wc.status));
	return wc.byte_len;
}

static inline void side_send(struct side *side, size_t len)
{
	check(rpma_send(side->conn, side->mr, OUTBOX, len,
			RPMA_F_COMPLETION_ALWAYS, NULL));
	complete(side->cq);
}

static inline void side_close(struct side *side)
{
	check(rpma_conn_delete(&side->conn));
	check(rpma_conn_cfg_delete(&side->cfg));
	check(rpma_mr_dereg(&side->mr));
	check(rpma_peer_delete(&side->peer));
}
