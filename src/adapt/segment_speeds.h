// Rule: gives each segment work in proportion to its measured speed.
//
// Rows a second would blame a segment for its data, as when only its rows pass a filter. So a segment's speed is the
// processor time that it gets in each second of a scan, times the speed of its processor on a fixed loop.
#pragma once

#include <span>
#include <vector>

#include "adapt/policy.h"
#include "adapt/weights.h"

namespace merganser::adapt {

// How one segment got on with the scans of one stage, while it had rows of its own to read.
struct Pace {
  double seconds = 0;
  double work = 0;  // processor seconds, times the processor's speed
  void fields(auto& io) { io(seconds, work); }
};

struct SlowSegment {
  int segment = 0;
  double speed = 0;  // as a share of the fastest segment's
};

class SegmentSpeeds {
 public:
  explicit SegmentSpeeds(int segments) : recent_(static_cast<std::size_t>(segments)) {}

  // `paces` is by segment. Older figures fade as these are added.
  void observe(std::span<const Pace> paces);

  // The segments that would make an even division take switch_factor times as long as a weighted one.
  [[nodiscard]] std::vector<SlowSegment> slow_segments(const Policy& policy) const;
  // They are even unless adaptation is on and some segment is slow. Their total is at most kBuckets.
  [[nodiscard]] Weights weights(const Policy& policy) const;

 private:
  [[nodiscard]] std::vector<double> speeds() const;

  std::vector<Pace> recent_;
};

}  // namespace merganser::adapt
