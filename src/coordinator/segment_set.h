// The segments that live in the coordinator's process, and the way to all the others. Sessions share one such set.
#pragma once

#include "cluster/dispatcher.h"
#include "segment/segment.h"

namespace merganser {

class SegmentSet {
 public:
  // `transports` are those of this process, with segment 0's first. `threads` is for each segment, and 0 shares the
  // machine's cores. A segment starts its threads and its database when it is first needed.
  SegmentSet(std::vector<std::unique_ptr<Transport>> transports, int threads);
  SegmentSet(const SegmentSet&) = delete;
  SegmentSet& operator=(const SegmentSet&) = delete;
  SegmentSet(SegmentSet&&) = delete;
  SegmentSet& operator=(SegmentSet&&) = delete;
  // Stops the segments of other processes too.
  ~SegmentSet();

  [[nodiscard]] Dispatcher& dispatcher() { return dispatcher_; }
  [[nodiscard]] Segment& first_segment() { return *segments_[0]; }
  [[nodiscard]] const MachineShare& first_resources() const { return first_resources_; }

 private:
  MachineShare first_resources_;
  Dispatcher dispatcher_;
  std::vector<std::unique_ptr<Segment>> segments_;
};

}  // namespace merganser
