// A motion's rows as DuckDB chunks, for any number of threads: as they come, in order, or merged by a sort key.
#pragma once

#include "exec/exchange/exchange.h"
#include "exec/exchange/sorted_merge.h"

namespace merganser {

struct HoldScanSpec {
  HoldRead read{};
  std::vector<SortColumn> merge_by{};  // each owner's rows are sorted so
  bool appends_row_ids = false;
  bool own_rows_only = false;

  void fields(auto& io) { io(read, merge_by, appends_row_ids, own_rows_only); }
};

// A chunk takes the hold's first columns, as many as it has.
class HoldScan {
 public:
  class Cursor {
   public:
    // Rises with the order of the rows, and no two threads share a value.
    [[nodiscard]] std::uint64_t sequence() const { return sequence_; }
    [[nodiscard]] const Slice& batch() const { return batch_; }
    // Whether this cursor has yielded all the rows that it has taken, so that a thread may stop using it.
    [[nodiscard]] bool is_drained() const { return rest_.rows.size() == 0; }

   private:
    friend class HoldScan;
    Slice rest_;
    Slice batch_;
    std::uint64_t sequence_ = 0;
  };

  HoldScan(Exchange& exchange, const HoldScanSpec& spec, std::atomic<std::uint64_t>* moved = nullptr);

  [[nodiscard]] bool is_parallel() const { return !merge_; }
  // Waits to see whether any row is left that no cursor has taken. No other thread may read meanwhile.
  [[nodiscard]] bool has_rows();
  // Fills a freshly reset chunk.
  Polled poll(Cursor& cursor, DataChunk& out, const Waker& waker);
  // Does the same, but waits for the rows. Returns false at the end.
  bool next(Cursor& cursor, DataChunk& out);
  // Only moves the cursor to its next batch.
  Polled advance(Cursor& cursor, const Waker& waker);

 private:
  bool ordered_;
  bool appends_row_ids_;
  std::unique_ptr<SliceSource> source_;
  std::optional<SortedMerge> merge_;

  std::mutex mutex_;  // guards the rest
  std::optional<Slice> peeked_;
  std::uint64_t next_sequence_ = 0;
};

}  // namespace merganser
