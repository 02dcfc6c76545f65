#include "coordinator/segment_set.h"

namespace merganser {

SegmentSet::SegmentSet(std::vector<std::unique_ptr<Transport>> transports, int threads)
    : first_resources_(resources_of(*transports.at(0))),
      dispatcher_(*transports[0], std::cmp_equal(transports.size(), transports[0]->segment_count())) {
  const CoordinatorInbox inbox{
      .on_message = [this](int from, Message&& message) { dispatcher_.on_message(from, std::move(message)); },
      .on_failure = [this](int peer, const std::string& cause) { dispatcher_.on_failure(peer, cause); }};
  for (auto& transport : transports) {
    segments_.push_back(std::make_unique<Segment>(std::move(transport), threads, transports.size() == 1, inbox));
  }
}

SegmentSet::~SegmentSet() {
  dispatcher_.send_to_all(Shutdown{});
  while (!segments_.empty()) {
    segments_.pop_back();
  }
}

}  // namespace merganser
