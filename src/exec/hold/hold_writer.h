// Writes one thread's rows into a hold. The writer fills a single staging block and then sorts that block by bucket, so
// that the writer's memory does not grow with the number of buckets.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "exec/hold/hold.h"
#include "exec/hold/key_observer.h"
#include "exec/hold/staged_column.h"

namespace merganser {

class HoldWriter {
 public:
  HoldWriter(Hold& hold, HoldSpec spec);

  void append(DataChunk& rows);
  // Rows that are appended from now on sort after all rows of a lower order, whichever thread wrote those.
  void set_order(std::uint64_t order);
  void finish();

 private:
  struct HotSlot {
    std::uint64_t hash = 0;
    std::uint16_t bucket = 0;  // 0 if the slot is free
  };
  struct Slab {
    Reservation reservation;
    Pages pages;
  };

  void index_hot_keys();
  void stage(DataChunk& rows);
  void assign_buckets(DataChunk& rows);
  std::vector<std::uint32_t> sort_by_bucket();
  void flush();
  // Returns memory for a block, or null if the block has to be spilled.
  std::uint8_t* allocate(std::size_t bytes);

  Hold& hold_;
  HoldSpec spec_;
  std::optional<KeyBatch> keys_;
  KeyObserver observer_;
  std::vector<HotSlot> hot_;
  adapt::Sizes sizes_;
  std::uint64_t order_ = 0;

  std::vector<StagedColumn> columns_;
  std::uint32_t staged_rows_ = 0;
  std::vector<std::uint16_t, UninitialisedAllocator<std::uint16_t>> buckets_;
  std::vector<std::uint32_t, UninitialisedAllocator<std::uint32_t>> sorted_;

  std::shared_ptr<Slab> slab_;
  std::size_t slab_used_ = 0;
  Bytes spill_buffer_;
};

}  // namespace merganser
