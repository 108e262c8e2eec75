// Preloaded by tests to make system calls fail. SPINDLE_INJECT holds rules such as
// "accept4:103:2,epoll_pwait2:38:-1": a call, the errno to give, and how often (-1 is always).
// "socket6" is socket for IPv6 only. "hangup" makes waits report a hang-up as plain input.
#include <dlfcn.h>
#include <errno.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/sendfile.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#ifndef SYS_epoll_pwait2
#define SYS_epoll_pwait2 441
#endif

enum { MAX_RULES = 32 };

static struct rule {
  const char *call;
  int error;
  atomic_long remaining;
} rules[MAX_RULES];

__attribute__((constructor)) static void read_rules(void) {
  const char *setting = getenv("SPINDLE_INJECT");
  static char text[1024];
  strncpy(text, setting ? setting : "", sizeof text - 1);
  char *rest = text;
  for (struct rule *rule = rules; rest && *rest && rule < rules + MAX_RULES - 1; rule++) {
    rule->call = strsep(&rest, ":");
    if (!rest) abort();
    rule->error = (int)strtol(rest, &rest, 10);
    rule->remaining = strtol(rest + 1, &rest, 10);
    if (*rest) rest++;
  }
}

static int fails(const char *call) {
  for (struct rule *rule = rules; rule->call; rule++) {
    if (strcmp(rule->call, call) != 0 || rule->remaining == 0) continue;
    if (rule->remaining > 0) rule->remaining--;
    errno = rule->error;
    return 1;
  }
  return 0;
}

#define REAL(name) ((__typeof__(name) *)dlsym(RTLD_NEXT, #name))

int accept4(int fd, __SOCKADDR_ARG address, socklen_t *length, int flags) {
  return fails("accept4") ? -1 : REAL(accept4)(fd, address, length, flags);
}

int socket(int family, int type, int protocol) {
  return family == AF_INET6 && fails("socket6") ? -1 : REAL(socket)(family, type, protocol);
}

ssize_t sendfile(int to, int from, off_t *offset, size_t count) {
  return fails("sendfile") ? -1 : REAL(sendfile)(to, from, offset, count);
}

// An interrupted wait lasts a millisecond first, as it would under a profiler.
static int wait_fails(const char *call) {
  if (!fails(call)) return 0;
  if (errno == EINTR) nanosleep(&(struct timespec){.tv_nsec = 1000000}, NULL);
  return 1;
}

static long hide_hangups(struct epoll_event *events, long count) {
  const uint32_t hangups = EPOLLHUP | EPOLLRDHUP | EPOLLERR;
  for (long i = 0; i < count; i++) {
    if ((events[i].events & hangups) && fails("hangup")) {
      events[i].events = (events[i].events & ~hangups) | EPOLLIN;
    }
  }
  return count;
}

int epoll_pwait(int epoll, struct epoll_event *events, int capacity, int millis,
                const sigset_t *mask) {
  if (millis != 0 && wait_fails("epoll_pwait")) return -1;
  return (int)hide_hangups(events, REAL(epoll_pwait)(epoll, events, capacity, millis, mask));
}

long syscall(long number, ...) {
  va_list list;
  va_start(list, number);
  void *args[6];
  // NOLINTNEXTLINE(clang-analyzer-valist.Uninitialized): it misses va_start after the first file.
  for (int i = 0; i < 6; i++) args[i] = va_arg(list, void *);
  va_end(list);
  if (number == SYS_sendto && fails("send")) return -1;
  if (number == SYS_recvfrom && fails("recv")) return -1;
  if (number == SYS_epoll_pwait2 && wait_fails("epoll_pwait2")) return -1;
  long result = REAL(syscall)(number, args[0], args[1], args[2], args[3], args[4], args[5]);
  return number == SYS_epoll_pwait2 ? hide_hangups(args[1], result) : result;
}
