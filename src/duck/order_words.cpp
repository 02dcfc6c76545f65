#include "duck/order_words.h"

#include <algorithm>
#include <bit>
#include <cmath>

namespace merganser {
namespace {

using Stored = duckdb::PhysicalType;

std::int64_t order_word(std::integral auto value) { return value; }

std::int64_t order_word(std::uint64_t value) { return static_cast<std::int64_t>(value ^ (std::uint64_t{1} << 63)); }

// SQL has one zero, and one NaN, which lies above every number.
std::int64_t order_word(std::floating_point auto value) {
  const auto magnitude = std::bit_cast<std::int64_t>(std::abs(static_cast<double>(value)));
  if (std::isnan(value)) {
    return kGreatestOrderWord - 1;
  }
  return value < 0 ? -magnitude : magnitude;
}

// Most wide numbers are small, so those keep their own word.
std::int64_t order_word(const duckdb::hugeint_t& value) {
  const auto low = static_cast<std::int64_t>(value.lower);
  if (value.upper == (low < 0 ? -1 : 0)) {
    return low;
  }
  return value.upper < 0 ? INT64_MIN : INT64_MAX;
}

std::int64_t order_word(const duckdb::string_t& text) {
  std::uint64_t word = 0;
  for (std::size_t i = 0; i < sizeof word; ++i) {
    word = (word << 8U) | (i < text.GetSize() ? static_cast<std::uint8_t>(text.GetData()[i]) : 0U);
  }
  return order_word(word);
}

template <class T>
void read_words_as(const duckdb::UnifiedVectorFormat& column, duckdb::idx_t count, std::int64_t null_word,
                   std::int64_t* words) {
  const auto* values = reinterpret_cast<const T*>(column.data);
  for (duckdb::idx_t i = 0; i < count; ++i) {
    const duckdb::idx_t row = column.sel->get_index(i);
    words[i] = column.validity.RowIsValid(row) ? std::min(order_word(values[row]), kGreatestOrderWord) : null_word;
  }
}

using WordReader = decltype(&read_words_as<bool>);

WordReader word_reader_for(const duckdb::LogicalType& type) {
  switch (type.InternalType()) {
    case Stored::INT8:
      return read_words_as<std::int8_t>;
    case Stored::INT16:
      return read_words_as<std::int16_t>;
    case Stored::INT32:
      return read_words_as<std::int32_t>;
    case Stored::INT64:
      return type.id() == duckdb::LogicalTypeId::TIME_TZ ? nullptr : read_words_as<std::int64_t>;
    case Stored::BOOL:
    case Stored::UINT8:
      return read_words_as<std::uint8_t>;
    case Stored::UINT16:
      return read_words_as<std::uint16_t>;
    case Stored::UINT32:
      return read_words_as<std::uint32_t>;
    case Stored::UINT64:
      return read_words_as<std::uint64_t>;
    case Stored::INT128:
      return read_words_as<duckdb::hugeint_t>;
    case Stored::FLOAT:
      return read_words_as<float>;
    case Stored::DOUBLE:
      return read_words_as<double>;
    default:
      const bool is_text = type.id() == duckdb::LogicalTypeId::VARCHAR || type.id() == duckdb::LogicalTypeId::BLOB;
      return is_text ? read_words_as<duckdb::string_t> : nullptr;
  }
}

}  // namespace

bool has_order_words(const duckdb::LogicalType& type) { return word_reader_for(type) != nullptr; }

bool order_words_are_exact(const duckdb::LogicalType& type) {
  return has_order_words(type) && duckdb::GetTypeIdSize(type.InternalType()) <= sizeof(std::int64_t);
}

void read_order_words(duckdb::Vector& values, duckdb::idx_t count, std::int64_t null_word, std::int64_t* words) {
  duckdb::UnifiedVectorFormat column;
  values.ToUnifiedFormat(count, column);
  word_reader_for(values.GetType())(column, count, null_word, words);
}

}  // namespace merganser
