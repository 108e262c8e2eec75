// Stream echo. An operation is one message sent and received back.
#include "common.h"
#include "exchange.h"
#include "load.h"

// Messages start at different places in the payload, so a stale reply or another client's shows.
enum { VARIANTS = 61, VARIANT_STEP_BYTES = 64 };

struct echo {
  size_t turn;
  const char *expected;
  size_t left;
};

static const char *payload;
static struct echo *echoes;

static const char *begin(int connection) {
  struct echo *echo = &echoes[connection];
  echo->expected = payload + (connection + echo->turn++) % VARIANTS * VARIANT_STEP_BYTES;
  echo->left = options.size;
  return echo->expected;
}

static bool consume(int connection, const char *bytes, size_t size) {
  struct echo *echo = &echoes[connection];
  if (size > echo->left) errx(1, "the server sent more than it was sent");
  verify(bytes, echo->expected, size);
  echo->expected += size;
  echo->left -= size;
  return echo->left == 0;
}

static void open_echo(void) {
  payload = make_payload(options.size + (size_t)VARIANTS * VARIANT_STEP_BYTES);
  echoes = allocate_pages(options.connections * sizeof *echoes);
  exchange_open((struct protocol){options.size, begin, consume});
}

const struct mode echo_mode = {"echo", open_echo, exchange_run, NULL};
