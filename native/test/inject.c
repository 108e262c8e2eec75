// Preloaded by tests to make system calls fail, by a script or by a seed.
//
// SPINDLE_INJECT holds the script: rules such as "accept4:103:2,epoll_pwait2:38:-1", each a call,
// the errno to give, and how often (-1 is always). "socket6" is socket for IPv6 only. "hangup"
// makes waits report a hang-up as plain input.
//
// The test class Faults sets a seed, which chooses among the faults in the table below. These
// strike only calls that the shim makes, so the JVM's own go on working.
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#ifndef SYS_epoll_pwait2
#define SYS_epoll_pwait2 441
#endif
#ifndef SYS_openat2
#define SYS_openat2 437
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

static int scripted(const char *call) {
  for (struct rule *rule = rules; rule->call; rule++) {
    if (strcmp(rule->call, call) != 0 || rule->remaining == 0) continue;
    if (rule->remaining > 0) rule->remaining--;
    errno = rule->error;
    return 1;
  }
  return 0;
}

#define REAL(name) ((__typeof__(name) *)dlsym(RTLD_NEXT, #name))

// In place of an errno: the call is made with a smaller count.
enum { SHORT = 0 };

// A fault passes if the same call can be made again or done without, and otherwise may cost a
// connection.
enum harm { PASSES, CUTS };

static struct fault {
  const char *call;
  const char *name;
  int error;
  int one_in;
  enum harm harm;
  atomic_bool chosen;
  // Each fault has its own dice, so that an extra call of one kind does not shift the others.
  atomic_ulong dice;
  atomic_long count;
} faults[] = {
#define FAULT(what, errno_name, rarity, effect)                                    \
  {                                                                                \
    .call = #what, .name = #errno_name, .error = (errno_name), .one_in = (rarity), \
    .harm = (effect)                                                               \
  }
#define PASSING(call) \
  FAULT(call, EINTR, 8, PASSES), FAULT(call, EAGAIN, 8, PASSES), FAULT(call, ENOMEM, 16, PASSES)
#define STREAM(call) PASSING(call), FAULT(call, ENOBUFS, 16, PASSES), FAULT(call, SHORT, 2, PASSES)
    STREAM(recv),
    STREAM(send),
    STREAM(sendmsg),
    STREAM(splice),
    STREAM(sendfile),
    PASSING(recvmmsg),
    FAULT(sendmmsg, EINTR, 8, PASSES),
    FAULT(sendmmsg, EAGAIN, 8, PASSES),
    FAULT(sendmmsg, SHORT, 2, PASSES),
    FAULT(sendmmsg, ENOBUFS, 8, CUTS),
    FAULT(recv, ECONNRESET, 60, CUTS),
    FAULT(send, ECONNRESET, 60, CUTS),
    FAULT(sendmsg, ECONNRESET, 20, CUTS),
    FAULT(splice, ECONNRESET, 8, CUTS),
    FAULT(sendfile, ECONNRESET, 6, CUTS),
    FAULT(splice, ENOSYS, 1, PASSES),
    FAULT(sendfile, ENOSYS, 1, PASSES),
    // The library asks no more after this one, so it must not come before the next has.
    FAULT(epoll_pwait2, ENOSYS, 100, PASSES),
    FAULT(epoll_pwait2, EINTR, 4, PASSES),
    FAULT(epoll_pwait, EINTR, 4, PASSES),
    FAULT(epoll_ctl, ENOMEM, 30, CUTS),
    PASSING(accept4),
    FAULT(accept4, ENOBUFS, 16, PASSES),
    FAULT(accept4, EMFILE, 16, PASSES),
    FAULT(socket, EMFILE, 20, CUTS),
    FAULT(socket, ENOBUFS, 20, CUTS),
    FAULT(socket, ENOMEM, 20, CUTS),
    FAULT(pipe2, EMFILE, 2, PASSES),
    FAULT(read, SHORT, 2, PASSES),
    FAULT(openat2, EAGAIN, 2, PASSES),
    FAULT(openat2, ENOSYS, 1, PASSES),
    FAULT(open, EINTR, 4, PASSES),
    FAULT(open, EMFILE, 6, CUTS),
    FAULT(pread, EINTR, 4, PASSES),
    FAULT(pread, SHORT, 2, PASSES),
    FAULT(pread, ENOMEM, 20, CUTS),
    FAULT(mmap, ENOMEM, 5, CUTS),
    {0}};

static atomic_bool armed;
static atomic_long cuts, mapped_bytes;

