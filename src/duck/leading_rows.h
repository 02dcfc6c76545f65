// Finds the first N rows of each group among the rows that one thread sees.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "duck/plan_edits.h"
#include "duckdb/common/types/column/column_data_collection.hpp"
#include "duckdb/common/types/string_heap.hpp"
#include "duckdb/execution/aggregate_hashtable.hpp"
#include "duckdb/execution/expression_executor.hpp"
#include "duckdb/function/create_sort_key.hpp"

namespace merganser {

struct Ranking {
  Expressions partitions;  // at least one
  Expressions orders;
  duckdb::vector<duckdb::OrderModifiers> directions;
  std::uint32_t ranks = 0;
  bool keeps_ties = false;  // as rank() does
};

// Holds each row that was among its group's first when its batch arrived. Of rows that tie, it keeps the earlier,
// unless it is to keep ties.
class LeadingRows {
 public:
  LeadingRows(duckdb::ClientContext& client, const Ranking& ranking, const duckdb::vector<duckdb::LogicalType>& types);

  void add(duckdb::DataChunk& rows);
  // Gives the next batch of the rows that still lead. After the last it returns false, and starts again with no rows.
  bool release(duckdb::DataChunk& out);

  // Whether it is time to release the rows, which bounds the memory.
  [[nodiscard]] bool is_full() const;
  // False once a release has given back most of what was added.
  [[nodiscard]] bool pays() const { return pays_; }

 private:
  struct Leader {
    duckdb::string_t sort_key;
    std::int64_t word;  // of the first key, which rules most rows out before they get a sort key
    std::uint32_t admission;

    bool operator<(const Leader& other) const { return sort_key < other.sort_key; }
  };
  // A group's part of `leaders_`, with the worst leader on top.
  struct Heap {
    std::uint32_t begin;
    std::uint32_t size;
  };

  struct Tie {
    duckdb::string_t sort_key;
    std::uint32_t heap_begin;
  };

  void start();
  void read_words(duckdb::idx_t count, std::int64_t* words);
  bool admit(Heap& heap, duckdb::string_t sort_key, std::int64_t word);

  duckdb::ClientContext& client_;
  const Ranking& ranking_;
  duckdb::ExpressionExecutor partition_executor_;
  duckdb::ExpressionExecutor order_executor_;
  duckdb::DataChunk partitions_;
  duckdb::DataChunk orders_;
  duckdb::DataChunk sort_keys_;

  std::unique_ptr<duckdb::GroupedAggregateHashTable> heaps_;
  std::vector<Leader> leaders_;
  duckdb::StringHeap long_sort_keys_;
  std::vector<std::uint8_t> still_leads_;  // by admission
  std::vector<Tie> ties_;                  // by admission, if ties are kept
  duckdb::ColumnDataCollection held_;
  std::vector<std::uint32_t> admissions_;  // of each held row
  std::optional<duckdb::ColumnDataScanState> scan_;
  duckdb::idx_t rows_added_ = 0;
  bool pays_ = true;
};

}  // namespace merganser
