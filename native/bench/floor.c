// The C floor: a level-triggered epoll echo server that makes one recv and one send per event.
// Usage: floor [--spin | --unix]
#include <errno.h>
#include <netinet/tcp.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <unistd.h>

#include "common.h"

enum { BUFFER_BYTES = 256 * 1024, MAX_DESCRIPTORS = 1 << 20 };

struct connection {
  int fd;
  char *backlog;  // What a short write left over. Nothing is read until it has gone.
  size_t backlog_size;
  size_t backlog_sent;
};

static int epoll;
static char *buffer;
static struct connection *connections;  // Indexed by descriptor.

static int open_listener(void) {
  int fd = check(socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK, 0), "socket");
  struct sockaddr_in address = loopback(0);
  socklen_t size = sizeof address;
  set_option(fd, IPPROTO_TCP, TCP_NODELAY, 1);  // Accepted sockets inherit it.
  check(bind(fd, (struct sockaddr *)&address, size), "bind");
  check(listen(fd, SOMAXCONN), "listen");
  check(getsockname(fd, (struct sockaddr *)&address, &size), "getsockname");
  printf("listening on 127.0.0.1:%d\n", ntohs(address.sin_port));
  return fd;
}

static int open_unix_listener(void) {
  int fd = check(socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0), "socket");
  struct sockaddr_un address;
  socklen_t size = unix_address(&address, getpid());
  check(bind(fd, (struct sockaddr *)&address, size), "bind");
  check(listen(fd, SOMAXCONN), "listen");
  printf("listening on unix:@%s\n", address.sun_path + 1);
  return fd;
}

static void accept_all(int listener) {
  for (int fd; (fd = accept4(listener, NULL, NULL, SOCK_NONBLOCK)) >= 0;) {
    if (fd >= MAX_DESCRIPTORS) errx(1, "more than %d descriptors", MAX_DESCRIPTORS);
    connections[fd] = (struct connection){.fd = fd};
    watch(epoll, EPOLL_CTL_ADD, fd, EPOLLIN, &connections[fd]);
  }
  if (errno != EAGAIN && errno != ECONNABORTED) err(1, "accept4");
}

// Returns the bytes taken, or -1 if the connection is broken.
static ssize_t send_some(int fd, const char *bytes, size_t size) {
  ssize_t sent = send(fd, bytes, size, MSG_NOSIGNAL);
  return sent < 0 && errno == EAGAIN ? 0 : sent;
}

// This and send_backlog return whether the connection lives on.
static bool echo(struct connection *c) {
  ssize_t received = recv(c->fd, buffer, BUFFER_BYTES, 0);
  if (received <= 0) return received < 0 && errno == EAGAIN;
  ssize_t sent = send_some(c->fd, buffer, received);
  if (sent < 0) return false;
  if (sent < received) {
    c->backlog_size = received - sent;
    c->backlog_sent = 0;
    c->backlog = malloc(c->backlog_size);
    if (!c->backlog) err(1, "malloc");
    memcpy(c->backlog, buffer + sent, c->backlog_size);
    watch(epoll, EPOLL_CTL_MOD, c->fd, EPOLLOUT, c);
  }
  return true;
}

static bool send_backlog(struct connection *c) {
  ssize_t sent = send_some(c->fd, c->backlog + c->backlog_sent, c->backlog_size - c->backlog_sent);
  if (sent < 0) return false;
  c->backlog_sent += sent;
  if (c->backlog_sent == c->backlog_size) {
    free(c->backlog);
    c->backlog = NULL;
    watch(epoll, EPOLL_CTL_MOD, c->fd, EPOLLIN, c);
  }
  return true;
}

int main(int argc, char **argv) {
  bool spin = argc == 2 && strcmp(argv[1], "--spin") == 0;
  bool local = argc == 2 && strcmp(argv[1], "--unix") == 0;
  if (argc > 1 && !spin && !local) errx(2, "usage: floor [--spin | --unix]");
  raise_descriptor_limit();
  buffer = allocate_pages(BUFFER_BYTES);
  connections = allocate_pages(MAX_DESCRIPTORS * sizeof *connections);
  epoll = check(epoll_create1(0), "epoll_create1");
  int listener = local ? open_unix_listener() : open_listener();
  check(fflush(stdout), "fflush");
  watch(epoll, EPOLL_CTL_ADD, listener, EPOLLIN, NULL);
  for (;;) {
    struct epoll_event events[MAX_EVENTS];
    int count = epoll_wait(epoll, events, MAX_EVENTS, spin ? 0 : -1);
    if (count < 0 && errno != EINTR) err(1, "epoll_wait");
    for (int i = 0; i < count; i++) {
      struct connection *c = events[i].data.ptr;
      if (!c) {
        accept_all(listener);
      } else if (!(c->backlog ? send_backlog(c) : echo(c))) {
        free(c->backlog);
        close(c->fd);
      }
    }
  }
}
