// A join whose table does not fit, or that the verdict cut into passes. Whatever the motion was, the segment:
//
//   1. puts the build rows in a hold of its own, bucketed by bits of the hash that routing did not use;
//   2. does the same with the probe rows, as they stream in;
//   3. groups the buckets into units whose tables fit. A thread takes a unit and joins it alone.
//
// A unit that is still too large, such as one huge key, goes in pieces: each piece of its build rows meets all of its
// probe rows, which keep one bit each from piece to piece. A join with no key has only pieces; its units share out
// the probe rows.
#pragma once

#include <deque>
#include <mutex>

#include "exec/hold/hold_writer.h"
#include "exec/join/prober.h"

namespace merganser {

class SpilledJoin {
 public:
  SpilledJoin(const JoinContext& context, const JoinShape& shape, BuildRows first_rows, SliceSource& other_rows);

  // One for each thread that has probe rows.
  HoldWriter& add_probe_writer();

  // One thread's way through the units, once all probe rows are written.
  class Worker {
   public:
    explicit Worker(SpilledJoin& join);
    // Fills `out`, which may stay empty. Returns false when no unit is left.
    bool next(DataChunk& out);

   private:
    bool start_unit();
    void start_piece();
    bool start_batch();
    void save_flags();

    SpilledJoin& join_;
    Prober prober_;
    DataChunk probe_;

    std::vector<Take> build_passes_;  // those not begun
    Take probe_take_;
    std::unique_ptr<LocalSlices> build_rows_;
    std::unique_ptr<JoinTable> table_;
    bool is_only_piece_ = false;
    bool is_last_piece_ = true;
    std::uint32_t settled_rows_ = 0;

    std::unique_ptr<LocalSlices> probe_rows_;
    std::optional<BatchCursor> batches_;
    bool in_batch_ = false;
    std::size_t probe_position_ = 0;
    std::vector<bool> probe_matched_;
    Batch<std::uint8_t> batch_matched_{};
  };

 private:
  struct Unit {
    std::vector<Take> build_passes;
    Take probe;
  };

  void write_build_rows(BuildRows first_rows, SliceSource& other_rows);
  void plan_units();
  std::optional<Unit> take_unit();

  const JoinContext& context_;
  const JoinShape& shape_;
  std::shared_ptr<Hold> build_;
  std::shared_ptr<Hold> probe_;
  std::uint64_t unit_bytes_ = 0;

  std::mutex mutex_;  // guards the rest
  std::deque<HoldWriter> probe_writers_;
  std::optional<std::vector<Unit>> units_;
};

}  // namespace merganser
