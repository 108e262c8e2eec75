// A signal handler that counts and wakes, for SignalTrap, which makes these calls one at a time.
#include <dlfcn.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/eventfd.h>

#include "shim.h"

static struct trap {
  atomic_int eventfd, running;
  atomic_bool set;
  atomic_long count;
  struct sigaction old;
} traps[NSIG];

static void handler(int number) {
  struct trap *trap = &traps[number];
  int saved = errno;
  trap->running++;
  if (trap->set) {
    trap->count++;
    eventfd_write(trap->eventfd, 1);
  } else if (sigaction(number, &trap->old, NULL) == 0) {
    // The trap has gone, so the signal belongs to the handler from before it.
    (void)raise(number);
  }
  trap->running--;
  errno = saved;
}

static const char *library_of(void (*function)(int)) {
  Dl_info info;
  return dladdr(pointer((jlong)(uintptr_t)function), &info) ? info.dli_fname : "";
}

static jlong shim_set(JNI_ARGS, jint number, jint eventfd) {
  struct trap *trap = &traps[number];
  struct sigaction now;
  if (sigaction(number, NULL, &now) < 0) return -errno;
  if (now.sa_handler != handler) {
    // Another class loader's copy may be unloaded first, and we would restore a wild pointer.
    if (strstr(library_of(now.sa_handler), "libspindle")) return -EBUSY;
    trap->old = now;
  }
  trap->eventfd = eventfd;
  trap->set = 1;
  struct sigaction ours = {.sa_handler = handler, .sa_flags = SA_RESTART};
  return result(sigaction(number, &ours, NULL));
}

// Returns whether the handler was still ours. After this, no handler writes to the eventfd.
static int clear(int number) {
  struct trap *trap = &traps[number];
  struct sigaction now;
  int ours = sigaction(number, NULL, &now) == 0 && now.sa_handler == handler;
  if (ours) sigaction(number, &trap->old, NULL);
  trap->set = 0;
  while (trap->running) sched_yield();
  return ours;
}

// Whoever replaced our handler may put it back one day, so then its code has to stay.
static void shim_clear(JNI_ARGS, jint number) {
  if (!clear(number)) dlopen(library_of(handler), RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE);
}

static jlong shim_count(JNI_ARGS, jint number) { return traps[number].count; }

// A class loader can be collected with a trap that nobody closed.
JNIEXPORT void JNI_OnUnload(JavaVM *vm __attribute__((unused)),
                            void *reserved __attribute__((unused))) {
  for (int number = 1; number < NSIG; number++) {
    if (traps[number].set) shim_clear(NULL, NULL, number);
  }
}

static const JNINativeMethod methods[] = {
    METHOD(set, "(II)J"), METHOD(clear, "(I)V"), METHOD(count, "(I)J"), {0}};

static const struct constant constants[] = {
    CONSTANT(SIGHUP),   CONSTANT(SIGINT),  CONSTANT(SIGTERM),
    CONSTANT(SIGUSR1),  CONSTANT(SIGALRM), CONSTANT(SIGCONT),
    CONSTANT(SIGWINCH), CONSTANT(EBUSY),   {0}};

const struct area signal_area = {"signal", methods, constants};
