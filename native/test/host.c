// Loads the library that its argument names and echoes through it, where no JVM is to be had. It
// plays the JVM's part in the binding, with C strings for Java's, and prints which libc it runs on.
#include <dlfcn.h>
#include <errno.h>
#include <jni.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <unistd.h>

#define UNUSED __attribute__((unused))
#define ENV JNIEnv *env UNUSED
#define CHECK(condition) check(condition, #condition)
// Calls a native that returns a long. Every integer argument travels in a whole register.
#define CALL(area, name, ...) \
  ((jlong(*)(JNIEnv *, jclass, ...))native(area, name))(&jni, NULL, __VA_ARGS__)

enum { CLIENTS = 4 };

static const JNINativeMethod *registered;
static char anything[] = "anything";

static void check(int holds, const char *condition) {
  if (holds) return;
  (void)fprintf(stderr, "false: %s\n", condition);
  exit(1);
}

static jclass find_class(ENV, const char *name) { return (jclass)name; }
static jmethodID find_method(ENV, jclass owner UNUSED, const char *name, const char *type UNUSED) {
  return (jmethodID)name;
}
static jobject get_property(ENV, jclass owner UNUSED, jmethodID method UNUSED, ...) {
  return (jobject)anything;
}
static jboolean no_exception(ENV) { return JNI_FALSE; }
static jstring new_string(ENV, const char *text) { return (jstring)text; }
static jsize length(ENV, jstring text) { return (jsize)strlen((char *)text); }
static const char *chars(ENV, jstring text, jboolean *copied UNUSED) { return (char *)text; }
static void release(ENV, jstring text UNUSED, const char *copy UNUSED) {}
static void region(ENV, jstring text, jsize from, jsize count, char *to) {
  memcpy(to, (char *)text + from, count);
}
static jint register_natives(ENV, jclass owner UNUSED, const JNINativeMethod *methods,
                             jint count UNUSED) {
  registered = methods;
  return JNI_OK;
}

static JNIEnv jni = &(const struct JNINativeInterface_){.FindClass = find_class,
                                                        .GetStaticMethodID = find_method,
                                                        .CallStaticObjectMethod = get_property,
                                                        .ExceptionCheck = no_exception,
                                                        .NewStringUTF = new_string,
                                                        .GetStringLength = length,
                                                        .GetStringUTFLength = length,
                                                        .GetStringUTFChars = chars,
                                                        .ReleaseStringUTFChars = release,
                                                        .GetStringUTFRegion = region,
                                                        .RegisterNatives = register_natives};

static jint get_env(JavaVM *vm UNUSED, void **env, jint version UNUSED) {
  *env = (void *)&jni;
  return JNI_OK;
}

static void *last_registered(const char *name) {
  const JNINativeMethod *method = registered;
  while (method->name && strcmp(method->name, name) != 0) method++;
  CHECK(method->name != NULL);
  return method->fnPtr;
}

static jint (*bind_area)(JNIEnv *, jclass, jclass, jstring);

static void *native(const char *area, const char *name) {
  CHECK(bind_area(&jni, NULL, NULL, (jstring)area) == JNI_OK);
  return last_registered(name);
}

static void echo(void) {
  jlong epoll = CALL("epoll", "create0", 0);
  int clients[CLIENTS];
  for (int i = 0; i < CLIENTS; i++) {
    jlong pair = CALL("socket", "socketpair0", SOCK_STREAM);
    clients[i] = (int)pair;
    CHECK(CALL("epoll", "control0", epoll, EPOLL_CTL_ADD, pair >> 32, EPOLLIN, pair) == 0);
    CHECK(write(clients[i], &i, sizeof i) == sizeof i);
  }
  struct epoll_event events[CLIENTS];
  CHECK(CALL("epoll", "waitMillis0", epoll, events, CLIENTS, 0) == CLIENTS);
  for (int i = 0, word = 0; i < CLIENTS; i++) {
    uint64_t server = events[i].data.u64 >> 32;
    CHECK(CALL("socket", "recv0", server, &word, sizeof word, 0) == sizeof word);
    CHECK(CALL("socket", "send0", server, &word, sizeof word, 0) == sizeof word);
  }
  for (int i = 0, word = 0; i < CLIENTS; i++) {
    CHECK(read(clients[i], &word, sizeof word) == sizeof word && word == i);
  }
  CHECK(CALL("descriptor", "close0", -1) == -EBADF);
}

// This is the part that uses dladdr and atomics.
static void trap(void) {
  CHECK(CALL("signal", "set0", SIGUSR1, CALL("descriptor", "eventfd0", 0)) == 0);
  CHECK(raise(SIGUSR1) == 0);
  CHECK(CALL("signal", "count0", SIGUSR1) == 1);
}

int main(int count, char **arguments) {
  CHECK(count == 2);
  void *library = dlopen(arguments[1], RTLD_NOW);
  if (!library) check(0, dlerror());
  JavaVM vm = &(const struct JNIInvokeInterface_){.GetEnv = get_env};
  CHECK(((__typeof__(JNI_OnLoad) *)dlsym(library, "JNI_OnLoad"))(&vm, NULL) == JNI_VERSION_1_8);
  bind_area = last_registered("bind0");
  echo();
  trap();
  Dl_info libc;
  CHECK(dladdr(dlsym(library, "epoll_ctl"), &libc));
  printf("echoed on %s\n", libc.dli_fname);
}
