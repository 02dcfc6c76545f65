// Merges sorted runs, comparing the sort keys that DuckDB's own sort compares. Only one thread may use it.
#pragma once

#include <memory>
#include <vector>

#include "duckdb/function/create_sort_key.hpp"
#include "exec/hold/slice.h"

namespace merganser {

struct SortColumn {
  std::uint32_t column = 0;
  bool descending = false;
  bool nulls_first = false;

  void fields(auto& io) { io(column, descending, nulls_first); }
};

class SortedMerge {
 public:
  SortedMerge(const Types& types, std::vector<SortColumn> order, std::vector<std::unique_ptr<SliceSource>> runs);

  // Fills a freshly reset chunk with as many of the first columns as it has.
  Polled poll(DataChunk& out, const Waker& waker);

 private:
  struct Run {
    explicit Run(std::unique_ptr<SliceSource> slices) : source(std::move(slices)) {}
    [[nodiscard]] const string_t& key() const { return FlatVector::GetData<string_t>(*keys)[position]; }

    std::unique_ptr<SliceSource> source;
    Slice rest;
    DataChunk rows;
    std::unique_ptr<Vector> keys;
    idx_t position = 0;
    idx_t copied = 0;  // rows before this one are in an earlier chunk
    idx_t place = 0;   // where its rows go in this chunk
  };

  Polled load(Run& run, const Waker& waker);
  static bool sorts_later(const Run* a, const Run* b) { return b->key() < a->key(); }

  std::vector<SortColumn> order_;
  duckdb::vector<duckdb::OrderModifiers> modifiers_;
  std::vector<std::unique_ptr<Run>> runs_;
  std::vector<Run*> heap_;
  std::vector<Run*> drained_;
};

}  // namespace merganser
