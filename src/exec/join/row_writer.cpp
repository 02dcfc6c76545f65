#include "exec/join/row_writer.h"

#include "duckdb/common/types/string_heap.hpp"

namespace merganser {

template <class Value>
void RowWriter::scatter(std::uint32_t offset, Value&& value_of) const {
  std::uint8_t* field = rows_ + offset;
  const std::size_t stride = layout_.stride;
  const std::uint32_t* targets = targets_;
  for (idx_t i = 0, count = count_; i < count; ++i) {
    store(field + (targets[i] * stride), value_of(i));
  }
}

void RowWriter::write(const Slice& batch, const KeyBatch& keys, const std::uint64_t* words,
                      const std::uint32_t* targets) {
  targets_ = targets;
  count_ = batch.rows.size();
  if (index_ == TableIndex::kHashed) {
    scatter(0, [words](idx_t i) { return words[i]; });
  }
  if (index_ == TableIndex::kDense) {
    scatter(0, [words](idx_t i) { return static_cast<std::uint32_t>(words[i]); });
  }
  for (std::size_t k = 0; k < layout_.keys.size(); ++k) {
    write_key(layout_.keys[k], keys.key(k), shape_.build_types[shape_.build_keys[k].column].IsNested());
  }
  for (const std::uint32_t column : shape_.stored_columns) {
    write_column(batch, column, layout_.columns[column]);
  }
  if (!layout_.id_offset) {
    return;
  }
  if (batch.block->layout().columns().size() > shape_.build_types.size()) {
    write_column(batch, shape_.build_types.size(), {.offset = *layout_.id_offset, .width = sizeof(RowId)});
  } else {
    const RowId first = batch.first_id;
    scatter(*layout_.id_offset,
            [first](idx_t i) { return first == kNotCopied ? first : first + static_cast<RowId>(i); });
  }
}

void RowWriter::write_nulls(const RowField& field, const std::uint8_t* nulls) const {
  if (!field.null_offset) {
    return;
  }
  scatter(*field.null_offset, [nulls](idx_t i) -> std::uint8_t { return nulls != nullptr ? nulls[i] : 0; });
}

void RowWriter::write_key(const RowField& field, const KeyColumn& key, bool is_nested) const {
  write_nulls(field, key.nulls());
  if (field.width == 0) {
    return;
  }
  const std::uint64_t* words = key.words();
  if (key.form() == KeyForm::kWord) {
    scatter(field.offset, [words](idx_t i) { return words[i]; });
  } else if (key.form() == KeyForm::kTwoWords) {
    scatter(field.offset, [&](idx_t i) { return Bits128{.low = key.low_words()[i], .high = words[i]}; });
  } else if (is_nested) {
    scatter(field.offset, [&](idx_t i) { return sort_keys_.AddBlob(key.bytes()[i]); });
  } else {
    scatter(field.offset, [bytes = key.bytes()](idx_t i) { return bytes[i]; });
  }
}

void RowWriter::write_column(const Slice& batch, std::uint32_t column, const RowField& field) const {
  const std::uint8_t* nulls = batch.block->nulls(column);
  write_nulls(field, nulls != nullptr ? nulls + batch.rows.begin : nullptr);
  if (batch.block->layout().columns()[column].width == 0) {
    Batch<string_t> strings;
    read_strings(batch, column, strings.data());
    return scatter(field.offset, [&](idx_t i) { return strings[i]; });
  }
  with_width(field.width, [&]<class T>(T) {
    const T* values = reinterpret_cast<const T*>(batch.block->values(column)) + batch.rows.begin;
    scatter(field.offset, [values](idx_t i) { return values[i]; });
  });
}

}  // namespace merganser
