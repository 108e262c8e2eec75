// Calls that take a struct msghdr, for Message. Java lays the structs out by the offsets below.
#include <sys/socket.h>
#include <sys/uio.h>

#include "shim.h"

static jlong shim_sendmsg(JNI_ARGS, jint fd, jlong message, jint flags) {
  return result(sendmsg(fd, pointer(message), flags));
}

static jlong shim_recvmsg(JNI_ARGS, jint fd, jlong message, jint flags) {
  return result(recvmsg(fd, pointer(message), flags));
}

static const JNINativeMethod methods[] = {
    METHOD(sendmsg, "(IJI)J"), METHOD(recvmsg, "(IJI)J"), {0}};

static const struct constant constants[] = {CONSTANT(MSG_CTRUNC),
                                            CONSTANT(MSG_CMSG_CLOEXEC),
                                            CONSTANT(MSG_MORE),
                                            CONSTANT(SCM_RIGHTS),
                                            SIZE(iovec),
                                            OFFSET(iovec, iov_base),
                                            OFFSET(iovec, iov_len),
                                            SIZE(msghdr),
                                            OFFSET(msghdr, msg_name),
                                            OFFSET(msghdr, msg_namelen),
                                            OFFSET(msghdr, msg_iov),
                                            OFFSET(msghdr, msg_iovlen),
                                            OFFSET(msghdr, msg_control),
                                            OFFSET(msghdr, msg_controllen),
                                            OFFSET(msghdr, msg_flags),
                                            SIZE(cmsghdr),
                                            OFFSET(cmsghdr, cmsg_len),
                                            OFFSET(cmsghdr, cmsg_level),
                                            OFFSET(cmsghdr, cmsg_type),
                                            {0}};

const struct area message_area = {"message", methods, constants};
