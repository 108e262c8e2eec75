// HTTP/1.1, pipelined. An operation is one response with status 200 and the expected body, which
// may come with a length or in chunks.
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common.h"
#include "exchange.h"
#include "load.h"

enum { MAX_LINE_BYTES = 256 };

enum line_kind { STATUS, HEADER, CHUNK_SIZE, CHUNK_END, TRAILER };

struct parser {
  size_t responses_left;
  enum line_kind next_line;
  bool chunked;
  size_t content_length;
  size_t data_left;  // Bytes of body that come before the next line.
  size_t body_seen;
  size_t line_size;
  char line[MAX_LINE_BYTES];
};

static char *pipeline;
static const char *body;
static size_t body_size;
static struct parser *parsers;

// Returns the rest of the line, or NULL if it starts otherwise.
static const char *after(const struct parser *p, const char *prefix) {
  return strncasecmp(p->line, prefix, strlen(prefix)) == 0 ? p->line + strlen(prefix) : NULL;
}

static void end_response(struct parser *p) {
  if (p->body_seen != body_size) errx(1, "a body had %zu bytes, not %zu", p->body_seen, body_size);
  p->responses_left--;
  p->next_line = STATUS;
}

static void on_header(struct parser *p) {
  const char *length = after(p, "content-length:");
  if (length) p->content_length = strtoul(length, NULL, 10);
  if (after(p, "transfer-encoding:")) p->chunked = true;
}

static void on_head_end(struct parser *p) {
  if (p->chunked) {
    p->next_line = CHUNK_SIZE;
  } else {
    p->data_left = p->content_length;
    if (p->data_left == 0) end_response(p);
  }
}

static void on_line(struct parser *p) {
  bool empty = p->line[0] == '\0';
  switch (p->next_line) {
    case STATUS:
      if (!after(p, "HTTP/1.1 200 ")) errx(1, "the server answered \"%s\"", p->line);
      p->chunked = false;
      p->content_length = p->body_seen = 0;
      p->next_line = HEADER;
      break;
    case HEADER:
      empty ? on_head_end(p) : on_header(p);
      break;
    case CHUNK_SIZE:
      p->data_left = strtoul(p->line, NULL, 16);
      p->next_line = p->data_left > 0 ? CHUNK_END : TRAILER;
      break;
    case CHUNK_END:
      if (!empty) errx(1, "a chunk was longer than its size");
      p->next_line = CHUNK_SIZE;
      break;
    case TRAILER:
      if (empty) end_response(p);
      break;
  }
}

// This and take_data return how many bytes they used.
static size_t take_line(struct parser *p, const char *bytes, size_t size) {
  const char *newline = memchr(bytes, '\n', size);
  size_t taken = newline ? (size_t)(newline - bytes) + 1 : size;
  if (p->line_size + taken > MAX_LINE_BYTES) errx(1, "a line of a response was too long");
  memcpy(p->line + p->line_size, bytes, taken);
  p->line_size += taken;
  if (newline) {
    if (p->line_size < 2 || p->line[p->line_size - 2] != '\r') errx(1, "a line had no CR");
    p->line[p->line_size - 2] = '\0';
    p->line_size = 0;
    on_line(p);
  }
  return taken;
}

static size_t take_data(struct parser *p, const char *bytes, size_t size) {
  size_t taken = size < p->data_left ? size : p->data_left;
  if (p->body_seen + taken > body_size) errx(1, "a body had more than %zu bytes", body_size);
  verify(bytes, body + p->body_seen, taken);
  p->body_seen += taken;
  p->data_left -= taken;
  if (p->data_left == 0 && !p->chunked) end_response(p);
  return taken;
}

static bool consume(int connection, const char *bytes, size_t size) {
  struct parser *p = &parsers[connection];
  for (size_t at = 0; at < size;) {
    if (p->responses_left == 0) errx(1, "the server sent more than its responses");
    at += (p->data_left > 0 ? take_data : take_line)(p, bytes + at, size - at);
  }
  return p->responses_left == 0;
}

static const char *begin(int connection) {
  parsers[connection].responses_left = options.depth;
  return pipeline;
}

// Returns the file's contents, so many times over, and gives their whole size.
static char *read_copies(const char *path, size_t copies, size_t *size) {
  int fd = check(open(path, O_RDONLY), path);
  struct stat file;
  check(fstat(fd, &file), path);
  *size = file.st_size * copies;
  char *bytes = allocate_pages(*size);
  for (size_t at = 0; at < *size; at += file.st_size) {
    if (pread(fd, bytes + at, file.st_size, 0) != file.st_size) errx(1, "cannot read %s", path);
  }
  close(fd);
  return bytes;
}

static void open_http(void) {
  if (!options.request || !options.expect) errx(2, "http needs --request and --expect");
  size_t pipeline_size;
  pipeline = read_copies(options.request, options.depth, &pipeline_size);
  body = read_copies(options.expect, 1, &body_size);
  parsers = allocate_pages(options.connections * sizeof *parsers);
  exchange_open((struct protocol){pipeline_size, begin, consume});
}

static size_t run_http(int64_t deadline_ns) { return exchange_run(deadline_ns) * options.depth; }

const struct mode http_mode = {"http", open_http, run_http, NULL};
