#include "exec/join/table_builder.h"

#include <bit>
#include <chrono>

#include "duck/parallel_for.h"
#include "duckdb/common/types/string_heap.hpp"
#include "exec/hold/parallel_read.h"
#include "exec/join/partition_sorter.h"
#include "exec/join/row_writer.h"
#include "exec/keys/hash_kernels.h"

namespace merganser {
namespace {

constexpr std::uint64_t kMostTableRows = std::uint64_t{1} << 30;
constexpr std::uint64_t kRowsPerPartition = 16384;
constexpr std::uint64_t kMostPartitions = 1024;
constexpr std::uint64_t kRowsPerThread = 16384;
constexpr std::uint64_t kRowsToCollectAlone = 1 << 18;
// A dense directory may always be this long, or this many times the rows if memory allows.
constexpr std::uint64_t kSmallDenseSpan = 1 << 16;
constexpr std::uint64_t kDenseSpanPerRow = 8;
// Tables that stay in cache can afford emptier slots, and so fewer collisions.
constexpr std::uint64_t kSparseSlots = 1 << 15;

// A lookup reads every row of its slot, and each very wide row is a cache miss of its own.
std::uint64_t slots_per_row(const RowLayout& layout) { return layout.stride > 2 * kWidestNarrowRow ? 2 : 1; }

}  // namespace

class TableBuilder {
 public:
  TableBuilder(const JoinContext& context, const JoinShape& shape, BuildRows input, std::size_t threads)
      : context_(context),
        shape_(shape),
        input_(std::move(input)),
        tasks_(std::clamp<std::size_t>(input_.rows / kRowsPerThread, 1, threads)),
        nullable_(shape.build_types.size()) {
    for (Slice slice : input_.slices) {
      for (std::size_t c = 0; c < nullable_.size(); ++c) {
        nullable_[c] = nullable_[c] || slice.block->nulls(c) != nullptr;
      }
      while (slice.rows.size() != 0) {
        batches_.push_back(slice.take_batch());
      }
    }
  }

  std::unique_ptr<JoinTable> build() {
    choose_index();
    count_partitions();
    allocate();
    write_rows();
    if (table_->layout_.points_into_blocks) {
      table_->blocks_ = std::move(input_.slices);
    }
    if (table_->index_ != TableIndex::kNone) {
      sort_partitions();
    }
    table_->residual_index_ = index_residual(context_, shape_, *table_, tasks_);
    return std::move(table_);
  }

 private:
  // One task's view of the batch that it is on.
  struct Located {
    explicit Located(const JoinShape& shape) : keys(shape.build_types, shape.build_keys) {
      std::vector<bool> used(shape.build_types.size());
      for (const KeySpec& key : shape.build_keys) {
        used[key.column] = true;
      }
      columns.Initialize(duckdb::Allocator::DefaultAllocator(), shape.build_types, {used.begin(), used.end()});
    }
    DataChunk columns;
    KeyBatch keys;
    const std::uint64_t* words = nullptr;
    Batch<std::uint64_t> offsets{};
    Batch<std::uint32_t> partitions{};
  };

  void for_each_batch(const std::function<void(std::size_t task, const Slice&, Located&)>& visit) {
    parallel_for(context_.client, tasks_, [&](std::size_t task) {
      const auto located = std::make_unique<Located>(shape_);
      for (std::size_t b = batches_.size() * task / tasks_; b < batches_.size() * (task + 1) / tasks_; ++b) {
        context_.cancellation.check();
        located->columns.Reset();
        for (const KeySpec& key : shape_.build_keys) {
          read_column(batches_[b], key.column, located->columns.data[key.column]);
        }
        located->columns.SetCardinality(batches_[b].rows.size());
        located->keys.read(located->columns);
        visit(task, batches_[b], *located);
      }
    });
  }

  std::optional<WordRange> find_key_bounds() {
    if (shape_.build_keys.size() != 1) {
      return std::nullopt;
    }
    const KeySpec key = shape_.build_keys[0];
    if (!has_ordered_word(shape_.build_types[key.column]) || (key.null_safe && nullable_[key.column])) {
      return std::nullopt;
    }
    std::vector<WordRange> found(tasks_, {.min = INT64_MAX, .max = INT64_MIN});
    for_each_batch([&](std::size_t task, const Slice& batch, Located& at) {
      const auto* words = reinterpret_cast<const std::int64_t*>(at.keys.key(0).words());
      const std::uint8_t* nulls = at.keys.key(0).nulls();
      WordRange range = found[task];
      for (idx_t i = 0; i < batch.rows.size(); ++i) {
        if (nulls != nullptr && nulls[i] != 0) {
          continue;
        }
        range = {.min = std::min(range.min, words[i]), .max = std::max(range.max, words[i])};
      }
      found[task] = range;
    });
    const WordRange all{.min = std::ranges::min(found, {}, &WordRange::min).min,
                        .max = std::ranges::max(found, {}, &WordRange::max).max};
    return all.min <= all.max ? std::optional(all) : std::nullopt;
  }

