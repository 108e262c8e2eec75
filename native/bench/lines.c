// Echo of lines that are always split across reads: each request ends one line and begins the next.
// An operation ends when the line is back. A server that echoes bytes, not lines, passes as well.
#include <string.h>

#include "common.h"
#include "exchange.h"
#include "load.h"

enum { VARIANTS = 7, MAX_CARRIED_BYTES = 350 };

// Places in the endless repetition of the payload.
struct talk {
  size_t sent, received;
};

static char *payload;
static size_t period, carried;
static struct talk *talks;

static const char *begin(int connection) {
  struct talk *talk = &talks[connection];
  const char *request = payload + talk->sent % period;
  talk->sent += options.size;
  return request;
}

static bool consume(int connection, const char *bytes, size_t size) {
  struct talk *talk = &talks[connection];
  if (talk->received + size > talk->sent) errx(1, "the server sent more than it was sent");
  verify(bytes, payload + talk->received % period, size);
  talk->received += size;
  return talk->received >= talk->sent - carried;
}

static void open_lines(void) {
  carried = options.size / 2 < MAX_CARRIED_BYTES ? options.size / 2 : MAX_CARRIED_BYTES;
  period = VARIANTS * options.size;
  payload = make_payload(2 * period);
  for (size_t i = 1; i <= VARIANTS; i++) payload[i * options.size - carried - 1] = '\n';
  memcpy(payload + period, payload, period);
  talks = allocate_pages(options.connections * sizeof *talks);
  for (int i = 0; i < options.connections; i++) {
    talks[i].sent = talks[i].received = i % VARIANTS * options.size;
  }
  exchange_open((struct protocol){options.size, begin, consume});
}

const struct mode lines_mode = {"lines", open_lines, exchange_run, NULL};
