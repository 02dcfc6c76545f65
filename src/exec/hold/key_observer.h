// Collects the bounds, sketches and bucket counts of the keys that go into a hold, for the hold's summary.
#pragma once

#include <optional>

#include "adapt/summary.h"
#include "exec/keys/key_batch.h"

namespace merganser {

class KeyObserver {
 public:
  KeyObserver(const HoldSpec& spec, const Types& types, std::uint64_t seed);

  void add_bounds(const KeyBatch& keys, idx_t count);
  void add_to_sketches(DataChunk& rows);
  // Draws one row at random from each run of consecutive rows, so that sorted or periodic keys cannot bias the sample.
  void sample(DataChunk& rows, const std::uint64_t* hashes, const std::uint8_t* unmatchable);
  void add_buckets(std::span<const std::uint32_t> bucket_starts);
  void report(adapt::Summary& summary);

 private:
  struct Skew {
    adapt::BucketRows buckets;
    adapt::CountMin counts;
    adapt::SpaceSaving heavy;
  };
  [[nodiscard]] std::string key_text(DataChunk& rows, idx_t row) const;

  std::vector<KeySpec> keys_;
  Types types_;
  std::vector<std::pair<std::uint32_t, std::unique_ptr<KeyColumn>>> sketched_;
  adapt::KeySketches sketches_;
  std::optional<adapt::KeyBounds> bounds_;
  std::optional<Skew> skew_;
  std::uint64_t rows_seen_ = 0;
  std::uint64_t random_;
};

}  // namespace merganser
