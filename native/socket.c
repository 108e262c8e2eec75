// Sockets, for Sockets. Addresses and option values travel as byte arrays of at most SMALL bytes.
#include <linux/sockios.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <unistd.h>

#include "shim.h"

enum { SMALL = 512 };

union small {
  struct sockaddr address;
  struct sockaddr_storage aligned;
  jbyte bytes[SMALL];
};

static socklen_t length_of(JNIEnv *env, jbyteArray array) {
  jsize length = (*env)->GetArrayLength(env, array);
  return length < SMALL ? length : SMALL;
}

static socklen_t copy_in(JNIEnv *env, jbyteArray from, union small *to) {
  socklen_t length = length_of(env, from);
  (*env)->GetByteArrayRegion(env, from, 0, (jsize)length, to->bytes);
  return length;
}

// Returns how many bytes the call filled in, or -errno.
static jlong copy_out(JNIEnv *env, int status, const union small *from, socklen_t length,
                      jbyteArray to) {
  if (status < 0) return -errno;
  socklen_t room = length_of(env, to);
  jsize count = (jsize)(length < room ? length : room);
  (*env)->SetByteArrayRegion(env, to, 0, count, from->bytes);
  return count;
}

static jlong shim_socket(JNI_ARGS, jint family, jint type) {
  return result(socket(family, type, 0));
}

// One end is in each half of the result.
static jlong shim_socketpair(JNI_ARGS, jint type) {
  int ends[2];
  return socketpair(AF_UNIX, type, 0, ends) < 0 ? -errno : (jlong)ends[0] << 32 | ends[1];
}

static jlong shim_bind(JNI_ARGS, jint fd, jbyteArray address) {
  union small local;
  socklen_t length = copy_in(env, address, &local);
  return result(bind(fd, &local.address, length));
}

static jlong shim_listen(JNI_ARGS, jint fd, jint backlog) { return result(listen(fd, backlog)); }

static jlong shim_connect(JNI_ARGS, jint fd, jbyteArray address) {
  union small remote;
  socklen_t length = copy_in(env, address, &remote);
  return result(connect(fd, &remote.address, length));
}

// The length of the address is in the high half of the result, the descriptor in the low half.
static jlong shim_accept4(JNI_ARGS, jint fd, jbyteArray address, jint flags) {
  union small remote;
  socklen_t length = sizeof remote.aligned;
  int accepted = accept4(fd, &remote.address, &length, flags);
  jlong count = copy_out(env, accepted, &remote, length, address);
  return count < 0 ? count : count << 32 | accepted;
}

// In a process with threads, libc's recv and send are cancellation points, which costs each of them
// two atomic operations. The JVM cancels no thread.
static jlong shim_recv(JNI_ARGS, jint fd, jlong buffer, jint length, jint flags) {
  return result(syscall(SYS_recvfrom, (long)fd, buffer, (long)length, (long)flags, NULL, NULL));
}

static jlong shim_send(JNI_ARGS, jint fd, jlong buffer, jint length, jint flags) {
  return result(syscall(SYS_sendto, (long)fd, buffer, (long)length, (long)flags, NULL, 0L));
}

static jlong shim_shutdown(JNI_ARGS, jint fd, jint how) { return result(shutdown(fd, how)); }

static jlong shim_getsockname(JNI_ARGS, jint fd, jbyteArray address) {
  union small local;
  socklen_t length = sizeof local.aligned;
  int status = getsockname(fd, &local.address, &length);
  return copy_out(env, status, &local, length, address);
}

static jlong shim_getpeername(JNI_ARGS, jint fd, jbyteArray address) {
  union small remote;
  socklen_t length = sizeof remote.aligned;
  int status = getpeername(fd, &remote.address, &length);
  return copy_out(env, status, &remote, length, address);
}

static jlong shim_setsockopt(JNI_ARGS, jint fd, jint level, jint name, jbyteArray value) {
  union small option;
  socklen_t length = copy_in(env, value, &option);
  return result(setsockopt(fd, level, name, option.bytes, length));
}

