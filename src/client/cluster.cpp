#include "merganser/cluster.h"

#include "client/errors.h"
#include "client/option_limits.h"
#include "coordinator/engine.h"
#include "merganser/error.h"
#include "transport/launcher.h"

namespace merganser {

std::optional<Connection> join_cluster(const Options& options) {
  check_limits(options);
  std::unique_ptr<Transport> transport;
  try {
    transport = connect_to_launcher();
  } catch (const std::runtime_error& error) {
    throw ClusterError(error.what());
  }
  if (transport && transport->segment() != 0) {
    serve(std::move(transport), options.threads);
    return std::nullopt;
  }
  return Connection(options, std::move(transport));
}

void serve(std::unique_ptr<Transport> transport, int threads) {
  try {
    try {
      serve_segment(std::move(transport), threads);
    } catch (...) {
      rethrow_as_public_error();
    }
  } catch (const Error& error) {
    throw ClusterError(error.what());
  }
}

}  // namespace merganser
