// UDP echo in bursts. An operation is one datagram received back; a lost one is not counted.
#include <errno.h>
#include <netinet/udp.h>
#include <sys/socket.h>

#include "common.h"
#include "link.h"
#include "load.h"

// The kernel's limits on one segmented send, and the wait after which a burst's rest is lost.
enum { MAX_BURST = 64, MAX_BURST_BYTES = 65507, LOSS_NS = 20 * 1000 * 1000 };

struct sender {
  struct link link;
  size_t awaited;
  int64_t sent_ns;
};

static char *burst;  // Each datagram starts with its index.
static struct sender *senders;
static struct iovec slots[MAX_BURST];
static struct mmsghdr replies[MAX_BURST];
static size_t echoed;

static void verify_reply(const struct mmsghdr *reply) {
  const char *bytes = reply->msg_hdr.msg_iov->iov_base;
  size_t index = (unsigned char)bytes[0];
  if (reply->msg_len != options.size || index >= options.depth) {
    errx(1, "the server sent a datagram that it was not sent");
  }
  verify(bytes, burst + index * options.size, options.size);
}

static void on_ready(void *owner) {
  struct sender *sender = owner;
  for (int count = MAX_BURST; count == MAX_BURST;) {
    // With MSG_TRUNC a datagram that is too long shows its real length.
    count = recvmmsg(sender->link.fd, replies, MAX_BURST, MSG_TRUNC, NULL);
    if (count < 0 && errno != EAGAIN) err(1, "recvmmsg");
    for (int i = 0; i < count; i++) {
      verify_reply(&replies[i]);
      echoed++;
      if (sender->awaited > 0) sender->awaited--;
    }
  }
}

static size_t run_udp(int64_t deadline_ns) {
  echoed = 0;
  for (bool busy = true; busy;) {
    link_poll(on_ready);
    int64_t now = now_ns();
    busy = now < deadline_ns;
    for (struct sender *s = senders; s < senders + options.connections; s++) {
      if (s->awaited > 0 && now - s->sent_ns < LOSS_NS) {
        busy = true;
      } else if (now < deadline_ns) {
        size_t sent = 0;
        link_send(&s->link, burst, options.depth * options.size, &sent);
        s->awaited = options.depth;
        s->sent_ns = now;
      }
    }
  }
  return echoed;
}

static void open_udp(void) {
  if (options.depth > MAX_BURST || options.depth * options.size > MAX_BURST_BYTES) {
    errx(2, "a burst holds at most %d datagrams and %d bytes", MAX_BURST, MAX_BURST_BYTES);
  }
  burst = make_payload(options.depth * options.size);
  for (size_t i = 0; i < options.depth; i++) burst[i * options.size] = (char)i;
  for (int i = 0; i < MAX_BURST; i++) {
    slots[i] = (struct iovec){allocate_pages(options.size), options.size};
    replies[i].msg_hdr = (struct msghdr){.msg_iov = &slots[i], .msg_iovlen = 1};
  }
  senders = allocate_pages(options.connections * sizeof *senders);
  for (struct sender *s = senders; s < senders + options.connections; s++) {
    link_open(&s->link, SOCK_DGRAM, s);
    // The kernel cuts one send into a burst. Sent one by one, it would cost as much as the echo.
    set_option(s->link.fd, SOL_UDP, UDP_SEGMENT, (int)options.size);
  }
}

const struct mode udp_mode = {"udp", open_udp, run_udp, NULL};
