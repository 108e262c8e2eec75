#include "shim.h"

static const JNINativeMethod methods[] = {{0}};

static const struct constant constants[] = {{0}};

const struct area datagram_area = {"datagram", methods, constants};
