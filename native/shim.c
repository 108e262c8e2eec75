// Binds the shim to Java. No Java package name is built in, so a relocated jar works.
#include "shim.h"

#include <string.h>

// Shim.VERSION must be the same. Raise both when a signature or a table changes in a release.
enum { VERSION = 1 };

static const struct area *const areas[] = {
    &datagram_area, &descriptor_area, &epoll_area,  &errno_area,       &file_area,   &memory_area,
    &message_area,  &signal_area,     &socket_area, &socket_file_area, &thread_area, NULL};

enum { NAME_BYTES = 64 };

static void copy_name(JNIEnv *env, jstring from, char to[NAME_BYTES]) {
  jsize length = (*env)->GetStringLength(env, from);
  memset(to, 0, NAME_BYTES);
  if ((*env)->GetStringUTFLength(env, from) < NAME_BYTES) {
    (*env)->GetStringUTFRegion(env, from, 0, length, to);
  }
}

static jint shim_version(JNI_ARGS) { return VERSION; }

// Returns INT64_MIN for a name that no table has.
static jlong shim_constant(JNI_ARGS, jstring name) {
  char wanted[NAME_BYTES];
  copy_name(env, name, wanted);
  for (const struct area *const *area = areas; *area; area++) {
    for (const struct constant *row = (*area)->constants; row->name; row++) {
      if (strcmp(row->name, wanted) == 0) return row->value;
    }
  }
  return INT64_MIN;
}

static jint register_all(JNIEnv *env, jclass target, const JNINativeMethod *methods) {
  jint count = 0;
  while (methods[count].name) count++;
  return (*env)->RegisterNatives(env, target, methods, count);
}

static jint shim_bind(JNI_ARGS, jclass target, jstring name) {
  char wanted[NAME_BYTES];
  copy_name(env, name, wanted);
  for (const struct area *const *area = areas; *area; area++) {
    if (strcmp((*area)->name, wanted) == 0) return register_all(env, target, (*area)->methods);
  }
  return JNI_ERR;
}

// The loader leaves its own class name in a system property for the length of this call.
static jclass find_loader(JNIEnv *env) {
  jclass system = (*env)->FindClass(env, "java/lang/System");
  if (!system) return NULL;
  jmethodID get = (*env)->GetStaticMethodID(env, system, "getProperty",
                                            "(Ljava/lang/String;)Ljava/lang/String;");
  jstring key = get ? (*env)->NewStringUTF(env, "spindle.loading") : NULL;
  if (!key) return NULL;
  jstring name = (*env)->CallStaticObjectMethod(env, system, get, key);
  if ((*env)->ExceptionCheck(env) || !name) return NULL;
  const char *text = (*env)->GetStringUTFChars(env, name, NULL);
  if (!text) return NULL;
  jclass loader = (*env)->FindClass(env, text);
  (*env)->ReleaseStringUTFChars(env, name, text);
  return loader;
}

JNIEXPORT jint JNI_OnLoad(JavaVM *vm, void *reserved __attribute__((unused))) {
  static const JNINativeMethod methods[] = {METHOD(version, "()I"),
                                            METHOD(constant, "(Ljava/lang/String;)J"),
                                            METHOD(bind, "(Ljava/lang/Class;Ljava/lang/String;)I"),
                                            {0}};
  JNIEnv *env = NULL;
  if ((*vm)->GetEnv(vm, (void **)&env, JNI_VERSION_1_8) != JNI_OK) return JNI_ERR;
  jclass loader = find_loader(env);
  return loader && register_all(env, loader, methods) == JNI_OK ? JNI_VERSION_1_8 : JNI_ERR;
}
