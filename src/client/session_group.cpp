#include "client/session_group.h"

#include <format>

#include "client/option_limits.h"
#include "merganser/error.h"

namespace merganser {
namespace {

// The segments in this process wait while the coordinator works, so it does not divide the cores with them.
int coordinator_threads(const Options& options, const Transport& transport) {
  if (options.threads > 0) {
    return options.threads;
  }
  const std::optional<MachineShare> resources = transport.resources();
  return resources ? resources->cores : share_of(read_process_limits(), {}).cores;
}

}  // namespace

std::shared_ptr<SessionGroup> start_session_group(const Options& options, std::unique_ptr<Transport> transport) {
  check_limits(options);
  std::vector<std::unique_ptr<Transport>> transports;
  if (transport) {
    transports.push_back(std::move(transport));
  } else {
    transports = make_in_process_transports(std::max(options.segments, 1));
  }
  const int segments = transports[0]->segment_count();
  auto group = std::make_shared<SessionGroup>(options, coordinator_threads(options, *transports[0]));
  // The segments start before the checks below, so that those of other processes are told to stop if a check fails.
  group->segments = Engine::start_segments(std::move(transports), options.threads);
  if (options.segments != 0 && options.segments != segments) {
    throw UsageError(std::format("{} segments were asked for, but the cluster has {}: each of its processes is one",
                                 options.segments, segments));
  }
  if (segments > kMaxSegments) {
    throw UsageError(std::format("The cluster has {} segments, and the limit is {}", segments, kMaxSegments));
  }
  return group;
}

}  // namespace merganser
