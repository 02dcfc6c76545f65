#include "duck/leading_rows.h"

#include <algorithm>

#include "duck/order_words.h"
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
  ties_.clear();
  scan_.reset();
  held_.Reset();
  admissions_.clear();
  rows_added_ = 0;
}

bool LeadingRows::is_full() const {
  return leaders_.size() >= kMostLeaders || still_leads_.size() >= kMostAdmissions ||
         held_.SizeInBytes() + long_sort_keys_.SizeInBytes() + (ties_.size() * sizeof(Tie)) >= kMostHeldBytes;
}

bool LeadingRows::admit(Heap& heap, duckdb::string_t sort_key, std::int64_t word) {
  if (heap.size == 0) {
    heap.begin = leaders_.size();
    leaders_.resize(leaders_.size() + ranking_.ranks);
  }
  Leader* leaders = &leaders_[heap.begin];
  const bool is_full = heap.size == ranking_.ranks;
  if (is_full && (ranking_.keeps_ties ? leaders[0].sort_key < sort_key : !(sort_key < leaders[0].sort_key))) {
    return false;
  }
  if (is_full) {
    // A row that leaves the heap may tie with one that stays, so release() decides about it.
    still_leads_[leaders[0].admission] = ranking_.keeps_ties ? 1 : 0;
    std::pop_heap(leaders, leaders + heap.size--);
  }
  sort_key = sort_key.IsInlined() ? sort_key : long_sort_keys_.AddBlob(sort_key);
  leaders[heap.size++] = {
      .sort_key = sort_key, .word = word, .admission = static_cast<std::uint32_t>(still_leads_.size())};
  std::push_heap(leaders, leaders + heap.size);
  still_leads_.push_back(1);
  if (ranking_.keeps_ties) {
    ties_.push_back({.sort_key = sort_key, .heap_begin = heap.begin});
  }
  return true;
}

// A row with a greater word ranks lower.
void LeadingRows::read_words(idx_t count, std::int64_t* words) {
  if (!has_order_words(orders_.data[0].GetType())) {
    std::fill_n(words, count, 0);
    return;
  }
  const bool descends = ranking_.directions[0].order_type == duckdb::OrderType::DESCENDING;
  const bool nulls_first = ranking_.directions[0].null_type == duckdb::OrderByNullType::NULLS_FIRST;
  read_order_words(orders_.data[0], count, nulls_first == descends ? INT64_MAX : INT64_MIN, words);
  if (descends) {
    std::transform(words, words + count, words, std::bit_not());
  }
}

void LeadingRows::add(DataChunk& rows) {
  for (DataChunk* chunk : {&partitions_, &orders_, &sort_keys_}) {
    chunk->Reset();
  }
  partition_executor_.Execute(rows, partitions_);
  order_executor_.Execute(rows, orders_);
  duckdb::Vector addresses(duckdb::LogicalType::POINTER);
  heaps_->FindOrCreateGroups(partitions_, addresses);
  addresses.Flatten(rows.size());
  rows_added_ += rows.size();
  const auto* groups = duckdb::FlatVector::GetData<duckdb::data_ptr_t>(addresses);
  const idx_t heap_offset = heaps_->GetLayout().GetAggrOffset();
  const auto heap_of = [&](idx_t row) -> Heap& { return *reinterpret_cast<Heap*>(groups[row] + heap_offset); };

  std::array<std::int64_t, STANDARD_VECTOR_SIZE> words;
  read_words(rows.size(), words.data());
  duckdb::SelectionVector contenders(rows.size());
  idx_t contender_count = 0;
  for (idx_t row = 0; row < rows.size(); ++row) {
    const Heap& heap = heap_of(row);
    contenders[contender_count] = row;
    contender_count += heap.size < ranking_.ranks || words[row] <= leaders_[heap.begin].word ? 1 : 0;
  }
  if (contender_count == 0) {
    return;
  }
  orders_.Slice(contenders, contender_count);
  duckdb::CreateSortKeyHelpers::CreateSortKey(orders_, ranking_.directions, sort_keys_.data[0]);
  sort_keys_.data[0].Flatten(contender_count);

  const auto* sort_keys = duckdb::FlatVector::GetData<duckdb::string_t>(sort_keys_.data[0]);
  const std::size_t first_admission = still_leads_.size();
  duckdb::SelectionVector admitted(contender_count);
  idx_t admitted_count = 0;
  for (idx_t i = 0; i < contender_count; ++i) {
    if (const idx_t row = contenders[i]; admit(heap_of(row), sort_keys[i], words[row])) {
      admitted[admitted_count++] = row;
    }
  }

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
    for (std::size_t admission = 0; admission < ties_.size(); ++admission) {
      still_leads_[admission] = leaders_[ties_[admission].heap_begin].sort_key < ties_[admission].sort_key ? 0 : 1;
    }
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
