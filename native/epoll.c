// epoll, for Epoll.
#include <sys/epoll.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "shim.h"

// The number is the same on every architecture; headers before Linux 5.11 lack it.
#ifndef SYS_epoll_pwait2
#define SYS_epoll_pwait2 441
#endif

static jlong shim_epoll_create1(JNI_ARGS, jint flags) { return result(epoll_create1(flags)); }

static jlong shim_epoll_ctl(JNI_ARGS, jint epoll, jint operation, jint fd, jint events,
                            jlong token) {
  struct epoll_event event = {.events = events, .data.u64 = token};
  return result(epoll_ctl(epoll, operation, fd, &event));
}

static jlong shim_epoll_wait(JNI_ARGS, jint epoll, jlong events, jint capacity, jint millis) {
  return result(epoll_pwait(epoll, pointer(events), capacity, millis, NULL));
}

// glibc has had a wrapper only since 2.35.
static jlong shim_epoll_pwait2(JNI_ARGS, jint epoll, jlong events, jint capacity, jlong seconds,
                               jlong nanos) {
  struct timespec timeout = {.tv_sec = seconds, .tv_nsec = nanos};
  return result(syscall(SYS_epoll_pwait2, epoll, pointer(events), capacity, &timeout, NULL, 0L));
}

static const JNINativeMethod methods[] = {{"create0", "(I)J", (void *)shim_epoll_create1},
                                          {"control0", "(IIIIJ)J", (void *)shim_epoll_ctl},
                                          {"waitMillis0", "(IJII)J", (void *)shim_epoll_wait},
                                          {"waitNanos0", "(IJIJJ)J", (void *)shim_epoll_pwait2},
                                          {0}};

static const struct constant constants[] = {CONSTANT(EPOLLIN),
                                            CONSTANT(EPOLLPRI),
                                            CONSTANT(EPOLLOUT),
                                            CONSTANT(EPOLLERR),
                                            CONSTANT(EPOLLHUP),
                                            CONSTANT(EPOLLRDHUP),
                                            CONSTANT(EPOLLET),
                                            CONSTANT(EPOLLONESHOT),
                                            CONSTANT(EPOLLEXCLUSIVE),
                                            CONSTANT(EPOLL_CLOEXEC),
                                            CONSTANT(EPOLL_CTL_ADD),
                                            CONSTANT(EPOLL_CTL_MOD),
                                            CONSTANT(EPOLL_CTL_DEL),
                                            SIZE(epoll_event),
                                            OFFSET(epoll_event, events),
                                            OFFSET(epoll_event, data),
                                            {0}};

const struct area epoll_area = {"epoll", methods, constants};
