// Turns values into 64-bit words that keep their order: if a < b, then a's word is not above b's.
// Comparing words can so rule rows out, in one way for all types.
#pragma once

#include <cstdint>

#include "duckdb/common/types/vector.hpp"

namespace merganser {

// No value has a greater word, which leaves one word free to mark a row.
inline constexpr std::int64_t kGreatestOrderWord = INT64_MAX - 1;

[[nodiscard]] bool has_order_words(const duckdb::LogicalType& type);
// Whether different values have different words, unless that word is the greatest. Long strings share words.
[[nodiscard]] bool order_words_are_exact(const duckdb::LogicalType& type);

// A NULL gets `null_word`.
void read_order_words(duckdb::Vector& values, duckdb::idx_t count, std::int64_t null_word, std::int64_t* words);

}  // namespace merganser
