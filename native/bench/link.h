// The generator's sockets: TCP, Unix, TLS or UDP, connected to the server and never blocking.
#ifndef BENCH_LINK_H
#define BENCH_LINK_H

#include <openssl/ssl.h>
#include <stddef.h>

struct link {
  int fd;
  SSL *tls;
};

// Connects a SOCK_STREAM or SOCK_DGRAM socket. link_poll reports its events by owner.
void link_open(struct link *link, int type, void *owner);
void link_close(struct link *link);

// Sends from *sent onwards until all has gone or the socket is full, and advances *sent.
void link_send(struct link *link, const char *bytes, size_t size, size_t *sent);

// Lends what has arrived until the next call, and returns its size: 0 if there is nothing.
size_t link_receive(struct link *link, const char **bytes);

// Calls on_ready for each link with news, if any. Events are edge-triggered, which costs the least:
// on_ready must receive until nothing is left, or until nothing more is due.
void link_poll(void (*on_ready)(void *owner));

#endif
