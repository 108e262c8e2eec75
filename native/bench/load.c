// The load generator. It connects to a server on this machine and prints "ready". Then each line
// of standard input gives the milliseconds to run for, and is answered with "OPERATIONS
// NANOSECONDS" and any figures of the mode's own. Connections stay open and idle in between. A
// wrong byte or a silent server ends the program.
#include "load.h"

#include <getopt.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common.h"

enum { PATIENCE_SECONDS = 30, MAX_MESSAGE_BYTES = 16 << 20, MAX_SLICE_MS = 3600 * 1000 };

static const char USAGE[] =
    "usage: load echo|http|udp|broadcast|lines|paced --port N|--unix N [--connections N]\n"
    "  [--size BYTES] [--depth N] [--tls] [--reconnect] [--sleep] [--rate N [--bulk]]\n"
    "  [--request FILE --expect FILE]";

struct options options = {.connections = 1, .size = 64, .depth = 1};

char *make_payload(size_t size) {
  char *payload = allocate_pages(size);
  unsigned seed = 1;
  for (size_t i = 0; i < size; i++) payload[i] = (char)('a' + rand_r(&seed) % 26);
  return payload;
}

static void parse_options(int argc, char **argv) {
  static const struct option known[] = {{"port", required_argument, NULL, 'p'},
                                        {"connections", required_argument, NULL, 'c'},
                                        {"size", required_argument, NULL, 's'},
                                        {"depth", required_argument, NULL, 'd'},
                                        {"request", required_argument, NULL, 'q'},
                                        {"expect", required_argument, NULL, 'e'},
                                        {"tls", no_argument, NULL, 't'},
                                        {"reconnect", no_argument, NULL, 'r'},
                                        {"sleep", no_argument, NULL, 'z'},
                                        {"unix", required_argument, NULL, 'u'},
                                        {"rate", required_argument, NULL, 'a'},
                                        {"bulk", no_argument, NULL, 'b'},
                                        {0}};
  for (int key; (key = getopt_long(argc, argv, "", known, NULL)) != -1;) {
    if (key == '?') errx(2, "%s", USAGE);
    if (key == 'p') options.port = number(optarg, UINT16_MAX);
    if (key == 'u') options.unix_number = number(optarg, INT32_MAX);
    if (key == 'a') options.rate = number(optarg, 10000000);
    if (key == 'b') options.bulk = true;
    if (key == 'c') options.connections = number(optarg, 1000000);
    if (key == 's') options.size = number(optarg, MAX_MESSAGE_BYTES);
    if (key == 'd') options.depth = number(optarg, 1024);
    if (key == 'q') options.request = optarg;
    if (key == 'e') options.expect = optarg;
    if (key == 't') options.tls = true;
    if (key == 'r') options.reconnect = true;
    if (key == 'z') options.sleep = true;
  }
  if (optind != argc - 1 || !options.port == !options.unix_number) errx(2, "%s", USAGE);
}

static const struct mode *find_mode(const char *name) {
  static const struct mode *const modes[] = {&echo_mode,  &http_mode,  &udp_mode, &broadcast_mode,
                                             &lines_mode, &paced_mode, NULL};
  for (const struct mode *const *mode = modes; *mode; mode++) {
    if (strcmp((*mode)->name, name) == 0) return *mode;
  }
  errx(2, "%s", USAGE);
}

static void give_up(int signal_number) {
  static const char message[] = "load: the server stopped answering\n";
  (void)signal_number;
  (void)!write(STDERR_FILENO, message, sizeof message - 1);
  _exit(1);
}

int main(int argc, char **argv) {
  parse_options(argc, argv);
  const struct mode *mode = find_mode(argv[optind]);
  raise_descriptor_limit();
  if (signal(SIGALRM, give_up) == SIG_ERR || signal(SIGPIPE, SIG_IGN) == SIG_ERR) err(1, "signal");
  check(setvbuf(stdout, NULL, _IOLBF, 0), "setvbuf");

  alarm(PATIENCE_SECONDS);
  mode->open();
  alarm(0);
  puts("ready");
  for (char line[32]; fgets(line, sizeof line, stdin);) {
    int64_t slice_ms = number(line, MAX_SLICE_MS);
    alarm(slice_ms / 1000 + PATIENCE_SECONDS);
    int64_t start_ns = now_ns();
    size_t operations = mode->run(start_ns + slice_ms * 1000000);
    printf("%zu %" PRId64, operations, now_ns() - start_ns);
    if (mode->report) mode->report();
    putchar('\n');
    alarm(0);
  }
  return 0;
}
