// Open-loop echo. Requests fall due evenly at a fixed rate, on each connection in turn, and go out
// whether or not earlier ones were answered. Latency runs from when a request was due.
//
// With --bulk, one more connection echoes as much as the time between requests allows.
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>

#include "common.h"
#include "link.h"
#include "load.h"

enum {
  // Each stream repeats the payload from a place of its own, so a stray byte shows.
  PERIOD_BYTES = 1021 * 1024,
  PLACES = 61,
  PLACE_BYTES = 64,
  BULK_PIECE_BYTES = 64 * 1024,
  BULK_WINDOW_BYTES = 1 << 20,
  MAX_REQUESTS = 1 << 24,
};

// Counts are of bytes, since the slice began.
struct stream {
  struct link link;
  size_t place, due, sent, received;
};

static char *payload;
static struct stream *streams, *bulk;
static int64_t *latencies, *delays;
static int64_t start_ns, end_ns;
static size_t answered;

static int64_t due_ns(size_t request) {
  return start_ns + (int64_t)request * 1000000000 / options.rate;
}

static const char *bytes_at(const struct stream *stream, size_t position) {
  return payload + (stream->place + position) % PERIOD_BYTES;
}

static void transmit(struct stream *stream) {
  size_t left = stream->due - stream->sent, moved = 0;
  link_send(&stream->link, bytes_at(stream, stream->sent),
            left < PERIOD_BYTES ? left : PERIOD_BYTES, &moved);
  stream->sent += moved;
}

static size_t receive(struct stream *stream) {
  const char *bytes;
  size_t size = link_receive(&stream->link, &bytes);
  if (stream->received + size > stream->sent) errx(1, "the server sent more than it was sent");
  verify(bytes, bytes_at(stream, stream->received), size);
  stream->received += size;
  return size;
}

static void on_ready(void *owner) {
  struct stream *stream = owner;
  if (stream == bulk) return;
  transmit(stream);
  size_t reply = stream->received / options.size;
  while (stream->received < stream->sent && receive(stream) > 0) continue;
  for (int64_t now = now_ns(); reply < stream->received / options.size; reply++) {
    latencies[answered++] = now - due_ns(reply * options.connections + (stream - streams));
  }
}

// Moves one piece each way at most, so that the requests that fall due meanwhile wait little.
static void step_bulk(bool more) {
  if (more && bulk->due == bulk->sent && bulk->due - bulk->received < BULK_WINDOW_BYTES) {
    bulk->due += BULK_PIECE_BYTES;
  }
  transmit(bulk);
  if (bulk->received < bulk->sent) receive(bulk);
}

static void open_paced(void) {
  if (!options.rate) errx(2, "paced needs --rate");
  payload = make_payload((size_t)2 * PERIOD_BYTES);
  memcpy(payload + PERIOD_BYTES, payload, PERIOD_BYTES);
  latencies = allocate_pages(MAX_REQUESTS * sizeof *latencies);
  delays = allocate_pages(MAX_REQUESTS * sizeof *delays);
  streams = allocate_pages((options.connections + 1) * sizeof *streams);
  bulk = &streams[options.connections];
  for (int i = 0; i < options.connections + options.bulk; i++) {
    streams[i].place = (size_t)(i % PLACES) * PLACE_BYTES;
    link_open(&streams[i].link, SOCK_STREAM, &streams[i]);
  }
}

static size_t run_paced(int64_t deadline_ns) {
  for (struct stream *s = streams; s <= bulk; s++) s->due = s->sent = s->received = 0;
  answered = 0;
  start_ns = now_ns();
  int64_t span_ns = deadline_ns > start_ns ? deadline_ns - start_ns : 0;
  size_t requests = 1 + span_ns / 1000 * options.rate / 1000000;
  if (requests > MAX_REQUESTS) errx(2, "more than %d requests in a slice", MAX_REQUESTS);
  for (size_t next = 0; answered < requests || bulk->received < bulk->due;) {
    for (int64_t now = now_ns(); next < requests && due_ns(next) <= now; next++) {
      struct stream *stream = &streams[next % options.connections];
      delays[next] = now_ns() - due_ns(next);
      stream->due += options.size;
      transmit(stream);
    }
    link_poll(on_ready);
    if (options.bulk) step_bulk(next < requests);
  }
  end_ns = now_ns();
  return answered;
}

static double micros_at(const int64_t *sorted, size_t per_mille) {
  size_t rank = answered * per_mille / 1000;
  return (double)sorted[rank] / 1e3;
}

// The names are those of Metric.java.
static void report_paced(void) {
  sort_times(latencies, answered);
  sort_times(delays, answered);
  printf(" P50=%f P90=%f P99=%f P999=%f LATE=%f", micros_at(latencies, 500),
         micros_at(latencies, 900), micros_at(latencies, 990), micros_at(latencies, 999),
         micros_at(delays, 990));
  if (options.bulk) printf(" BULK=%f", (double)bulk->received * 1e3 / (double)(end_ns - start_ns));
}

const struct mode paced_mode = {"paced", open_paced, run_paced, report_paced};
