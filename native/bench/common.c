#include "common.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <time.h>

int check(int result, const char *call) {
  if (result < 0) err(1, "%s", call);
  return result;
}

void *allocate_pages(size_t size) {
  void *pages = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (pages == MAP_FAILED) err(1, "mmap of %zu bytes", size);
  return pages;
}

struct sockaddr_in loopback(int port) {
  return (struct sockaddr_in){
      .sin_family = AF_INET, .sin_port = htons(port), .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
}

socklen_t unix_address(struct sockaddr_un *address, int number) {
  *address = (struct sockaddr_un){.sun_family = AF_UNIX};
  int size =
      snprintf(address->sun_path + 1, sizeof address->sun_path - 1, "spindle-bench-%d", number);
  return offsetof(struct sockaddr_un, sun_path) + 1 + size;
}

void set_option(int fd, int level, int name, int value) {
  check(setsockopt(fd, level, name, &value, sizeof value), "setsockopt");
}

void watch(int epoll, int operation, int fd, uint32_t events, void *owner) {
  struct epoll_event event = {.events = events, .data.ptr = owner};
  check(epoll_ctl(epoll, operation, fd, &event), "epoll_ctl");
}

void raise_descriptor_limit(void) {
  struct rlimit limit;
  check(getrlimit(RLIMIT_NOFILE, &limit), "getrlimit");
  limit.rlim_cur = limit.rlim_max;
  check(setrlimit(RLIMIT_NOFILE, &limit), "setrlimit");
}

int64_t now_ns(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec * 1000000000 + now.tv_nsec;
}

static int ascending(const void *left, const void *right) {
  int64_t a = *(const int64_t *)left, b = *(const int64_t *)right;
  return (a > b) - (a < b);
}

void sort_times(int64_t *times, size_t count) { qsort(times, count, sizeof *times, ascending); }

void verify(const char *received, const char *expected, size_t size) {
  if (memcmp(received, expected, size) != 0) errx(1, "the server sent wrong bytes");
}

int number(const char *text, int max) {
  char *end;
  long value = strtol(text, &end, 10);
  if (value < 1 || value > max || (*end && *end != '\n')) {
    errx(2, "expected a number from 1 to %d, not %s", max, text);
  }
  return (int)value;
}
