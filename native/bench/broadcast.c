// Broadcast: one member publishes a burst of lines, and the next once every member has it, the
// publisher included. An operation is one line delivered to one member.
#include <sys/socket.h>

#include "common.h"
#include "link.h"
#include "load.h"

struct member {
  struct link link;
  size_t received;
};

static struct member *members;
static struct member *publisher;
static char *burst;
static size_t burst_size;
static size_t published;
static int members_waiting;

static void publish(void) { link_send(&publisher->link, burst, burst_size, &published); }

static void on_ready(void *owner) {
  struct member *member = owner;
  if (member == publisher) publish();
  const char *bytes;
  for (size_t size; (size = link_receive(&member->link, &bytes)) > 0;) {
    if (member->received + size > burst_size) errx(1, "the server sent more than was published");
    verify(bytes, burst + member->received, size);
    member->received += size;
    if (member->received == burst_size) {
      members_waiting--;
      return;
    }
  }
}

static size_t run_broadcast(int64_t deadline_ns) {
  size_t bursts = 0;
  for (; now_ns() < deadline_ns; bursts++) {
    for (int i = 0; i < options.connections; i++) members[i].received = 0;
    members_waiting = options.connections;
    published = 0;
    publish();
    while (members_waiting > 0) link_poll(on_ready);
  }
  return bursts * options.depth * options.connections;
}

static void open_broadcast(void) {
  burst_size = options.depth * options.size;
  burst = make_payload(burst_size);
  for (size_t end = options.size; end <= burst_size; end += options.size) burst[end - 1] = '\n';
  members = allocate_pages(options.connections * sizeof *members);
  for (int i = 0; i < options.connections; i++) {
    link_open(&members[i].link, SOCK_STREAM, &members[i]);
  }
  // A server accepts in order, so it knows every member by the time that it hears from the last.
  publisher = &members[options.connections - 1];
}

const struct mode broadcast_mode = {"broadcast", open_broadcast, run_broadcast, NULL};