// SplitMix64.
static uint64_t roll(atomic_ulong *dice) {
  uint64_t bits = atomic_fetch_add(dice, 0x9E3779B97F4A7C15);
  bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9;
  bits = (bits ^ bits >> 27) * 0x94D049BB133111EB;
  return bits ^ bits >> 31;
}

static int is_shim(const void *caller) {
  Dl_info info;
  return dladdr(caller, &info) && strstr(info.dli_fname, "libspindle");
}

// The connection is really reset, so that the peer and later calls see what they would have.
static int reset(int fd) {
  struct tcp_info info;
  socklen_t length = sizeof info;
  if (getsockopt(fd, IPPROTO_TCP, TCP_INFO, &info, &length) < 0) return 0;
  if (info.tcpi_state != TCP_ESTABLISHED && info.tcpi_state != TCP_FIN_WAIT2) return 0;
  struct sockaddr nowhere = {.sa_family = AF_UNSPEC};
  if (connect(fd, &nowhere, sizeof nowhere) < 0) return 0;
  // The kernel reports the error once. After that, input looks as if it had ended cleanly.
  int pending;
  length = sizeof pending;
  getsockopt(fd, SOL_SOCKET, SO_ERROR, &pending, &length);
  shutdown(fd, SHUT_RDWR);
  return 1;
}

static int shorten(size_t *count, atomic_ulong *dice) {
  if (!count || *count < 2) return 0;
  size_t most = (size_t)1 << roll(dice) % 18;
  *count = 1 + roll(dice) % (most < *count ? most : *count - 1);
  return 1;
}

// Returns whether the call fails, with errno set. If it does not, its count may have been cut.
static int strikes(const void *caller, const char *call, int fd, size_t *count) {
  if (scripted(call)) return 1;
  if (!armed || !is_shim(caller)) return 0;
  for (struct fault *fault = faults; fault->call; fault++) {
    if (!fault->chosen || strcmp(fault->call, call) != 0) continue;
    if (roll(&fault->dice) % fault->one_in != 0) continue;
    if (fault->error == SHORT) {
      fault->count += shorten(count, &fault->dice);
    } else if (fault->error != ECONNRESET || reset(fd)) {
      fault->count++;
      cuts += fault->harm == CUTS;
      errno = fault->error;
      return 1;
    }
  }
  return 0;
}

#define CALLER __builtin_return_address(0)
#define FAILS(call) strikes(CALLER, #call, -1, NULL)
#define FAILS_ON(call, fd, count) strikes(CALLER, #call, fd, count)

// The natives of Faults. They pass only numbers, and so need nothing from jni.h.
#define NATIVE(name) Java_dev_spindle_net_Faults_##name
#define JNI_ARGS void *env __attribute__((unused)), void *owner __attribute__((unused))

// A seed takes only some of the faults, since one that always comes can hide another.
void NATIVE(arm)(JNI_ARGS, int64_t seed) {
  atomic_ulong dice = seed;
  for (struct fault *fault = faults; fault->call; fault++) {
    fault->dice = roll(&dice);
    fault->chosen = roll(&dice) % (fault->one_in == 1 ? 5 : fault->harm == CUTS ? 3 : 2) == 0;
  }
  cuts = 0;
  armed = 1;
}

int64_t NATIVE(disarm)(JNI_ARGS) {
  armed = 0;
  return cuts;
}

int64_t NATIVE(mappedBytes)(JNI_ARGS) { return mapped_bytes; }

void NATIVE(printCounts)(JNI_ARGS) {
  for (struct fault *fault = faults; fault->call; fault++) {
    dprintf(STDOUT_FILENO, "injected %s %s %ld\n", fault->call, fault->name, (long)fault->count);
  }
}

void *mmap(void *at, size_t length, int protection, int flags, int fd, off_t offset) {
  if (FAILS(mmap)) return MAP_FAILED;
  void *start = REAL(mmap)(at, length, protection, flags, fd, offset);
  if (start != MAP_FAILED && is_shim(CALLER)) mapped_bytes += (long)length;
  return start;
}

int munmap(void *start, size_t length) {
  if (is_shim(CALLER)) mapped_bytes -= (long)length;
  return REAL(munmap)(start, length);
}

int accept4(int fd, __SOCKADDR_ARG address, socklen_t *length, int flags) {
  return FAILS(accept4) ? -1 : REAL(accept4)(fd, address, length, flags);
}

int socket(int family, int type, int protocol) {
  if (family == AF_INET6 && scripted("socket6")) return -1;
  return FAILS(socket) ? -1 : REAL(socket)(family, type, protocol);
}

int pipe2(int ends[2], int flags) { return FAILS(pipe2) ? -1 : REAL(pipe2)(ends, flags); }

