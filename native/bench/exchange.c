#include "exchange.h"

#include <sys/socket.h>

#include "common.h"
#include "link.h"
#include "load.h"

struct client {
  struct link link;
  const char *request;  // NULL between exchanges.
  size_t sent;
  bool answered;
};

static struct protocol protocol;
static struct client *clients;
static bool repeating;
static size_t begun;
static size_t ended;

static int number_of(const struct client *client) { return (int)(client - clients); }

static void send_request(struct client *client) {
  link_send(&client->link, client->request, protocol.request_size, &client->sent);
}

static void begin(struct client *client, bool connect) {
  if (connect) link_open(&client->link, SOCK_STREAM, client);
  client->request = protocol.begin(number_of(client));
  client->sent = 0;
  client->answered = false;
  begun++;
  send_request(client);
}

static void end(struct client *client) {
  ended++;
  client->request = NULL;
  if (options.reconnect) link_close(&client->link);
  if (repeating) begin(client, options.reconnect);
}

static void on_ready(void *owner) {
  struct client *client = owner;
  if (!client->request) return;
  send_request(client);
  // A read could finish the TLS handshake, and no event would then come to send the request.
  if (client->sent == 0) return;
  const char *bytes;
  for (size_t size; !client->answered && (size = link_receive(&client->link, &bytes)) > 0;) {
    client->answered = protocol.consume(number_of(client), bytes, size);
  }
  if (client->answered && client->sent == protocol.request_size) end(client);
}

static void await_replies(void) {
  while (ended < begun) link_poll(on_ready);
}

void exchange_open(struct protocol chosen) {
  protocol = chosen;
  clients = allocate_pages(options.connections * sizeof *clients);
  // One at a time, so that no listen queue overflows.
  for (int i = 0; i < options.connections; i++) {
    begin(&clients[i], true);
    await_replies();
  }
}

size_t exchange_run(int64_t deadline_ns) {
  begun = ended = 0;
  repeating = true;
  for (int i = 0; i < options.connections; i++) begin(&clients[i], options.reconnect);
  while (now_ns() < deadline_ns) link_poll(on_ready);
  repeating = false;
  await_replies();
  return ended;
}
