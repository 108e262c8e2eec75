// What the load generator gives to its modes, and what it asks of them.
#ifndef BENCH_LOAD_H
#define BENCH_LOAD_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "common.h"

struct options {
  int port;
  int unix_number;  // In place of a port: see unix_address.
  int rate;         // Requests a second, in an open loop.
  bool bulk;        // Run one bulk sender beside those.
  int connections;
  size_t size;          // Bytes in a message.
  size_t depth;         // Messages in a burst or a pipeline.
  bool tls;             // Speak TLS 1.3, and never resume a session.
  bool reconnect;       // Use each connection for one exchange only.
  bool sleep;           // Sleep when idle, for a core that is shared with another program.
  const char *request;  // A file that holds one whole HTTP request.
  const char *expect;   // A file that holds the body of its response.
};

extern struct options options;

struct mode {
  const char *name;
  void (*open)(void);
  // Starts operations until the deadline, waits for those under way, and returns how many ended.
  size_t (*run)(int64_t deadline_ns);
  // Prints " NAME=VALUE" for each further figure of the last run. May be NULL.
  void (*report)(void);
};

extern const struct mode echo_mode, http_mode, udp_mode, broadcast_mode, lines_mode, paced_mode;

// Returns page-aligned letters in no repeating order, the same on every run.
char *make_payload(size_t size);

#endif
