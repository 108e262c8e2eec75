// Clients for servers that may give out. Where load.c ends at a silent or refusing server, this
// counts who was served. A wrong byte still ends it. Each line of standard input is a command:
//
//   hold COUNT MS             add clients until there are COUNT; each makes one exchange and stays
//   repeat COUNT MS           COUNT of those make exchange after exchange, at least one each
//   visit COUNT MS AT_ONCE    COUNT clients connect, make one exchange and close
//   offer COUNT MS PATIENCE   the same, evenly over MS whatever the server does; then wait PATIENCE
//
// Each is answered with one line of NAME=VALUE, which Crowd.java describes.
#include <errno.h>
#include <inttypes.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <unistd.h>

#include "common.h"

enum {
  MESSAGE_BYTES = 64,
  MAX_CLIENTS = 1 << 20,
  MAX_SAMPLES = 1 << 24,
  MAX_MS = 60000,
  NS_PER_MS = 1000000,
  // An address has about 28,000 ports, and a closed connection keeps its own for a minute.
  ADDRESSES = 32,
  // Well inside a listen queue, since the kernel retries what overflows only after a second.
  MAX_JOINING = 512,
  SILENCE_MS = 1000,
  // One whole period of the slow upstream, since a full pool answers in waves.
  WINDOW_MS = 2000,
};

enum state { CLOSED, CONNECTING, WAITING, IDLE };

struct client {
  enum state state;
  int fd;
  bool stays;
  int command;  // The one that made its latest request.
  size_t received;
  int64_t start_ns;
  char message[MESSAGE_BYTES];
};

static struct client *clients;
static int64_t *latencies;
static int epoll, port, network, client_count, command;
static uint64_t serial;

// What has come of the current command.
static struct tally {
  int started, answered, failed, in_window, in_flight;
  int64_t start_ns, news_ns, repeat_until_ns, window_end_ns;
} tally;

static int pending(void) { return tally.started - tally.answered - tally.failed; }

static void drop(struct client *client) {
  close(client->fd);
  client->state = CLOSED;
}

static void fail(struct client *client) {
  if (client->state != IDLE && client->command == command) {
    tally.failed++;
    tally.news_ns = now_ns();
  }
  drop(client);
}

static void transmit(struct client *client) {
  ssize_t sent = send(client->fd, client->message, MESSAGE_BYTES, MSG_NOSIGNAL);
  if (sent == MESSAGE_BYTES) {
    client->state = WAITING;
  } else if (client->state != CONNECTING || sent >= 0 || errno != EAGAIN) {
    fail(client);
  }
}

// No two requests are alike, so a stale reply or another client's is caught.
static void begin(struct client *client, enum state state, int64_t start_ns) {
  uint64_t words[MESSAGE_BYTES / sizeof(uint64_t)];
  for (size_t i = 0; i < sizeof words / sizeof *words; i++) {
    words[i] = ++serial * 0x9E3779B97F4A7C15 + network;
  }
  memcpy(client->message, words, MESSAGE_BYTES);
  client->state = state;
  client->command = command;
  client->received = 0;
  client->start_ns = start_ns;
  tally.started++;
  transmit(client);
}

static void arrive(bool stays, int64_t start_ns) {
  if (client_count == MAX_CLIENTS) errx(2, "more than %d clients", MAX_CLIENTS);
  struct client *client = &clients[client_count++];
  int fd = check(socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK, 0), "socket");
  *client = (struct client){.fd = fd, .stays = stays};
  struct sockaddr_in from = loopback(0), to = loopback(port);
  from.sin_addr.s_addr = htonl(127 << 24 | network << 16 | (1 + client_count % ADDRESSES));
  set_option(fd, IPPROTO_IP, IP_BIND_ADDRESS_NO_PORT, 1);
  check(bind(fd, (struct sockaddr *)&from, sizeof from), "bind");
  if (stays) {
    // Ending with a reset leaves nothing in the kernel to weigh on the next measurement.
    struct linger reset = {.l_onoff = 1};
    check(setsockopt(fd, SOL_SOCKET, SO_LINGER, &reset, sizeof reset), "setsockopt");
  }
  // A refusal is the server's doing, and the first send reports it.
  if (connect(fd, (struct sockaddr *)&to, sizeof to) < 0 && errno != EINPROGRESS &&
      errno != ECONNREFUSED) {
    err(1, "connect");
  }
  watch(epoll, EPOLL_CTL_ADD, fd, EPOLLIN | EPOLLOUT | EPOLLRDHUP | EPOLLET, client);
  begin(client, CONNECTING, start_ns);
}

static void finish(struct client *client) {
  client->state = IDLE;
  if (!client->stays) drop(client);
  if (client->command != command) return;
  int64_t now = tally.news_ns = now_ns();
  if (tally.answered == MAX_SAMPLES) errx(2, "more than %d exchanges", MAX_SAMPLES);
  latencies[tally.answered++] = now - client->start_ns;
  int64_t left_ns = tally.window_end_ns - now;
  if (left_ns > 0 && left_ns <= (int64_t)WINDOW_MS * NS_PER_MS) tally.in_window++;
  if (now < tally.repeat_until_ns) begin(client, WAITING, now);
}

