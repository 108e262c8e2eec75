// For VirtualThreads. This is the one function that calls Java instead of the kernel: JNI is not
// subject to access checks. The constructor is named here, so that no caller can choose another.
#include "shim.h"

// Returns NULL, with the JVM's exception pending, if this JDK has no such constructor.
static jobject shim_builder(JNI_ARGS, jobject scheduler) {
  jclass builder = (*env)->FindClass(env, "java/lang/ThreadBuilders$VirtualThreadBuilder");
  if (!builder) return NULL;
  jmethodID make =
      (*env)->GetMethodID(env, builder, "<init>", "(Ljava/util/concurrent/Executor;)V");
  return make ? (*env)->NewObject(env, builder, make, scheduler) : NULL;
}

static const JNINativeMethod methods[] = {
    METHOD(builder, "(Ljava/util/concurrent/Executor;)Ljava/lang/Thread$Builder;"), {0}};

static const struct constant constants[] = {{0}};

const struct area thread_area = {"thread", methods, constants};
