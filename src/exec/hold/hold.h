// A stage's output on one segment: blocks in memory or in a spill file. Many threads write to a hold. It is then
// sealed, and from then on only read.
#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <vector>

#include "adapt/summary.h"
#include "exec/hold/memory.h"
#include "exec/hold/slice.h"
#include "exec/hold/spill_file.h"

namespace merganser {

struct StoredBlock {
  BlockLayout layout;
  std::shared_ptr<const Block> resident{};  // null if it was spilled
  std::uint64_t file_offset = 0;
  std::vector<std::uint32_t> bucket_starts{};  // kBucketsInBlock + 1 row numbers; empty if not sorted by bucket
  std::uint64_t order = 0;
  std::uint64_t first_ordinal = 0;
};

class Hold {
 public:
  Hold(Types types, int origin, MemoryBudget& memory);

  [[nodiscard]] const Types& types() const { return types_; }
  [[nodiscard]] const std::vector<std::uint32_t>& widths() const { return widths_; }
  [[nodiscard]] MemoryBudget& memory() const { return memory_; }

  // For writers.
  std::uint64_t next_seed() { return row_id(origin_, ++writers_); }
  std::uint64_t spill(ByteSpan block);
  void add(StoredBlock block);
  void observe(const adapt::Summary& seen);
  // Puts the blocks in order and numbers the rows. More may be added while nobody reads, and sealed again.
  void seal();

  [[nodiscard]] std::size_t block_count() const { return blocks_.size(); }
  [[nodiscard]] adapt::Sizes sizes() const;
  // All that the writers saw.
  [[nodiscard]] adapt::Summary summary() const { return summary_.value_or(adapt::Summary{}); }
  [[nodiscard]] std::uint64_t rows_in(BucketRange buckets) const;

  [[nodiscard]] const std::vector<std::uint32_t>& bucket_starts(std::size_t block) const {
    return blocks_[block].bucket_starts;
  }
  [[nodiscard]] RowRange rows_of(std::size_t block, const Take& take) const;
  [[nodiscard]] RowId first_id(std::size_t block, RowRange rows, const Take& take) const;
  // By reference if the block is in memory.
  [[nodiscard]] Slice slice(std::size_t block, RowRange rows, const Take& take) const;
  BlockLayout cut(std::size_t block, RowRange rows, Bytes& out) const;

 private:
  Types types_;
  std::vector<std::uint32_t> widths_;
  int origin_;
  MemoryBudget& memory_;
  std::atomic<std::uint64_t> writers_{0};

  std::mutex mutex_;  // guards the rest while writers run
  std::vector<StoredBlock> blocks_;
  std::unique_ptr<SpillFile> file_;
  std::optional<adapt::Summary> summary_;
};

// The chosen rows of a sealed hold on this segment, in the order of its blocks.
class LocalSlices : public SliceSource {
 public:
  LocalSlices(std::shared_ptr<const Hold> hold, std::vector<Take> takes)
      : hold_(std::move(hold)), takes_(std::move(takes)) {}
  Polled poll(Slice& slice, const Waker& waker) override;
  std::optional<Slice> next() override;

 private:
  std::shared_ptr<const Hold> hold_;
  std::vector<Take> takes_;
  std::atomic<std::size_t> position_{0};
};

}  // namespace merganser
