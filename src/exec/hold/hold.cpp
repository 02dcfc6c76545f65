#include "exec/hold/hold.h"

#include <algorithm>

namespace merganser {

Hold::Hold(Types types, int origin, MemoryBudget& memory)
    : types_(std::move(types)), widths_(column_widths(types_)), origin_(origin), memory_(memory) {}

std::uint64_t Hold::spill(ByteSpan block) {
  {
    const std::scoped_lock lock(mutex_);
    if (!file_) {
      file_ = std::make_unique<SpillFile>(memory_.spill_folder(), memory_.spill_space());
    }
  }
  memory_.count_spilled(block.size());
  return file_->append(block);
}

void Hold::add(StoredBlock block) {
  const std::scoped_lock lock(mutex_);
  blocks_.push_back(std::move(block));
}

void Hold::observe(const adapt::Summary& seen) {
  const std::scoped_lock lock(mutex_);
  if (summary_) {
    summary_->fold(seen);
  } else {
    summary_ = seen;
  }
}

void Hold::seal() {
  std::ranges::stable_sort(blocks_, {}, &StoredBlock::order);
  std::uint64_t ordinal = 0;
  for (StoredBlock& block : blocks_) {
    block.first_ordinal = ordinal;
    ordinal += block.layout.rows();
  }
}

adapt::Sizes Hold::sizes() const {
  const auto* sizes = summary_ ? summary_->find<adapt::Sizes>() : nullptr;
  return sizes != nullptr ? *sizes : adapt::Sizes{};
}

std::uint64_t Hold::rows_in(BucketRange buckets) const {
  std::uint64_t rows = 0;
  for (std::size_t block = 0; block < blocks_.size(); ++block) {
    rows += rows_of(block, {.buckets = buckets}).size();
  }
  return rows;
}

RowRange Hold::rows_of(std::size_t block, const Take& take) const {
  const StoredBlock& stored = blocks_[block];
  RowRange rows;
  if (!stored.bucket_starts.empty()) {
    rows = {.begin = stored.bucket_starts[take.buckets.begin], .end = stored.bucket_starts[take.buckets.end]};
  } else if (take.buckets.begin == 0 && take.buckets.end > 0) {
    rows.end = stored.layout.rows();
  }
  // Turning the parts from block to block evens out rounding, and keys that sort together.
  const std::uint64_t part = (take.part + block + origin_) % take.parts;
  return {.begin = rows.begin + static_cast<std::uint32_t>(rows.size() * part / take.parts),
          .end = rows.begin + static_cast<std::uint32_t>(rows.size() * (part + 1) / take.parts)};
}

RowId Hold::first_id(std::size_t block, RowRange rows, const Take& take) const {
  return take.copied ? row_id(origin_, blocks_[block].first_ordinal + rows.begin) : kNotCopied;
}

Slice Hold::slice(std::size_t block, RowRange rows, const Take& take) const {
  const RowId id = first_id(block, rows, take);
  if (const auto& resident = blocks_[block].resident) {
    return {.block = resident, .rows = rows, .first_id = id, .borrowed = true};
  }
  auto bytes = std::make_shared<Bytes>();
  BlockLayout layout = cut(block, rows, *bytes);
  return {.block = std::make_shared<const Block>(std::move(layout), bytes->data(), bytes),
          .rows = {.begin = 0, .end = rows.size()},
          .first_id = id};
}

BlockLayout Hold::cut(std::size_t block, RowRange rows, Bytes& out) const {
  const StoredBlock& stored = blocks_[block];
  const auto read = [&](std::size_t offset, std::size_t size, std::uint8_t* to) {
    if (stored.resident) {
      std::memcpy(to, stored.resident->bytes() + offset, size);
    } else {
      file_->read(stored.file_offset + offset, size, to);
    }
  };
  return cut_block(stored.layout, read, rows, out);
}

Polled LocalSlices::poll(Slice& slice, const Waker& /*waker*/) {
  std::optional<Slice> found = next();
  if (!found) {
    return Polled::kEnd;
  }
  slice = *std::move(found);
  return Polled::kRows;
}

std::optional<Slice> LocalSlices::next() {
  for (std::size_t at = position_++; at < hold_->block_count() * takes_.size(); at = position_++) {
    const std::size_t block = at / takes_.size();
    const Take& take = takes_[at % takes_.size()];
    const RowRange rows = hold_->rows_of(block, take);
    if (rows.size() != 0) {
      return hold_->slice(block, rows, take);
    }
  }
  return std::nullopt;
}

}  // namespace merganser
