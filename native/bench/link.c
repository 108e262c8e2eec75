#include "link.h"

#include <errno.h>
#include <fcntl.h>
#include <netinet/tcp.h>
#include <openssl/err.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <unistd.h>

#include "common.h"
#include "load.h"

enum { BUFFER_BYTES = 256 * 1024, SOURCE_ADDRESSES = 250, SLEEP_MS = 10 };

static int epoll = -1;

// One source address would run out of ports within a second of churn, so they are taken in turn.
static void bind_next_source(int fd) {
  static unsigned turn;
  struct sockaddr_in source = loopback(0);
  source.sin_addr.s_addr = htonl(INADDR_LOOPBACK + 1 + turn++ % SOURCE_ADDRESSES);
  set_option(fd, IPPROTO_IP, IP_BIND_ADDRESS_NO_PORT, 1);
  check(bind(fd, (struct sockaddr *)&source, sizeof source), "bind");
}

_Noreturn static void fail_tls(void) {
  const char *reason = ERR_reason_error_string(ERR_get_error());
  errx(1, "TLS failed: %s", reason ? reason : "the server closed the connection");
}

// Offers one cipher and one group, so that every server does the same work.
static SSL_CTX *make_tls_context(void) {
  SSL_CTX *context = SSL_CTX_new(TLS_client_method());
  if (!context || !SSL_CTX_set_min_proto_version(context, TLS1_3_VERSION) ||
      !SSL_CTX_set_ciphersuites(context, "TLS_AES_128_GCM_SHA256") ||
      !SSL_CTX_set1_groups_list(context, "X25519")) {
    fail_tls();
  }
  SSL_CTX_set_session_cache_mode(context, SSL_SESS_CACHE_OFF);
  SSL_CTX_set_mode(context, SSL_MODE_ENABLE_PARTIAL_WRITE);
  SSL_CTX_set_read_ahead(context, 1);
  return context;
}

// The first send makes the handshake.
static SSL *start_tls(int fd) {
  static SSL_CTX *context;
  if (!context) context = make_tls_context();
  SSL *tls = SSL_new(context);
  if (!tls || !SSL_set_fd(tls, fd)) fail_tls();
  SSL_set_connect_state(tls);
  return tls;
}

static int connect_unix(int type) {
  int fd = check(socket(AF_UNIX, type, 0), "socket");
  struct sockaddr_un server;
  socklen_t size = unix_address(&server, options.unix_number);
  check(connect(fd, (struct sockaddr *)&server, size), "connect");
  return fd;
}

static int connect_loopback(int type) {
  int fd = check(socket(AF_INET, type, 0), "socket");
  if (type == SOCK_STREAM) {
    set_option(fd, IPPROTO_TCP, TCP_NODELAY, 1);
    bind_next_source(fd);
  }
  struct sockaddr_in server = loopback(options.port);
  check(connect(fd, (struct sockaddr *)&server, sizeof server), "connect");
  return fd;
}

void link_open(struct link *link, int type, void *owner) {
  int fd = options.unix_number ? connect_unix(type) : connect_loopback(type);
  check(fcntl(fd, F_SETFL, O_NONBLOCK), "fcntl");
  if (epoll < 0) epoll = check(epoll_create1(0), "epoll_create1");
  watch(epoll, EPOLL_CTL_ADD, fd, EPOLLET | EPOLLIN | (type == SOCK_STREAM ? EPOLLOUT : 0), owner);
  *link = (struct link){.fd = fd, .tls = options.tls ? start_tls(fd) : NULL};
}

void link_close(struct link *link) {
  if (link->tls) {
    SSL_shutdown(link->tls);
    SSL_free(link->tls);
  }
  close(link->fd);
}

// These two turn the result of a transfer into the bytes moved: 0 if it would have blocked.
static size_t moved_by_tls(SSL *tls, int result) {
  if (result > 0) return result;
  int error = SSL_get_error(tls, result);
  if (error != SSL_ERROR_WANT_READ && error != SSL_ERROR_WANT_WRITE) fail_tls();
  return 0;
}

static size_t moved_by_socket(ssize_t result) {
  if (result > 0) return result;
  if (result == 0) errx(1, "the server closed the connection");
  if (errno != EAGAIN) err(1, "the connection broke");
  return 0;
}

void link_send(struct link *link, const char *bytes, size_t size, size_t *sent) {
  for (size_t moved = 1; moved > 0 && *sent < size; *sent += moved) {
    size_t left = size - *sent;
    moved = link->tls ? moved_by_tls(link->tls, SSL_write(link->tls, bytes + *sent, (int)left))
                      : moved_by_socket(send(link->fd, bytes + *sent, left, 0));
  }
}

size_t link_receive(struct link *link, const char **bytes) {
  static char *buffer;
  if (!buffer) buffer = allocate_pages(BUFFER_BYTES);
  *bytes = buffer;
  return link->tls ? moved_by_tls(link->tls, SSL_read(link->tls, buffer, BUFFER_BYTES))
                   : moved_by_socket(recv(link->fd, buffer, BUFFER_BYTES, 0));
}

void link_poll(void (*on_ready)(void *owner)) {
  struct epoll_event events[MAX_EVENTS];
  // A server pays for waking a generator that sleeps, and a slower server would pay more often.
  int count = epoll_wait(epoll, events, MAX_EVENTS, options.sleep ? SLEEP_MS : 0);
  if (count < 0 && errno != EINTR) err(1, "epoll_wait");
  for (int i = 0; i < count; i++) on_ready(events[i].data.ptr);
}
