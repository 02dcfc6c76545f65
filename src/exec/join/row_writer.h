// Writes batches of the build side into a table's rows, a field at a time.
#pragma once

#include "exec/hold/slice.h"
#include "exec/join/row_layout.h"

namespace merganser {

class RowWriter {
 public:
  // `sort_keys` keeps the normal forms of nested keys, which are in no block.
  RowWriter(const JoinShape& shape, TableIndex index, const RowLayout& layout, std::uint8_t* rows,
            duckdb::StringHeap& sort_keys)
      : shape_(shape), index_(index), layout_(layout), rows_(rows), sort_keys_(sort_keys) {}

  // Row i of the batch becomes row `targets[i]`.
  void write(const Slice& batch, const KeyBatch& keys, const std::uint64_t* words, const std::uint32_t* targets);

 private:
  template <class Value>
  void scatter(std::uint32_t offset, Value&& value_of) const;
  void write_nulls(const RowField& field, const std::uint8_t* nulls) const;
  void write_key(const RowField& field, const KeyColumn& key, bool is_nested) const;
  void write_column(const Slice& batch, std::uint32_t column, const RowField& field) const;

  const JoinShape& shape_;
  TableIndex index_;
  const RowLayout& layout_;
  std::uint8_t* rows_;
  duckdb::StringHeap& sort_keys_;
  const std::uint32_t* targets_ = nullptr;
  idx_t count_ = 0;
};

}  // namespace merganser
