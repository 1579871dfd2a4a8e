// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/*
 * Answers each of one client's messages in capitals, until an empty one.
 *
 *	cc server.c $(pkg-config --cflags --libs librpma)
 */
#include <ctype.h>
#include <stdio.h>

#include "common.h"

int main(int argc, char **argv)
{
	static struct side side;
	struct rpma_conn_req *req;
	struct rpma_ep *ep;
	uint32_t len;

	if (argc != 3)
		errx(2, "needs ADDRESS PORT");
	side_open(&side, argv[1], RPMA_UTIL_IBV_CONTEXT_LOCAL);
	check(rpma_ep_listen(side.peer, argv[1], argv[2], &ep));
	fputs("listening\n", stderr);
	check(rpma_ep_next_conn_req(ep, side.cfg, &req));
	/* The client may send as soon as it is accepted. */
	check(rpma_conn_req_recv(req, side.mr, INBOX, MESSAGE_MAX, NULL));
	side_connect(&side, &req);

	while ((len = complete(side.rcq))) {
		const unsigned char *in = (void *)&side.buffer[INBOX];

		for (uint32_t i = 0; i < len; i++)
			side.buffer[OUTBOX + i] = toupper(in[i]);
		check(rpma_recv(side.conn, side.mr, INBOX, MESSAGE_MAX, NULL));
		side_send(&side, len);
	}

	check(rpma_conn_disconnect(side.conn));
	check(rpma_ep_shutdown(&ep));
	side_close(&side);
	return 0;
}