static void receive(struct client *client) {
  char bytes[MESSAGE_BYTES + 1];
  ssize_t size = recv(client->fd, bytes, sizeof bytes, 0);
  if (size <= 0) return;
  if (client->received + size > MESSAGE_BYTES) errx(1, "the server sent too many bytes");
  verify(bytes, client->message + client->received, size);
  client->received += size;
  if (client->received == MESSAGE_BYTES) finish(client);
}

static void take_events(int timeout_ms) {
  struct epoll_event events[MAX_EVENTS];
  int count = epoll_wait(epoll, events, MAX_EVENTS, timeout_ms);
  if (count < 0 && errno != EINTR) err(1, "epoll_wait");
  for (int i = 0; i < count; i++) {
    struct client *client = events[i].data.ptr;
    if (client->state == CONNECTING) transmit(client);
    if (client->state != CLOSED && events[i].events & EPOLLIN) receive(client);
    if (client->state != CLOSED && events[i].events & (EPOLLRDHUP | EPOLLHUP)) fail(client);
  }
}

static int64_t after(int64_t ms) { return tally.start_ns + ms * NS_PER_MS; }

static bool silent(int64_t ms) { return now_ns() - tally.news_ns > ms * NS_PER_MS; }

static void admit(int count, int at_once, bool stay, int ms) {
  while (tally.answered + tally.failed < count && now_ns() < after(ms)) {
    while (tally.started < count && pending() < at_once && now_ns() < after(ms)) {
      arrive(stay, now_ns());
    }
    take_events(1);
    if (stay && silent(SILENCE_MS)) return;
  }
}

static void repeat(int count, int ms) {
  tally.repeat_until_ns = after(ms);
  for (int i = 0; i < client_count && tally.started < count; i++) {
    if (clients[i].state == IDLE) begin(&clients[i], WAITING, now_ns());
  }
  // It spins, so that the server does not pay to wake it.
  while (pending() > 0 && now_ns() < after(ms + 2 * SILENCE_MS)) take_events(0);
}

static void offer(int count, int ms, int patience_ms) {
  tally.window_end_ns = after(ms);
  while (tally.started < count) {
    // Latency runs from when a request was due, so a late start hides nothing.
    int64_t due_ns = tally.start_ns + (int64_t)ms * NS_PER_MS * tally.started / count;
    bool early = now_ns() < due_ns;
    if (!early) arrive(false, due_ns);
    take_events(early);
  }
  tally.in_flight = pending();
  while (pending() > 0 && now_ns() < after(ms + patience_ms)) take_events(1);
}

// Requests still unanswered rank last, and a percentile that falls among them is unknown: -1.
static void print_percentile(int percent) {
  int64_t rank = (int64_t)(tally.answered + pending()) * percent / 100;
  printf(" p%d=%" PRId64, percent, rank < tally.answered ? latencies[rank] : -1);
}

static void report(void) {
  int held = 0;
  for (int i = 0; i < client_count; i++) held += clients[i].state == IDLE;
  printf("answered=%d failed=%d unanswered=%d held=%d window=%d flight=%d ns=%" PRId64,
         tally.answered, tally.failed, pending(), held, tally.in_window, tally.in_flight,
         tally.news_ns - tally.start_ns);
  sort_times(latencies, tally.answered);
  print_percentile(50);
  print_percentile(99);
  printf(" max=%" PRId64 "\n", tally.answered ? latencies[tally.answered - 1] : -1);
}

static int argument(int max) {
  const char *word = strtok(NULL, " ");
  return number(word ? word : "nothing", max);
}

static void obey(char *line) {
  const char *verb = strtok(line, " ");
  int count = argument(MAX_CLIENTS);
  int ms = argument(MAX_MS);
  int64_t now = now_ns();
  tally = (struct tally){.start_ns = now, .news_ns = now};
  command++;
  if (strcmp(verb, "hold") == 0) {
    admit(count - client_count, MAX_JOINING, true, ms);
  } else if (strcmp(verb, "repeat") == 0) {
    repeat(count, ms);
  } else if (strcmp(verb, "visit") == 0) {
    admit(count, argument(MAX_CLIENTS), false, ms);
  } else if (strcmp(verb, "offer") == 0) {
    offer(count, ms, argument(MAX_MS));
  } else {
    errx(2, "no command is called %s", verb);
  }
  report();
  for (int i = 0; i < client_count; i++) {
    if (!clients[i].stays && clients[i].state != CLOSED) drop(&clients[i]);
  }
}

int main(int argc, char **argv) {
  if (argc != 3) errx(2, "usage: crowd PORT N, to connect from 127.N.0.*");
  port = number(argv[1], UINT16_MAX);
  network = number(argv[2], 254);
  raise_descriptor_limit();
  check(setvbuf(stdout, NULL, _IOLBF, 0), "setvbuf");
  epoll = check(epoll_create1(0), "epoll_create1");
  clients = allocate_pages(MAX_CLIENTS * sizeof *clients);
  latencies = allocate_pages(MAX_SAMPLES * sizeof *latencies);
  for (char line[64]; fgets(line, sizeof line, stdin);) obey(line);
  return 0;
}
