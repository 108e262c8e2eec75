// A closed loop over TCP or TLS: each connection sends a request, and another once it is answered.
#ifndef BENCH_EXCHANGE_H
#define BENCH_EXCHANGE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// Connections are numbered from 0.
struct protocol {
  size_t request_size;
  // Returns the connection's next request.
  const char *(*begin)(int connection);
  // Checks the next piece of the reply, and returns whether it was the last.
  bool (*consume)(int connection, const char *bytes, size_t size);
};

// Opens the connections, making one exchange on each.
void exchange_open(struct protocol chosen);
size_t exchange_run(int64_t deadline_ns);

#endif