  [[nodiscard]] bool suits_dense_index(WordRange bounds) const {
    const std::uint64_t affordable = context_.memory.available(MemoryUse::kTable) / 64;
    const std::uint64_t wanted = std::min(input_.rows * kDenseSpanPerRow, std::max(affordable, input_.rows * 2));
    return bounds.span() < std::min(std::max(wanted, kSmallDenseSpan), kMostTableRows * 2);
  }

  void choose_index() {
    const std::optional<WordRange> bounds = find_key_bounds();
    TableIndex index = shape_.keyed() ? TableIndex::kHashed : TableIndex::kNone;
    std::uint64_t slots = std::max({input_.rows, std::min(input_.rows * 4, kSparseSlots), std::uint64_t{1}});
    if (bounds && suits_dense_index(*bounds)) {
      index = TableIndex::kDense;
      slots = bounds->span() + 1;
      dense_base_ = bounds->min;
    }
    table_ = std::make_unique<JoinTable>(index, RowLayout(shape_, index, nullable_));
    table_->key_bounds_ = bounds;
    if (index == TableIndex::kNone) {
      return;
    }
    if (index == TableIndex::kHashed) {
      slots = std::max(slots, input_.rows * slots_per_row(table_->layout_));
    }
    table_->slot_count_ = slots;
    const std::uint64_t wanted = std::clamp<std::uint64_t>(input_.rows / kRowsPerPartition, 1, kMostPartitions);
    partition_shift_ = std::bit_width((slots - 1) / wanted);
    partition_count_ = ((slots - 1) >> partition_shift_) + 1;
  }

  // Rows that cannot match go to one more partition, after the rest.
  void locate(idx_t count, Located& at) const {
    if (table_->index_ == TableIndex::kNone) {
      return at.partitions.fill(0);
    }
    const std::uint32_t slots = table_->slot_count_;
    const unsigned shift = partition_shift_;
    if (table_->index_ == TableIndex::kDense) {
      const std::uint64_t* keys = at.keys.key(0).words();
      for (idx_t i = 0; i < count; ++i) {
        at.offsets[i] = keys[i] - dense_base_;
      }
      at.words = at.offsets.data();
      for (idx_t i = 0; i < count; ++i) {
        at.partitions[i] = at.offsets[i] >> shift;
      }
    } else {
      at.words = at.keys.hash();
      for (idx_t i = 0; i < count; ++i) {
        at.partitions[i] = slot_of(at.words[i], slots) >> shift;
      }
    }
    const std::uint8_t* nulls = at.keys.unmatchable();
    for (idx_t i = 0; nulls != nullptr && i < count; ++i) {
      at.partitions[i] = nulls[i] != 0 ? partition_count_ : at.partitions[i];
    }
  }

  void count_partitions() {
    next_row_.assign(tasks_, std::vector<std::uint32_t>(partition_count_ + 1));
    for_each_batch([&](std::size_t task, const Slice& batch, Located& at) {
      locate(batch.rows.size(), at);
      std::uint32_t* counts = next_row_[task].data();
      for (idx_t i = 0; i < batch.rows.size(); ++i) {
        ++counts[at.partitions[i]];
      }
    });
    std::uint32_t row = 0;
    for (std::uint32_t partition = 0; partition <= partition_count_; ++partition) {
      partition_starts_.push_back(row);
      for (auto& next : next_row_) {
        row += std::exchange(next[partition], row);
      }
    }
    table_->row_count_ = row;
    table_->matchable_rows_ = partition_starts_.back();
  }

  void allocate() {
    JoinTable& table = *table_;
    const std::size_t row_bytes = std::size_t{table.row_count_} * table.layout_.stride;
    const std::size_t entry_bytes = table.index_ == TableIndex::kDense ? sizeof(std::uint32_t) : sizeof(DirectoryEntry);
    const std::size_t directory_bytes = (std::size_t{table.slot_count_} + 2) * entry_bytes;
    const std::size_t flag_bytes = shape_.traits().settles_build ? table.row_count_ : 0;
    const std::uint64_t kept_blocks = table.layout_.points_into_blocks ? input_.owned_bytes : 0;
    input_reservation_ = context_.memory.reserve(MemoryUse::kTable, input_.owned_bytes - kept_blocks);
    table.reservation_ =
        context_.memory.reserve(MemoryUse::kTable, row_bytes + directory_bytes + flag_bytes + kept_blocks);
    table.rows_ = Pages(row_bytes);
    table.directory_ = Pages(directory_bytes);
    table.matched_ = Pages(flag_bytes);
    std::memset(table.directory_.data(), 0, entry_bytes);
    std::memset(table.directory_.data() + directory_bytes - entry_bytes, 0, entry_bytes);
    std::memset(table.matched_.data(), 0, flag_bytes);
  }

