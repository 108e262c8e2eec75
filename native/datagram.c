// Batches of datagrams, for DatagramSockets. Java lays the structs out by the offsets below.
#include <linux/sock_diag.h>
#include <netinet/in.h>
#include <netinet/udp.h>
#include <sys/socket.h>

#include "shim.h"

static jlong shim_recvmmsg(JNI_ARGS, jint fd, jlong messages, jint count, jint flags) {
  return result(recvmmsg(fd, pointer(messages), count, flags, NULL));
}

static jlong shim_sendmmsg(JNI_ARGS, jint fd, jlong messages, jint count, jint flags) {
  return result(sendmmsg(fd, pointer(messages), count, flags));
}

static const JNINativeMethod methods[] = {
    METHOD(recvmmsg, "(IJII)J"), METHOD(sendmmsg, "(IJII)J"), {0}};

static const struct constant constants[] = {CONSTANT(MSG_TRUNC),
                                            CONSTANT(MSG_WAITFORONE),
                                            CONSTANT(SO_PASSCRED),
                                            CONSTANT(SCM_CREDENTIALS),
                                            CONSTANT(SO_MEMINFO),
                                            CONSTANT(SK_MEMINFO_DROPS),
                                            CONSTANT(IPPROTO_UDP),
                                            CONSTANT(UDP_SEGMENT),
                                            CONSTANT(UDP_GRO),
                                            CONSTANT(IP_PKTINFO),
                                            CONSTANT(IP_MULTICAST_ALL),
                                            CONSTANT(IP_MULTICAST_IF),
                                            CONSTANT(IP_MULTICAST_TTL),
                                            CONSTANT(IP_MULTICAST_LOOP),
                                            CONSTANT(IPV6_PKTINFO),
                                            CONSTANT(IPV6_RECVPKTINFO),
                                            CONSTANT(IPV6_MULTICAST_ALL),
                                            CONSTANT(IPV6_MULTICAST_IF),
                                            CONSTANT(IPV6_MULTICAST_HOPS),
                                            CONSTANT(IPV6_MULTICAST_LOOP),
                                            CONSTANT(MCAST_JOIN_GROUP),
                                            CONSTANT(MCAST_LEAVE_GROUP),
                                            SIZE(mmsghdr),
                                            OFFSET(mmsghdr, msg_len),
                                            SIZE(in_pktinfo),
                                            OFFSET(in_pktinfo, ipi_ifindex),
                                            OFFSET(in_pktinfo, ipi_spec_dst),
                                            OFFSET(in_pktinfo, ipi_addr),
                                            SIZE(in6_pktinfo),
                                            OFFSET(in6_pktinfo, ipi6_addr),
                                            OFFSET(in6_pktinfo, ipi6_ifindex),
                                            SIZE(ip_mreqn),
                                            OFFSET(ip_mreqn, imr_ifindex),
                                            SIZE(group_req),
                                            OFFSET(group_req, gr_interface),
                                            OFFSET(group_req, gr_group),
                                            {0}};

const struct area datagram_area = {"datagram", methods, constants};
