// What the floor server and the load generators share. Any failure here ends the program.
#ifndef BENCH_COMMON_H
#define BENCH_COMMON_H

#include <err.h>
#include <netinet/in.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/un.h>

enum { MAX_EVENTS = 1024 };

// Returns the result of a system call, unless it is a failure.
int check(int result, const char *call);

// Returns zeroed, page-aligned memory: the kernel copies at half speed to an unaligned buffer.
void *allocate_pages(size_t size);

struct sockaddr_in loopback(int port);

// Fills in the abstract Unix address @spindle-bench-NUMBER, and returns its size.
socklen_t unix_address(struct sockaddr_un *address, int number);

void set_option(int fd, int level, int name, int value);
void watch(int epoll, int operation, int fd, uint32_t events, void *owner);

// Lets the process hold as many descriptors as the hard limit allows.
void raise_descriptor_limit(void);

int64_t now_ns(void);
void sort_times(int64_t *times, size_t count);

// Ends the program unless the two are equal.
void verify(const char *received, const char *expected, size_t size);

// Parses a number from 1 to max, which a newline may follow.
int number(const char *text, int max);

#endif
