// Normalises a batch of keys, so that equal values have equal bits, and hashes them.
// Routing, tables, sketches and filters all go through here. docs/correctness.md lists the forms.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "exec/keys/vectors.h"
#include "protocol/hold_spec.h"

namespace merganser {

enum class KeyForm : std::uint8_t { kWord, kTwoWords, kBytes };

[[nodiscard]] KeyForm key_form(const LogicalType& type);
[[nodiscard]] bool can_be_key(const LogicalType& type);
// Whether the key's word, read as a signed integer, orders as the key does.
[[nodiscard]] bool has_ordered_word(const LogicalType& type);
// Whether the key is a string. Strings order as their prefix_word() does, except that different strings may tie.
[[nodiscard]] inline bool has_ordered_prefix(const LogicalType& type) {
  return type.id() == duckdb::LogicalTypeId::VARCHAR;
}

// Returns the first seven bytes as a number. A shorter string is filled up with `padding`.
[[nodiscard]] inline std::int64_t prefix_word(std::string_view text, std::uint8_t padding = 0) {
  std::uint64_t word = 0;
  for (std::size_t i = 0; i < sizeof word - 1; ++i) {
    word = (word << 8U) | (i < text.size() ? static_cast<std::uint8_t>(text[i]) : padding);
  }
  return static_cast<std::int64_t>(word);
}

// One key column of one batch. For a NULL, the word is kNullWord, the low word is 0, and the bytes are empty.
class KeyColumn {
 public:
  explicit KeyColumn(const LogicalType& type);

  // Reads the first `count` rows, or those that `rows` names. The column must outlive the use of the result.
  void read(Vector& column, const std::uint32_t* rows, idx_t count);
  void hash_into(std::uint64_t* hashes, bool is_first_key);

  [[nodiscard]] KeyForm form() const { return form_; }
  [[nodiscard]] const std::uint64_t* words() const { return words_; }
  [[nodiscard]] const std::uint64_t* low_words() const { return low_words_.data(); }
  [[nodiscard]] const string_t* bytes() const { return bytes_.data(); }
  // Returns one byte for each row, which is 1 for NULL. Returns null if no row is NULL.
  [[nodiscard]] const std::uint8_t* nulls() const { return has_nulls_ ? nulls_.data() : nullptr; }

 private:
  void read_values(Vector& column, const UnifiedVectorFormat& format, const std::uint32_t* rows);
  void read_nested(Vector& column, const std::uint32_t* rows);
  void blank_nulls();
  void notice_dictionary(Vector& column);
  void hash_bytes();

  KeyForm form_;
  idx_t count_ = 0;
  bool has_nulls_ = false;
  const std::uint64_t* words_ = nullptr;  // points into the column itself if that needs no normalising
  Batch<std::uint64_t> own_words_;
  Batch<std::uint8_t> nulls_;
  std::vector<std::uint64_t> low_words_;
  std::vector<string_t> bytes_;
  std::unique_ptr<Vector> sort_keys_;
  // Strings that come from a dictionary are hashed once for each entry.
  const std::uint32_t* codes_ = nullptr;
  std::string dictionary_id_;
  std::vector<std::uint64_t> entry_words_;  // each entry's hash, or 0 until it is known
};

class KeyBatch {
 public:
  KeyBatch(const Types& row_types, std::span<const KeySpec> keys);

  void read(DataChunk& rows);
  // The hashes of the batch last read.
  const std::uint64_t* hash();

  [[nodiscard]] std::size_t key_count() const { return columns_.size(); }
  [[nodiscard]] const KeyColumn& key(std::size_t index) const { return *columns_[index]; }
  // Returns one byte for each row, which is set if a NULL keeps that row from matching anything. Returns null if there
  // is no such row.
  [[nodiscard]] const std::uint8_t* unmatchable() const { return unmatchable_; }

 private:
  std::vector<KeySpec> keys_;
  std::vector<std::unique_ptr<KeyColumn>> columns_;
  const std::uint8_t* unmatchable_ = nullptr;
  Batch<std::uint8_t> any_null_;
  Batch<std::uint64_t> hashes_;
};

}  // namespace merganser
