// Page-aligned memory, for Memory.
#include <sys/mman.h>

#include "shim.h"

static jlong shim_mmap(JNI_ARGS, jint length) {
  void *start = mmap(NULL, length, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  return start == MAP_FAILED ? -errno : (jlong)(uintptr_t)start;
}

static jlong shim_munmap(JNI_ARGS, jlong start, jint length) {
  return result(munmap(pointer(start), length));
}

static jlong shim_discard(JNI_ARGS, jlong start, jint length) {
  return result(madvise(pointer(start), length, MADV_DONTNEED));
}

static jobject shim_wrap(JNI_ARGS, jlong start, jint length) {
  return (*env)->NewDirectByteBuffer(env, pointer(start), length);
}

static jlong shim_address(JNI_ARGS, jobject buffer) {
  return (jlong)(uintptr_t)(*env)->GetDirectBufferAddress(env, buffer);
}

static const JNINativeMethod methods[] = {METHOD(mmap, "(I)J"),
                                          METHOD(munmap, "(JI)J"),
                                          METHOD(discard, "(JI)J"),
                                          METHOD(wrap, "(JI)Ljava/nio/ByteBuffer;"),
                                          METHOD(address, "(Ljava/nio/ByteBuffer;)J"),
                                          {0}};

static const struct constant constants[] = {{0}};

const struct area memory_area = {"memory", methods, constants};
