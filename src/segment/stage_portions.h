// The scans of a query's latest stage whose rows may pass between this segment and others.
#pragma once

#include <map>

#include "protocol/messages.h"
#include "scan/shares/scan_portion.h"
#include "transport/transport.h"

namespace merganser {

// Any thread may call any member, and none blocks.
class StagePortions {
 public:
  explicit StagePortions(Transport& transport) : transport_(transport) {}

  // Call it as the command arrives. A segment that has yet to start the stage is the very one that should yield rows.
  void expect(Command& command);
  // Returns null for a scan that keeps its share.
  [[nodiscard]] std::shared_ptr<ScanPortion> find(std::uint32_t scan);

  void on_request(const YieldRows& request);
  void on_grant(GrantedRows granted);
  void stop();

 private:
  [[nodiscard]] std::shared_ptr<ScanPortion> find(const ScanName& name);

  Transport& transport_;
  std::mutex mutex_;  // guards the rest
  std::uint64_t command_ = 0;
  std::map<std::uint32_t, std::shared_ptr<ScanPortion>> portions_;
};

}  // namespace merganser
