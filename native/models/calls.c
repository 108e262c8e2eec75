// The natives of dev.spindle.tools.models.Calls: select, poll, signal-driven I/O and POSIX aio.
// As in the shim, a failure is returned as -errno and the arguments are trusted.
#include <aio.h>
#include <errno.h>
#include <fcntl.h>
#include <jni.h>
#include <poll.h>
#include <signal.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/select.h>
#include <sys/syscall.h>
#include <unistd.h>

#define CALL(name) JNICALL Java_dev_spindle_tools_models_Calls_##name
#define JNI_ARGS JNIEnv *env __attribute__((unused)), jclass owner __attribute__((unused))

// The JDK takes its real-time signal from the top of the range.
#define READY_SIGNAL (SIGRTMIN + 1)

_Static_assert(sizeof(long) == 8 && sizeof(fd_set) * 8 == FD_SETSIZE, "Select's bitmaps");
_Static_assert(sizeof(struct pollfd) == 8 && offsetof(struct pollfd, events) == 4 &&
                   offsetof(struct pollfd, revents) == 6,
               "PollSet's entries");
_Static_assert(POLLIN == 1, "PollSet.IN");
_Static_assert(POLLOUT == 4, "PollSet.OUT");
_Static_assert(sizeof(struct aiocb) <= 256, "Calls.AIOCB_BYTES");

static jint result(int value) { return value < 0 ? -errno : value; }

static void *start_of(JNIEnv *env, jobject buffer) {
  return (*env)->GetDirectBufferAddress(env, buffer);
}

JNIEXPORT jint CALL(fdSetSize)(JNI_ARGS) { return FD_SETSIZE; }

JNIEXPORT jint CALL(select0)(JNI_ARGS, jint end, jobject readable, jobject writable) {
  return result(select(end, start_of(env, readable), start_of(env, writable), NULL, NULL));
}

JNIEXPORT jint CALL(poll0)(JNI_ARGS, jobject entries, jint count, jint timeout_ms) {
  return result(poll(start_of(env, entries), count, timeout_ms));
}

static sigset_t io_signals(void) {
  sigset_t set;
  sigemptyset(&set);
  sigaddset(&set, READY_SIGNAL);
  sigaddset(&set, SIGIO);
  return set;
}

JNIEXPORT jint CALL(blockSignals0)(JNI_ARGS) {
  sigset_t set = io_signals();
  return -pthread_sigmask(SIG_BLOCK, &set, NULL);
}

JNIEXPORT jint CALL(signalThisThread0)(JNI_ARGS, jint fd) {
  struct f_owner_ex thread = {.type = F_OWNER_TID, .pid = (pid_t)syscall(SYS_gettid)};
  if (fcntl(fd, F_SETOWN_EX, &thread) < 0 || fcntl(fd, F_SETSIG, READY_SIGNAL) < 0) return -errno;
  int flags = fcntl(fd, F_GETFL);
  return result(flags < 0 ? flags : fcntl(fd, F_SETFL, flags | O_ASYNC));
}

// Returns the descriptor that the signal names, or INT32_MAX for a signal that names none.
JNIEXPORT jint CALL(takeSignal0)(JNI_ARGS, jboolean wait) {
  static const struct timespec now = {0};
  sigset_t set = io_signals();
  siginfo_t info;
  int number = sigtimedwait(&set, &info, wait ? NULL : &now);
  if (number < 0) return -errno;
  return number == READY_SIGNAL && info.si_code > 0 ? info.si_fd : INT32_MAX;
}

JNIEXPORT void CALL(aioInit)(JNI_ARGS, jint threads) {
  // aio_num only sizes the first block of a table that grows.
  aio_init(&(struct aioinit){.aio_threads = threads, .aio_num = 1024, .aio_idle_time = 1});
}

// glibc runs this on a new thread. A signal would be cheaper, but aio sends it to the whole
// process, and the JVM's threads do not block it. The value holds the pipe and the descriptor.
static void announce(union sigval value) {
  uint64_t both = (uintptr_t)value.sival_ptr;
  int32_t fd = (int32_t)both;
  while (write((int)(both >> 32), &fd, sizeof fd) < 0 && errno == EINTR) {
  }
}

JNIEXPORT jint CALL(aioStart0)(JNI_ARGS, jboolean writing, jint fd, jobject buffer, jint offset,
                               jint length, jint pipe) {
  struct aiocb *request = start_of(env, buffer);
  *request = (struct aiocb){
      .aio_fildes = fd,
      .aio_buf = (char *)request + offset,
      .aio_nbytes = length,
      .aio_sigevent = {.sigev_notify = SIGEV_THREAD,
                       .sigev_notify_function = announce,
                       .sigev_value.sival_ptr = (void *)((uintptr_t)pipe << 32 | (uint32_t)fd)}};
  return result(writing ? aio_write(request) : aio_read(request));
}

JNIEXPORT jint CALL(aioError0)(JNI_ARGS, jobject buffer) {
  return aio_error(start_of(env, buffer));
}

JNIEXPORT jint CALL(aioReturn0)(JNI_ARGS, jobject buffer) {
  return (jint)aio_return(start_of(env, buffer));
}
