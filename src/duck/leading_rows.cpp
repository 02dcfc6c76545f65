#include "duck/leading_rows.h"

#include <algorithm>

#include "duckdb/function/aggregate/distributive_functions.hpp"

namespace merganser {
namespace {

using duckdb::DataChunk;
using duckdb::idx_t;

constexpr std::size_t kMostLeaders = std::size_t{1} << 18;
constexpr std::size_t kMostAdmissions = std::size_t{1} << 21;
constexpr idx_t kMostHeldBytes = idx_t{32} << 20;

}  // namespace

LeadingRows::LeadingRows(duckdb::ClientContext& client, const Ranking& ranking,
                         const duckdb::vector<duckdb::LogicalType>& types)
    : client_(client),
      ranking_(ranking),
      partition_executor_(client, ranking.partitions),
      order_executor_(client, ranking.orders),
      held_(client, types) {
  partitions_.Initialize(client, types_of(ranking.partitions));
  orders_.Initialize(client, types_of(ranking.orders));
  sort_keys_.Initialize(client, {duckdb::LogicalType::BLOB});
  start();
}

void LeadingRows::start() {
  // The state of a count is eight bytes that start as zero, and so serves as an empty heap.
  static_assert(sizeof(Heap) == sizeof(std::int64_t));
  duckdb::BoundAggregateExpression count(duckdb::CountStarFun::GetFunction(), {}, nullptr, nullptr,
                                         duckdb::AggregateType::NON_DISTINCT);
  heaps_ = std::make_unique<duckdb::GroupedAggregateHashTable>(
      client_, duckdb::BufferAllocator::Get(client_), partitions_.GetTypes(), duckdb::vector<duckdb::LogicalType>(),
      duckdb::vector<duckdb::BoundAggregateExpression*>{&count});
  leaders_.clear();
  long_sort_keys_.Destroy();
  still_leads_.clear();
  scan_.reset();
  held_.Reset();
  admissions_.clear();
  rows_added_ = 0;
}

bool LeadingRows::is_full() const {
  return leaders_.size() >= kMostLeaders || still_leads_.size() >= kMostAdmissions ||
         held_.SizeInBytes() + long_sort_keys_.SizeInBytes() >= kMostHeldBytes;
}

bool LeadingRows::admit(Heap& heap, const duckdb::string_t& sort_key) {
  if (heap.size == 0) {
    heap.begin = leaders_.size();
    leaders_.resize(leaders_.size() + ranking_.ranks);
  }
  Leader* leaders = &leaders_[heap.begin];
  if (heap.size == ranking_.ranks) {
    if (!(sort_key < leaders[0].sort_key)) {
      return false;
    }
    still_leads_[leaders[0].admission] = 0;
    std::pop_heap(leaders, leaders + heap.size--);
  }
  leaders[heap.size++] = {.sort_key = sort_key.IsInlined() ? sort_key : long_sort_keys_.AddBlob(sort_key),
                          .admission = static_cast<std::uint32_t>(still_leads_.size())};
  std::push_heap(leaders, leaders + heap.size);
  still_leads_.push_back(1);
  return true;
}

void LeadingRows::add(DataChunk& rows) {
  for (DataChunk* chunk : {&partitions_, &orders_, &sort_keys_}) {
    chunk->Reset();
  }
  partition_executor_.Execute(rows, partitions_);
  order_executor_.Execute(rows, orders_);
  duckdb::CreateSortKeyHelpers::CreateSortKey(orders_, ranking_.directions, sort_keys_.data[0]);
  sort_keys_.data[0].Flatten(rows.size());
  duckdb::Vector addresses(duckdb::LogicalType::POINTER);
  heaps_->FindOrCreateGroups(partitions_, addresses);
  addresses.Flatten(rows.size());

  const auto* sort_keys = duckdb::FlatVector::GetData<duckdb::string_t>(sort_keys_.data[0]);
  const auto* groups = duckdb::FlatVector::GetData<duckdb::data_ptr_t>(addresses);
  const idx_t heap_offset = heaps_->GetLayout().GetAggrOffset();
  const std::size_t first_admission = still_leads_.size();
  duckdb::SelectionVector admitted(rows.size());
  idx_t admitted_count = 0;
  for (idx_t row = 0; row < rows.size(); ++row) {
    if (admit(*reinterpret_cast<Heap*>(groups[row] + heap_offset), sort_keys[row])) {
      admitted[admitted_count++] = row;
    }
  }
  rows_added_ += rows.size();

  // A row that a later one of the same batch has displaced is never copied.
  idx_t count = 0;
  for (idx_t i = 0; i < admitted_count; ++i) {
    if (still_leads_[first_admission + i] == 0) {
      continue;
    }
    admissions_.push_back(first_admission + i);
    admitted[count++] = admitted[i];
  }
  DataChunk batch;
  batch.InitializeEmpty(rows.GetTypes());
  batch.Slice(rows, admitted, count);
  held_.Append(batch);
}

bool LeadingRows::release(DataChunk& out) {
  if (!scan_) {
    held_.InitializeScan(scan_.emplace(), duckdb::ColumnDataScanProperties::DISALLOW_ZERO_COPY);
  }
  while (held_.Scan(*scan_, out)) {
    duckdb::SelectionVector leading(out.size());
    idx_t count = 0;
    for (idx_t row = 0; row < out.size(); ++row) {
      if (still_leads_[admissions_[scan_->current_row_index + row]] != 0) {
        leading[count++] = row;
      }
    }
    out.Slice(leading, count);
    if (count > 0) {
      return true;
    }
  }
  pays_ = 2 * static_cast<idx_t>(std::ranges::count(still_leads_, 1)) < rows_added_;
  start();
  return false;
}

}  // namespace merganser
