// Runs of a block's rows, and reading them as DuckDB vectors.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "base/waker.h"
#include "exec/hold/block.h"
#include "exec/keys/vectors.h"
#include "protocol/hold_spec.h"

namespace merganser {

struct Slice {
  std::shared_ptr<const Block> block;
  RowRange rows;
  RowId first_id = kNotCopied;
  bool borrowed = false;  // the block's memory is already counted, by its hold

  // Its part of the block's bytes.
  [[nodiscard]] std::uint64_t bytes() const {
    return rows.size() == 0 ? 0 : block->layout().bytes() * rows.size() / block->layout().rows();
  }
  // Cuts off the first batch of rows.
  Slice take_batch();
};

// The outcome of asking for rows without waiting for them.
enum class Polled : std::uint8_t {
  kRows,
  kEnd,
  kBlocked  // the rows are still on their way, and the waker will be called
};

// Calls `poll(waker)` until it is not blocked, and sleeps in between. Returns whether it gave rows.
template <class Poll>
bool wait_for_rows(const Poll& poll) {
  while (true) {
    const WakeUp arrival;
    if (const Polled polled = poll(arrival.waker()); polled != Polled::kBlocked) {
      return polled == Polled::kRows;
    }
    arrival.wait();
  }
}

// Any thread may read from a source. No slice is empty.
class SliceSource {
 public:
  SliceSource() = default;
  SliceSource(const SliceSource&) = delete;
  SliceSource& operator=(const SliceSource&) = delete;
  SliceSource(SliceSource&&) = delete;
  SliceSource& operator=(SliceSource&&) = delete;
  virtual ~SliceSource() = default;

  virtual Polled poll(Slice& slice, const Waker& waker) = 0;
  // Waits for the next slice, on a thread that has nothing else to do. Returns nothing at the end.
  virtual std::optional<Slice> next();
};

// The bytes that a block gives a value of each type, or 0 if that varies.
[[nodiscard]] std::vector<std::uint32_t> column_widths(const Types& types);

// A variable-width column's values, as strings that point into the block.
void read_strings(const Slice& batch, std::size_t column, string_t* out);
// Points a freshly reset vector at one column of at most a batch of rows. The slice must outlive its use.
void read_column(const Slice& batch, std::size_t column, Vector& out);
// Does the same for the first `columns` columns.
void read_batch(const Slice& batch, std::size_t columns, DataChunk& out);
void read_row_ids(const Slice& batch, Vector& out);

// Reads a source a batch at a time, for one thread.
class BatchCursor {
 public:
  explicit BatchCursor(SliceSource& source) : source_(source) {}
  // The batch is valid until the next call. Returns null at the end.
  const Slice* next();

 private:
  SliceSource& source_;
  Slice rest_;
  Slice batch_;
};

}  // namespace merganser