// The value starts as zeros: some options would take what it held as an address to write to.
static jlong shim_getsockopt(JNI_ARGS, jint fd, jint level, jint name, jbyteArray value) {
  // SO_GET_FILTER counts the length in instructions, which take eight bytes each.
  union small option[8] = {{.bytes = {0}}};
  socklen_t length = length_of(env, value);
  int status = getsockopt(fd, level, name, option, &length);
  return copy_out(env, status, option, length, value);
}

static jlong shim_outq(JNI_ARGS, jint fd) {
  int bytes = 0;
  return ioctl(fd, SIOCOUTQ, &bytes) < 0 ? -errno : bytes;
}

static const JNINativeMethod methods[] = {
    METHOD(socket, "(II)J"),        METHOD(socketpair, "(I)J"),    METHOD(bind, "(I[B)J"),
    METHOD(listen, "(II)J"),        METHOD(connect, "(I[B)J"),     METHOD(accept4, "(I[BI)J"),
    METHOD(recv, "(IJII)J"),        METHOD(send, "(IJII)J"),       METHOD(shutdown, "(II)J"),
    METHOD(getsockname, "(I[B)J"),  METHOD(getpeername, "(I[B)J"), METHOD(setsockopt, "(III[B)J"),
    METHOD(getsockopt, "(III[B)J"), METHOD(outq, "(I)J"),          {0}};

static const struct constant constants[] = {CONSTANT(SMALL),
                                            CONSTANT(AF_INET),
                                            CONSTANT(AF_INET6),
                                            CONSTANT(AF_UNIX),
                                            CONSTANT(SOCK_STREAM),
                                            CONSTANT(SOCK_DGRAM),
                                            CONSTANT(SOCK_NONBLOCK),
                                            CONSTANT(SOCK_CLOEXEC),
                                            CONSTANT(SHUT_RD),
                                            CONSTANT(SHUT_WR),
                                            CONSTANT(SHUT_RDWR),
                                            CONSTANT(MSG_NOSIGNAL),
                                            CONSTANT(MSG_PEEK),
                                            CONSTANT(SOL_SOCKET),
                                            CONSTANT(SO_REUSEADDR),
                                            CONSTANT(SO_REUSEPORT),
                                            CONSTANT(SO_KEEPALIVE),
                                            CONSTANT(SO_BROADCAST),
                                            CONSTANT(SO_RCVBUF),
                                            CONSTANT(SO_SNDBUF),
                                            CONSTANT(SO_LINGER),
                                            CONSTANT(SO_ERROR),
                                            CONSTANT(SO_TYPE),
                                            CONSTANT(SO_ACCEPTCONN),
                                            CONSTANT(SO_PEERCRED),
                                            CONSTANT(IPPROTO_IP),
                                            CONSTANT(IPPROTO_IPV6),
                                            CONSTANT(IPPROTO_TCP),
                                            CONSTANT(IPV6_V6ONLY),
                                            CONSTANT(TCP_NODELAY),
                                            CONSTANT(TCP_KEEPIDLE),
                                            CONSTANT(TCP_KEEPINTVL),
                                            CONSTANT(TCP_KEEPCNT),
                                            CONSTANT(TCP_USER_TIMEOUT),
                                            CONSTANT(TCP_NOTSENT_LOWAT),
                                            SIZE(sockaddr_storage),
                                            SIZE(sockaddr_in),
                                            OFFSET(sockaddr_in, sin_port),
                                            OFFSET(sockaddr_in, sin_addr),
                                            SIZE(sockaddr_in6),
                                            OFFSET(sockaddr_in6, sin6_port),
                                            OFFSET(sockaddr_in6, sin6_addr),
                                            OFFSET(sockaddr_in6, sin6_scope_id),
                                            SIZE(sockaddr_un),
                                            OFFSET(sockaddr_un, sun_path),
                                            SIZE(linger),
                                            OFFSET(linger, l_onoff),
                                            SIZE(ucred),
                                            OFFSET(ucred, pid),
                                            OFFSET(ucred, uid),
                                            OFFSET(ucred, gid),
                                            {0}};

const struct area socket_area = {"socket", methods, constants};
