// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/*
 * Sends each word to the server, and prints the answer.
 *
 *	cc client.c $(pkg-config --cflags --libs librpma)
 */
#include <stdio.h>
#include <string.h>

#include "common.h"

int main(int argc, char **argv)
{
	static struct side side;
	enum rpma_conn_event event;
	struct rpma_conn_req *req;

	if (argc < 3)
		errx(2, "needs ADDRESS PORT [WORD...]");
	for (int i = 3; i < argc; i++)
		if (!*argv[i] || strlen(argv[i]) > MESSAGE_MAX)
			errx(2, "a word has 1 to %d bytes", MESSAGE_MAX);

	side_open(&side, argv[1], RPMA_UTIL_IBV_CONTEXT_REMOTE);
	check(rpma_conn_req_new(side.peer, argv[1], argv[2], side.cfg, &req));
	side_connect(&side, &req);

	for (int i = 3; i < argc; i++) {
		memcpy(&side.buffer[OUTBOX], argv[i], strlen(argv[i]));
		/* Be ready for the answer before asking. */
		check(rpma_recv(side.conn, side.mr, INBOX, MESSAGE_MAX, NULL));
		side_send(&side, strlen(argv[i]));
		printf("%.*s\n", (int)complete(side.rcq), &side.buffer[INBOX]);
	}

	/* An empty message asks the server to disconnect. */
	check(rpma_send(side.conn, NULL, 0, 0, RPMA_F_COMPLETION_ON_ERROR,
			NULL));
	check(rpma_conn_next_event(side.conn, &event));
	side_close(&side);
	return event != RPMA_CONN_CLOSED;
}