  void write_rows() {
    std::vector<RowWriter> writers;
    writers.reserve(tasks_);
    for (std::size_t task = 0; task < tasks_; ++task) {
      auto& sort_keys = table_->sort_keys_.emplace_back(std::make_unique<duckdb::StringHeap>());
      writers.emplace_back(shape_, table_->index_, table_->layout_, table_->rows_.data(), *sort_keys);
    }
    for_each_batch([&](std::size_t task, const Slice& batch, Located& at) {
      locate(batch.rows.size(), at);
      Batch<std::uint32_t> rows;
      std::uint32_t* next = next_row_[task].data();
      for (idx_t i = 0; i < batch.rows.size(); ++i) {
        rows[i] = next[at.partitions[i]]++;
      }
      writers[task].write(batch, at.keys, at.words, rows.data());
    });
  }

  void sort_partitions() {
    std::atomic<std::uint32_t> next_partition{0};
    std::atomic<bool> unique{true};
    parallel_for(context_.client, tasks_, [&](std::size_t) {
      PartitionSorter sorter(table_->index_, table_->layout_.stride, table_->slot_count_, table_->rows_.data(),
                             table_->directory_.data());
      for (std::uint64_t p = next_partition++; p < partition_count_; p = next_partition++) {
        context_.cancellation.check();
        const std::uint64_t last_slot = std::min<std::uint64_t>((p + 1) << partition_shift_, table_->slot_count_);
        sorter.sort(
            {.begin = partition_starts_[p], .end = partition_starts_[p + 1]},
            {.begin = static_cast<std::uint32_t>(p << partition_shift_), .end = static_cast<std::uint32_t>(last_slot)});
      }
      if (sorter.found_duplicates()) {
        unique = false;
      }
    });
    table_->unique_words_ = unique;
  }

  const JoinContext& context_;
  const JoinShape& shape_;
  BuildRows input_;
  Reservation input_reservation_;
  std::size_t tasks_;
  std::vector<bool> nullable_;
  std::vector<Slice> batches_;

  std::unique_ptr<JoinTable> table_;
  std::uint64_t dense_base_ = 0;
  unsigned partition_shift_ = 0;
  std::uint32_t partition_count_ = 1;
  std::vector<std::vector<std::uint32_t>> next_row_;  // by task and partition
  std::vector<std::uint32_t> partition_starts_;
};

std::uint64_t table_bytes_per_row(const JoinShape& shape) {
  const std::vector<bool> nullable(shape.build_types.size());
  if (!shape.keyed()) {
    return RowLayout(shape, TableIndex::kNone, nullable).stride + 1;
  }
  const RowLayout layout(shape, TableIndex::kHashed, nullable);
  return layout.stride + (slots_per_row(layout) * sizeof(DirectoryEntry)) + 1;
}

BuildRows collect_build_rows(const JoinContext& context, const JoinShape& shape, SliceSource& source,
                             std::uint64_t budget, std::size_t threads) {
  const std::uint64_t row_bytes = table_bytes_per_row(shape);
  BuildRows input;
  std::mutex mutex;
  const auto fits = [&] {
    return (input.rows * row_bytes) + input.owned_bytes <= budget && input.rows < kMostTableRows;
  };
  const auto take = [&](std::size_t /*reader*/, Slice slice) {
    const std::scoped_lock lock(mutex);
    input.rows += slice.rows.size();
    if (!slice.borrowed) {
      input.owned_bytes += slice.bytes();
    }
    input.slices.push_back(std::move(slice));
    return fits();
  };
  // Most build sides end within a few slices, and are not worth waking a thread for.
  input.complete = read_in_parallel(context.client, source, 1, [&](std::size_t reader, Slice slice) {
    return take(reader, std::move(slice)) && input.rows < kRowsToCollectAlone;
  });
  if (!input.complete && fits()) {
    input.complete = read_in_parallel(context.client, source, threads, take);
  }
  return input;
}

std::unique_ptr<JoinTable> build_table(const JoinContext& context, const JoinShape& shape, BuildRows input,
                                       std::size_t threads) {
  const auto start = std::chrono::steady_clock::now();
  std::unique_ptr<JoinTable> table = TableBuilder(context, shape, std::move(input), threads).build();
  context.record.add_table(table->reserved_bytes(),
                           std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
  return table;
}

}  // namespace merganser
