// Calls on any descriptor, for Descriptors.
#include <fcntl.h>
#include <sys/eventfd.h>
#include <sys/resource.h>
#include <unistd.h>

#include "shim.h"

static jlong shim_close(JNI_ARGS, jint fd) { return result(close(fd)); }

static jlong shim_read(JNI_ARGS, jint fd, jlong buffer, jint length) {
  return result(read(fd, pointer(buffer), length));
}

static jlong shim_write(JNI_ARGS, jint fd, jlong buffer, jint length) {
  return result(write(fd, pointer(buffer), length));
}

static jlong shim_fcntl(JNI_ARGS, jint fd, jint command, jint argument) {
  return result(fcntl(fd, command, argument));
}

static jlong shim_eventfd(JNI_ARGS, jint flags) { return result(eventfd(0, flags)); }

static jlong shim_increment(JNI_ARGS, jint fd) {
  uint64_t one = 1;
  return result(write(fd, &one, sizeof one));
}

// The read end is in the high half of the result, the write end in the low half.
static jlong shim_pipe2(JNI_ARGS, jint flags) {
  int ends[2];
  return pipe2(ends, flags) < 0 ? -errno : (jlong)ends[0] << 32 | ends[1];
}

static jlong shim_splice(JNI_ARGS, jint from, jint to, jint length) {
  return result(splice(from, NULL, to, NULL, length, SPLICE_F_MOVE | SPLICE_F_NONBLOCK));
}

static jlong shim_limit(JNI_ARGS) {
  struct rlimit limit;
  if (getrlimit(RLIMIT_NOFILE, &limit) < 0) return -errno;
  return limit.rlim_cur > INT32_MAX ? INT32_MAX : (jlong)limit.rlim_cur;
}

static const JNINativeMethod methods[] = {METHOD(close, "(I)J"),   METHOD(read, "(IJI)J"),
                                          METHOD(write, "(IJI)J"), METHOD(fcntl, "(III)J"),
                                          METHOD(eventfd, "(I)J"), METHOD(increment, "(I)J"),
                                          METHOD(pipe2, "(I)J"),   METHOD(splice, "(III)J"),
                                          METHOD(limit, "()J"),    {0}};

static const struct constant constants[] = {CONSTANT(F_GETFL),
                                            CONSTANT(F_SETFL),
                                            CONSTANT(F_SETFD),
                                            CONSTANT(F_DUPFD_CLOEXEC),
                                            CONSTANT(F_SETPIPE_SZ),
                                            CONSTANT(FD_CLOEXEC),
                                            CONSTANT(O_NONBLOCK),
                                            CONSTANT(O_CLOEXEC),
                                            CONSTANT(EFD_NONBLOCK),
                                            CONSTANT(EFD_CLOEXEC),
                                            {0}};

const struct area descriptor_area = {"descriptor", methods, constants};
