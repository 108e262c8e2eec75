// What the files of the shim share. A shim function makes one system call and returns its result
// or -errno. It trusts its arguments: the Java class that declares it has checked them.
#ifndef SPINDLE_SHIM_H
#define SPINDLE_SHIM_H

#include <errno.h>
#include <jni.h>
#include <stddef.h>
#include <stdint.h>

// glibc 2.34 moved these two from libdl to libc. Any version would tie them to libc, where older
// loaders then insist on finding them. With none, they bind wherever the JVM found its own.
#if defined(__GLIBC__) && __GLIBC_MINOR__ >= 34
__asm__(".symver dlopen, dlopen@; .symver dladdr, dladdr@");
#endif

// GCC would choose its atomic instructions at load time, through a function that musl lacks.
#if defined(__aarch64__) && __GNUC__ >= 10
#pragma GCC target("no-outline-atomics")
#endif

// The two arguments that JNI passes to every static method.
#define JNI_ARGS JNIEnv *env __attribute__((unused)), jclass owner __attribute__((unused))

// Rows of the tables below. Each table ends with a row of zeros.
#define METHOD(name, signature) \
  { #name "0", signature, (void *)shim_##name }
#define CONSTANT(name) \
  { #name, (jint)(name) }
#define SIZE(type) \
  { "sizeof " #type, (jint)sizeof(struct type) }
#define OFFSET(type, field) \
  { #type "." #field, (jint)offsetof(struct type, field) }

struct constant {
  const char *name;
  jint value;
};

// One area of the shim: the natives of one Java class, and the numbers that go with them.
struct area {
  const char *name;
  const JNINativeMethod *methods;
  const struct constant *constants;
};

extern const struct area datagram_area, descriptor_area, epoll_area, errno_area, file_area,
    memory_area, message_area, signal_area, socket_area, socket_file_area, thread_area;

static inline jlong result(long value) { return value < 0 ? -errno : value; }

static inline void *pointer(jlong address) { return (void *)(uintptr_t)address; }

#endif
