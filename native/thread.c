#include "shim.h"

static const JNINativeMethod methods[] = {{0}};

static const struct constant constants[] = {{0}};

const struct area thread_area = {"thread", methods, constants};
