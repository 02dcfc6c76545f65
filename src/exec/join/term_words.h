// Evaluates one side's terms of an index branch for a batch of rows, as order words. Each thread has its own.
#pragma once

#include <optional>

#include "duckdb/execution/expression_executor.hpp"
#include "exec/join/index_terms.h"

namespace merganser {

// The word of a row that can match nothing. It sorts after all others.
inline constexpr std::int64_t kNoMatchWord = INT64_MAX;

class TermWords {
 public:
  TermWords(duckdb::ClientContext& client, const SideTerms& terms, std::span<const KeySpec> keys);

  // Returns false if a term fails for some row. The join may never have evaluated it there, so that is no error.
  [[nodiscard]] bool evaluate(DataChunk& rows);

  // The hash of each row's keys, which is 0 if there are none. It is kNoMatchWord for a row that fails a test, or that
  // has a NULL where none can match.
  [[nodiscard]] const Batch<std::int64_t>& hashes() const { return hashes_; }
  [[nodiscard]] const Batch<std::int64_t>& value(std::size_t index) const { return values_[index]; }

 private:
  void read_words(idx_t count);

  const SideTerms& terms_;
  duckdb::ExpressionExecutor executor_;
  DataChunk evaluated_;  // the keys, the values, and then the tests
  std::optional<KeyBatch> keys_;
  Batch<std::int64_t> hashes_{};
  std::vector<Batch<std::int64_t>> values_;
};

}  // namespace merganser
