// Answers a client's messages, from its login to its end.
#pragma once

#include "server/session/backend.h"
#include "server/session/client.h"

namespace merganser::server {

// Returns when the client says goodbye. Throws Disconnected, or an error that ends the connection.
void converse(Service& service, const Login& login, Client& client, Channel& channel);

}  // namespace merganser::server
