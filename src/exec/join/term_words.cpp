#include "exec/join/term_words.h"

#include "duck/order_words.h"

namespace merganser {

TermWords::TermWords(duckdb::ClientContext& client, const SideTerms& terms, std::span<const KeySpec> keys)
    : terms_(terms), executor_(client), values_(terms.values.size()) {
  Types types;
  for (const Expressions* list : {&terms.keys, &terms.values, &terms.tests}) {
    for (const ExpressionPtr& term : *list) {
      executor_.AddExpression(*term);
      types.push_back(term->return_type);
    }
  }
  if (!types.empty()) {
    evaluated_.Initialize(client, types);
  }
  if (!keys.empty()) {
    keys_.emplace(types, keys);
  }
}

bool TermWords::evaluate(DataChunk& rows) {
  try {
    if (evaluated_.ColumnCount() > 0) {
      evaluated_.Reset();
      executor_.Execute(rows, evaluated_);
    }
  } catch (const duckdb::Exception& error) {
    if (duckdb::Exception::IsExecutionError(duckdb::ErrorData(error).Type())) {
      return false;
    }
    throw;
  }
  read_words(rows.size());
  return true;
}

void TermWords::read_words(idx_t count) {
  const auto rule_out = [&](auto&& cannot_match) {
    for (idx_t i = 0; i < count; ++i) {
      hashes_[i] = cannot_match(i) ? kNoMatchWord : hashes_[i];
    }
  };
  hashes_.fill(0);
  if (keys_) {
    keys_->read(evaluated_);
    const std::uint64_t* hashes = keys_->hash();
    const std::uint8_t* nulls = keys_->unmatchable();
    for (idx_t i = 0; i < count; ++i) {
      hashes_[i] = std::min(static_cast<std::int64_t>(hashes[i]), kGreatestOrderWord);
    }
    rule_out([&](idx_t i) { return nulls != nullptr && nulls[i] != 0; });
  }
  std::size_t column = terms_.keys.size();
  for (Batch<std::int64_t>& words : values_) {
    read_order_words(evaluated_.data[column++], count, kNoMatchWord, words.data());
    rule_out([&](idx_t i) { return words[i] == kNoMatchWord; });
  }
  for (; column < evaluated_.ColumnCount(); ++column) {
    Batch<std::int64_t> passes;
    read_order_words(evaluated_.data[column], count, 0, passes.data());
    rule_out([&](idx_t i) { return passes[i] == 0; });
  }
}

}  // namespace merganser
