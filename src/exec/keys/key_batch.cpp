#include "exec/keys/key_batch.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <bit>
#include <cmath>

#include "duckdb/common/type_visitor.hpp"
#include "duckdb/common/types/interval.hpp"
#include "duckdb/function/create_sort_key.hpp"
#include "exec/keys/hash_kernels.h"

namespace merganser {
namespace {

constexpr idx_t kLargestHashedDictionary = idx_t{1} << 17;
constexpr std::uint64_t kOneNan = 0x7FF8000000000000;

std::uint64_t normal_word(double value) {
  if (std::isnan(value)) {
    return kOneNan;
  }
  return std::bit_cast<std::uint64_t>(value == 0 ? 0.0 : value);
}

template <class T>
void widen(const UnifiedVectorFormat& column, const std::uint32_t* rows, idx_t count, std::uint64_t* __restrict words) {
  for_each_value<T>(column, rows, count, [words](idx_t i, T value) {
    if constexpr (std::is_floating_point_v<T>) {
      words[i] = normal_word(value);
    } else {
      words[i] = static_cast<std::int64_t>(value);
    }
  });
}

Bits128 normal_words(duckdb::interval_t value) {
  std::int64_t months = 0;
  std::int64_t days = 0;
  std::int64_t micros = 0;
  value.Normalize(months, days, micros);
  return {.low = static_cast<std::uint64_t>(micros), .high = static_cast<std::uint64_t>((months * 64) + days)};
}

}  // namespace

KeyForm key_form(const LogicalType& type) {
  const PhysicalType stored = type.InternalType();
  if (!duckdb::TypeIsConstantSize(stored)) {
    return KeyForm::kBytes;
  }
  return duckdb::GetTypeIdSize(stored) > sizeof(std::uint64_t) ? KeyForm::kTwoWords : KeyForm::kWord;
}

bool can_be_key(const LogicalType& type) {
  // A nested key is compared by its DuckDB sort key, and equal intervals or variants can have different sort keys.
  return !type.IsNested() || !duckdb::TypeVisitor::Contains(type, [](const LogicalType& part) {
    return part.id() == duckdb::LogicalTypeId::INTERVAL || part.id() == duckdb::LogicalTypeId::VARIANT;
  });
}

bool has_ordered_word(const LogicalType& type) {
  const PhysicalType stored = type.InternalType();
  return key_form(type) == KeyForm::kWord && duckdb::TypeIsInteger(stored) && stored != PhysicalType::UINT64 &&
         type.id() != duckdb::LogicalTypeId::TIME_TZ;
}

// NOLINTNEXTLINE(*-member-init): the buffers are written before they are read
KeyColumn::KeyColumn(const LogicalType& type) : form_(key_form(type)) {
  if (form_ == KeyForm::kTwoWords) {
    low_words_.resize(kBatchRows);
  }
  if (form_ == KeyForm::kBytes) {
    bytes_.resize(kBatchRows);
  }
}

void KeyColumn::read(Vector& column, const std::uint32_t* rows, idx_t count) {
  count_ = count;
  UnifiedVectorFormat format;
  column.ToUnifiedFormat(rows != nullptr && count > 0 ? rows[count - 1] + 1 : count, format);
  has_nulls_ = find_nulls(format, rows, count, nulls_.data());
  words_ = own_words_.data();
  read_values(column, format, rows);
  if (has_nulls_) {
    blank_nulls();
  }
  codes_ = nullptr;
  if (rows == nullptr) {
    notice_dictionary(column);
  }
}

void KeyColumn::notice_dictionary(Vector& column) {
  using duckdb::DictionaryVector;
  if (column.GetVectorType() != duckdb::VectorType::DICTIONARY_VECTOR || !DictionaryVector::CanCacheHashes(column)) {
    return;
  }
  const std::string& id = DictionaryVector::DictionaryId(column);
  const idx_t size = DictionaryVector::DictionarySize(column).GetIndex();
  if (id.empty() || size > kLargestHashedDictionary ||
      DictionaryVector::Child(column).GetVectorType() != duckdb::VectorType::FLAT_VECTOR) {
    return;
  }
  if (id != dictionary_id_) {
    dictionary_id_ = id;
    entry_words_.assign(size, 0);
  }
  codes_ = DictionaryVector::SelVector(column).data();
}

void KeyColumn::hash_bytes() {
  const auto word_of = [this](idx_t i) {
    return has_nulls_ && nulls_[i] != 0 ? kNullWord : XXH3_64bits(bytes_[i].GetData(), bytes_[i].GetSize());
  };
  if (codes_ == nullptr) {
    for (idx_t i = 0; i < count_; ++i) {
      own_words_[i] = word_of(i);
    }
    return;
  }
  std::uint64_t* known = entry_words_.data();
  for (idx_t i = 0, count = count_; i < count; ++i) {
    std::uint64_t& word = known[codes_[i]];
    if (word == 0) {
      word = word_of(i);
    }
    own_words_[i] = word;
  }
}

void KeyColumn::read_values(Vector& column, const UnifiedVectorFormat& format, const std::uint32_t* rows) {
  std::uint64_t* words = own_words_.data();
  switch (column.GetType().InternalType()) {
    case PhysicalType::BOOL:
    case PhysicalType::UINT8:
      return widen<std::uint8_t>(format, rows, count_, words);
    case PhysicalType::UINT16:
      return widen<std::uint16_t>(format, rows, count_, words);
    case PhysicalType::UINT32:
      return widen<std::uint32_t>(format, rows, count_, words);
    case PhysicalType::INT8:
      return widen<std::int8_t>(format, rows, count_, words);
    case PhysicalType::INT16:
      return widen<std::int16_t>(format, rows, count_, words);
    case PhysicalType::INT32:
      return widen<std::int32_t>(format, rows, count_, words);
    case PhysicalType::INT64:
    case PhysicalType::UINT64:
      if (rows != nullptr || format.sel->data() != nullptr || has_nulls_) {
        return widen<std::uint64_t>(format, rows, count_, words);
      }
      words_ = reinterpret_cast<const std::uint64_t*>(format.data);
      return;
    case PhysicalType::FLOAT:
      return widen<float>(format, rows, count_, words);
    case PhysicalType::DOUBLE:
      return widen<double>(format, rows, count_, words);
    case PhysicalType::INT128:
    case PhysicalType::UINT128:
      return for_each_value<Bits128>(format, rows, count_, [&](idx_t i, Bits128 value) {
        words[i] = value.high;
        low_words_[i] = value.low;
      });
    case PhysicalType::INTERVAL:
      return for_each_value<duckdb::interval_t>(format, rows, count_, [&](idx_t i, duckdb::interval_t value) {
        const Bits128 normal = normal_words(value);
        words[i] = normal.high;
        low_words_[i] = normal.low;
      });
    case PhysicalType::VARCHAR:
      return for_each_value<string_t>(format, rows, count_,
                                      [to = bytes_.data()](idx_t i, const string_t& value) { to[i] = value; });
    default:
      return read_nested(column, rows);
  }
}

void KeyColumn::read_nested(Vector& column, const std::uint32_t* rows) {
  if (count_ == 0) {
    return;
  }
  const idx_t all_rows = rows != nullptr ? rows[count_ - 1] + 1 : count_;
  sort_keys_ = std::make_unique<Vector>(LogicalType::BLOB);
  Vector flat(column);
  flat.Flatten(all_rows);
  duckdb::CreateSortKeyHelpers::CreateSortKey(
      flat, all_rows, duckdb::OrderModifiers(duckdb::OrderType::ASCENDING, duckdb::OrderByNullType::NULLS_LAST),
      *sort_keys_);
  UnifiedVectorFormat format;
  sort_keys_->ToUnifiedFormat(all_rows, format);
  for_each_value<string_t>(format, rows, count_, [&](idx_t i, const string_t& value) { bytes_[i] = value; });
}

void KeyColumn::blank_nulls() {
  const std::uint8_t* __restrict nulls = nulls_.data();
  if (form_ == KeyForm::kBytes) {
    std::array<std::uint32_t, kBatchRows + kSelectSlack> null_rows;
    for (idx_t n = select_flagged(nulls, count_, 1, null_rows.data()); n > 0; --n) {
      bytes_[null_rows[n - 1]] = string_t("", 0);
    }
    return;
  }
  std::uint64_t* __restrict words = own_words_.data();
  for (idx_t i = 0, count = count_; i < count; ++i) {
    words[i] ^= (words[i] ^ kNullWord) & (0 - std::uint64_t{nulls[i]});
  }
  if (form_ == KeyForm::kTwoWords) {
    for (idx_t i = 0; i < count_; ++i) {
      low_words_[i] = nulls[i] != 0 ? 0 : low_words_[i];
    }
  }
}

void KeyColumn::hash_into(std::uint64_t* hashes, bool is_first_key) {
  if (form_ == KeyForm::kBytes) {
    hash_bytes();
  }
  (is_first_key ? start_hashes : extend_hashes)(words_, count_, hashes);
  if (form_ != KeyForm::kTwoWords) {
    return;
  }
  if (!has_nulls_) {
    return extend_hashes(low_words_.data(), count_, hashes);
  }
  for (idx_t i = 0; i < count_; ++i) {
    if (nulls_[i] == 0) {
      hashes[i] = mix((hashes[i] * kHashChain) + low_words_[i]);
    }
  }
}

// NOLINTNEXTLINE(*-member-init): the buffers are written before they are read
KeyBatch::KeyBatch(const Types& row_types, std::span<const KeySpec> keys) : keys_(keys.begin(), keys.end()) {
  for (const KeySpec& key : keys_) {
    columns_.push_back(std::make_unique<KeyColumn>(row_types[key.column]));
  }
}

void KeyBatch::read(DataChunk& rows) {
  const idx_t count = rows.size();
  unmatchable_ = nullptr;
  for (std::size_t k = 0; k < keys_.size(); ++k) {
    columns_[k]->read(rows.data[keys_[k].column], nullptr, count);
    const std::uint8_t* nulls = columns_[k]->nulls();
    if (nulls == nullptr || keys_[k].null_safe) {
      continue;
    }
    if (unmatchable_ != nullptr) {
      for (idx_t i = 0; i < count; ++i) {
        any_null_[i] = unmatchable_[i] | nulls[i];
      }
      nulls = any_null_.data();
    }
    unmatchable_ = nulls;
  }
}

const std::uint64_t* KeyBatch::hash() {
  for (std::size_t k = 0; k < columns_.size(); ++k) {
    columns_[k]->hash_into(hashes_.data(), k == 0);
  }
  return hashes_.data();
}

}  // namespace merganser
