#include "exec/exchange/sorted_merge.h"

#include <algorithm>

#include "duckdb/common/vector_operations/vector_operations.hpp"

namespace merganser {

SortedMerge::SortedMerge(const Types& types, std::vector<SortColumn> order,
                         std::vector<std::unique_ptr<SliceSource>> runs)
    : order_(std::move(order)) {
  for (const SortColumn& by : order_) {
    modifiers_.emplace_back(
        by.descending ? duckdb::OrderType::DESCENDING : duckdb::OrderType::ASCENDING,
        by.nulls_first ? duckdb::OrderByNullType::NULLS_FIRST : duckdb::OrderByNullType::NULLS_LAST);
  }
  for (auto& source : runs) {
    Run& run = *runs_.emplace_back(std::make_unique<Run>(std::move(source)));
    run.rows.Initialize(duckdb::Allocator::DefaultAllocator(), types);
    drained_.push_back(&run);
  }
  std::ranges::reverse(drained_);  // They are loaded from the back.
}

Polled SortedMerge::load(Run& run, const Waker& waker) {
  run.position = run.copied = 0;
  const Polled polled = run.rest.rows.size() == 0 ? run.source->poll(run.rest, waker) : Polled::kRows;
  if (polled != Polled::kRows) {
    return polled;
  }
  run.rows.Reset();
  read_batch(run.rest.take_batch(), run.rows.ColumnCount(), run.rows);
  DataChunk sort_columns;
  for (const SortColumn& by : order_) {
    sort_columns.data.emplace_back(run.rows.data[by.column]);
  }
  sort_columns.SetCardinality(run.rows);
  run.keys = std::make_unique<Vector>(LogicalType::BLOB);
  duckdb::CreateSortKeyHelpers::CreateSortKey(sort_columns, modifiers_, *run.keys);
  heap_.push_back(&run);
  std::ranges::push_heap(heap_, sorts_later);
  return Polled::kRows;
}

Polled SortedMerge::poll(DataChunk& out, const Waker& waker) {
  for (; !drained_.empty(); drained_.pop_back()) {
    if (load(*drained_.back(), waker) == Polled::kBlocked) {
      return Polled::kBlocked;
    }
  }

  // A chunk ends where a run's batch does, so each run gives it one range of rows.
  Batch<Run*> from;
  idx_t count = 0;
  while (count < kBatchRows && !heap_.empty() && drained_.empty()) {
    std::ranges::pop_heap(heap_, sorts_later);
    Run* run = from[count++] = heap_.back();
    if (++run->position < run->rows.size()) {
      std::ranges::push_heap(heap_, sorts_later);
    } else {
      heap_.pop_back();
      drained_.push_back(run);
    }
  }

  idx_t place = 0;
  for (const auto& run : runs_) {
    for (idx_t c = 0; run->position > run->copied && c < out.ColumnCount(); ++c) {
      duckdb::VectorOperations::Copy(run->rows.data[c], out.data[c], run->position, run->copied, place);
    }
    run->place = place;
    place += run->position - std::exchange(run->copied, run->position);
  }
  SelectionVector merged(kBatchRows);
  for (idx_t i = 0; i < count; ++i) {
    merged.set_index(i, from[i]->place++);
  }
  out.Slice(merged, count);
  return count > 0 ? Polled::kRows : Polled::kEnd;
}

}  // namespace merganser