int open(const char *path, int flags, ...) {
  va_list list;
  va_start(list, flags);
  // NOLINTNEXTLINE(clang-analyzer-valist.Uninitialized): it misses va_start after the first file.
  mode_t mode = va_arg(list, mode_t);
  va_end(list);
  return FAILS(open) ? -1 : REAL(open)(path, flags, mode);
}

ssize_t read(int fd, void *into, size_t count) {
  return FAILS_ON(read, fd, &count) ? -1 : REAL(read)(fd, into, count);
}

ssize_t pread(int fd, void *into, size_t count, off_t offset) {
  return FAILS_ON(pread, fd, &count) ? -1 : REAL(pread)(fd, into, count, offset);
}

ssize_t sendfile(int to, int from, off_t *offset, size_t count) {
  return FAILS_ON(sendfile, to, &count) ? -1 : REAL(sendfile)(to, from, offset, count);
}

ssize_t splice(int from, off64_t *from_at, int to, off64_t *to_at, size_t count, unsigned flags) {
  int peer = fcntl(from, F_GETPIPE_SZ) < 0 ? from : to;
  return FAILS_ON(splice, peer, &count) ? -1 : REAL(splice)(from, from_at, to, to_at, count, flags);
}

ssize_t sendmsg(int fd, const struct msghdr *message, int flags) {
  size_t whole = 0;
  for (size_t i = 0; i < message->msg_iovlen; i++) whole += message->msg_iov[i].iov_len;
  size_t left = whole;
  if (FAILS_ON(sendmsg, fd, &left)) return -1;
  if (left == whole) return REAL(sendmsg)(fd, message, flags);
  struct iovec ranges[IOV_MAX];
  struct msghdr part = *message;
  part.msg_iov = ranges;
  for (size_t i = 0; i < message->msg_iovlen; i++) {
    ranges[i] = message->msg_iov[i];
    if (ranges[i].iov_len > left) ranges[i].iov_len = left;
    left -= ranges[i].iov_len;
  }
  return REAL(sendmsg)(fd, &part, flags);
}

int recvmmsg(int fd, struct mmsghdr *messages, unsigned count, int flags, struct timespec *limit) {
  return FAILS(recvmmsg) ? -1 : REAL(recvmmsg)(fd, messages, count, flags, limit);
}

int sendmmsg(int fd, struct mmsghdr *messages, unsigned count, int flags) {
  size_t taken = count;
  return FAILS_ON(sendmmsg, fd, &taken) ? -1 : REAL(sendmmsg)(fd, messages, taken, flags);
}

// Removing a watch takes no memory.
int epoll_ctl(int epoll, int operation, int fd, struct epoll_event *event) {
  if (operation != EPOLL_CTL_DEL && FAILS(epoll_ctl)) return -1;
  return REAL(epoll_ctl)(epoll, operation, fd, event);
}

// An interrupted wait lasts a millisecond first, as it would under a profiler.
static int failed_wait(void) {
  if (errno == EINTR) nanosleep(&(struct timespec){.tv_nsec = 1000000}, NULL);
  return -1;
}

static long hide_hangups(struct epoll_event *events, long count) {
  const uint32_t hangups = EPOLLHUP | EPOLLRDHUP | EPOLLERR;
  for (long i = 0; i < count; i++) {
    if ((events[i].events & hangups) && scripted("hangup")) {
      events[i].events = (events[i].events & ~hangups) | EPOLLIN;
    }
  }
  return count;
}

int epoll_pwait(int epoll, struct epoll_event *events, int capacity, int millis,
                const sigset_t *mask) {
  if (millis != 0 && FAILS(epoll_pwait)) return failed_wait();
  return (int)hide_hangups(events, REAL(epoll_pwait)(epoll, events, capacity, millis, mask));
}

long syscall(long number, ...) {
  va_list list;
  va_start(list, number);
  void *args[6];
  // NOLINTNEXTLINE(clang-analyzer-valist.Uninitialized): it misses va_start after the first file.
  for (int i = 0; i < 6; i++) args[i] = va_arg(list, void *);
  va_end(list);
  int fd = (int)(intptr_t)args[0];
  size_t third = (size_t)args[2];
  if (number == SYS_sendto && FAILS_ON(send, fd, &third)) return -1;
  if (number == SYS_recvfrom && FAILS_ON(recv, fd, &third)) return -1;
  if (number == SYS_epoll_pwait2 && FAILS(epoll_pwait2)) return failed_wait();
  if (number == SYS_openat2 && FAILS(openat2)) return -1;
  long result = REAL(syscall)(number, args[0], args[1], third, args[3], args[4], args[5]);
  return number == SYS_epoll_pwait2 ? hide_hangups(args[1], result) : result;
}
