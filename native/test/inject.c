// Preloaded by tests to make system calls fail. SPINDLE_INJECT holds rules such as
// "accept4:103:2,epoll_pwait2:38:-1": a call, the errno to give, and how often (-1 is always).
#include <dlfcn.h>
#include <errno.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>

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
