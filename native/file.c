// Files, for OpenFile and SocketFiles. A path is an array that ends with a zero byte.
#include <fcntl.h>
#include <sys/file.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "shim.h"

// The numbers are the same on every architecture; headers before Linux 5.12 lack some.
#ifndef SYS_openat2
#define SYS_openat2 437
#endif
#ifndef RESOLVE_CACHED
#define RESOLVE_NO_SYMLINKS 0x04
#define RESOLVE_CACHED 0x20
#endif

static jlong shim_open(JNI_ARGS, jbyteArray path, jint flags) {
  jbyte *text = (*env)->GetByteArrayElements(env, path, NULL);
  if (!text) return -ENOMEM;
  // Without a mode, a fortified build would import __open_2, which only glibc has.
  jlong fd = result(open((const char *)text, flags, 0));
  (*env)->ReleaseByteArrayElements(env, path, text, JNI_ABORT);
  return fd;
}

static jlong shim_openat2(JNI_ARGS, jbyteArray path, jint flags, jint resolve) {
  jbyte *text = (*env)->GetByteArrayElements(env, path, NULL);
  if (!text) return -ENOMEM;
  struct {
    uint64_t flags, mode, resolve;
  } how = {.flags = flags, .resolve = resolve};
  jlong fd = result(syscall(SYS_openat2, AT_FDCWD, text, &how, sizeof how));
  (*env)->ReleaseByteArrayElements(env, path, text, JNI_ABORT);
  return fd;
}

// glibc has exported fstat and lstat only since 2.33, so both go to the kernel directly.
static jlong shim_fstat(JNI_ARGS, jint fd, jlongArray out) {
  struct stat status;
  if (syscall(SYS_fstat, fd, &status) < 0) return -errno;
  jlong fields[] = {status.st_mode, status.st_size, status.st_mtim.tv_sec, status.st_mtim.tv_nsec};
  (*env)->SetLongArrayRegion(env, out, 0, sizeof fields / sizeof *fields, fields);
  return 0;
}

static jlong shim_pread(JNI_ARGS, jint fd, jlong buffer, jint length, jlong position) {
  return result(pread(fd, pointer(buffer), length, position));
}

static jlong shim_sendfile(JNI_ARGS, jint to, jint fd, jlong position, jint length) {
  off_t offset = position;
  return result(sendfile(to, fd, &offset, length));
}

static jlong shim_lstat(JNI_ARGS, jbyteArray path, jlongArray out) {
  jbyte *text = (*env)->GetByteArrayElements(env, path, NULL);
  if (!text) return -ENOMEM;
  struct stat status;
  jlong outcome = result(syscall(SYS_newfstatat, AT_FDCWD, text, &status, AT_SYMLINK_NOFOLLOW));
  (*env)->ReleaseByteArrayElements(env, path, text, JNI_ABORT);
  if (outcome < 0) return outcome;
  jlong fields[] = {status.st_mode, (jlong)status.st_dev, (jlong)status.st_ino};
  (*env)->SetLongArrayRegion(env, out, 0, sizeof fields / sizeof *fields, fields);
  return 0;
}

static jlong shim_unlink(JNI_ARGS, jbyteArray path) {
  jbyte *text = (*env)->GetByteArrayElements(env, path, NULL);
  if (!text) return -ENOMEM;
  jlong outcome = result(unlink((const char *)text));
  (*env)->ReleaseByteArrayElements(env, path, text, JNI_ABORT);
  return outcome;
}

static jlong shim_flock(JNI_ARGS, jint fd, jint operation) { return result(flock(fd, operation)); }

static const JNINativeMethod methods[] = {METHOD(open, "([BI)J"),      METHOD(openat2, "([BII)J"),
                                          METHOD(fstat, "(I[J)J"),     METHOD(pread, "(IJIJ)J"),
                                          METHOD(sendfile, "(IIJI)J"), {0}};

static const struct constant constants[] = {CONSTANT(O_RDONLY),       CONSTANT(O_NOCTTY),
                                            CONSTANT(S_IFMT),         CONSTANT(S_IFREG),
                                            CONSTANT(S_IFDIR),        CONSTANT(RESOLVE_NO_SYMLINKS),
                                            CONSTANT(RESOLVE_CACHED), {0}};

const struct area file_area = {"file", methods, constants};

static const JNINativeMethod socket_file_methods[] = {
    METHOD(lstat, "([B[J)J"), METHOD(unlink, "([B)J"), METHOD(flock, "(II)J"), {0}};

static const struct constant socket_file_constants[] = {
    CONSTANT(S_IFSOCK), CONSTANT(LOCK_EX), CONSTANT(LOCK_NB), {0}};

const struct area socket_file_area = {"socket_file", socket_file_methods, socket_file_constants};
