#include "exec/join/string_dictionaries.h"

#include "duckdb/common/string_map_set.hpp"
#include "exec/join/join_table.h"

namespace merganser {
namespace {

// In a larger dictionary, looking up an entry misses the cache as often as reading the table's row does.
constexpr std::uint32_t kMostEntries = 1U << 17;

// Rows with equal strings share an entry, which keeps the entries in the cache, if there are this many rows for each.
constexpr std::uint32_t kRowsPerSharedEntry = 4;

bool is_null(const JoinTable& table, const RowField& field, std::uint32_t row) {
  return field.null_offset && table.row(row)[*field.null_offset] != 0;
}

// Numbers the distinct values, and returns a row that has each. Returns nothing if there are too many.
std::vector<std::uint32_t> find_distinct(const JoinTable& table, const RowField& field,
                                         std::vector<std::uint32_t>& codes) {
  duckdb::string_map_t<std::uint32_t> known;
  std::optional<std::uint32_t> null_code;
  std::vector<std::uint32_t> first_rows;
  codes.resize(table.row_count());
  for (std::uint32_t row = 0; row < codes.size(); ++row) {
    const auto next = static_cast<std::uint32_t>(first_rows.size());
    codes[row] = is_null(table, field, row)
                     ? null_code.emplace(null_code.value_or(next))
                     : known.try_emplace(load<string_t>(table.row(row) + field.offset), next).first->second;
    if (codes[row] == next) {
      first_rows.push_back(row);
    }
    if (first_rows.size() * kRowsPerSharedEntry > codes.size()) {
      codes = std::vector<std::uint32_t>();
      return {};
    }
  }
  return first_rows;
}

StringDictionary make_dictionary(const JoinTable& table, const RowField& field, const LogicalType& type) {
  StringDictionary dictionary;
  const std::vector<std::uint32_t> first_rows = find_distinct(table, field, dictionary.codes);
  const std::size_t size = first_rows.empty() ? table.row_count() : first_rows.size();
  dictionary.entries = duckdb::DictionaryVector::CreateReusableDictionary(type, size);
  auto* entries = FlatVector::GetData<string_t>(dictionary.entries->data);
  duckdb::ValidityMask& validity = FlatVector::Validity(dictionary.entries->data);
  validity.Reset(size);
  for (std::uint32_t entry = 0; entry < size; ++entry) {
    const std::uint32_t row = first_rows.empty() ? entry : first_rows[entry];
    entries[entry] = load<string_t>(table.row(row) + field.offset);
    if (is_null(table, field, row)) {
      validity.SetInvalid(entry);
    }
  }
  return dictionary;
}

}  // namespace

const StringDictionary* StringDictionaries::of(const JoinTable& table, std::uint32_t column, const LogicalType& type,
                                               MemoryBudget& memory) {
  if (table.row_count() > kMostEntries) {
    return nullptr;
  }
  const std::scoped_lock lock(mutex_);
  const auto [place, is_new] = made_.try_emplace(column);
  std::optional<StringDictionary>& dictionary = place->second;
  if (auto reservation =
          is_new ? memory.try_reserve(MemoryUse::kBuffer, table.row_count() * sizeof(string_t)) : std::nullopt) {
    reservations_.push_back(std::move(*reservation));
    dictionary = make_dictionary(table, table.layout().columns[column], type);
  }
  return dictionary ? &*dictionary : nullptr;
}

}  // namespace merganser
