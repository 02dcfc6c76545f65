#include "exec/join/string_dictionaries.h"

#include "exec/join/join_table.h"

namespace merganser {
namespace {

// In a larger dictionary, looking up an entry misses the cache as often as reading the table's row does.
constexpr std::uint32_t kMostEntries = 1U << 17;

}  // namespace

StringDictionaries::Dictionary StringDictionaries::of(const JoinTable& table, std::uint32_t column,
                                                      const LogicalType& type, MemoryBudget& memory) {
  const std::uint32_t size = table.row_count();
  if (size > kMostEntries) {
    return nullptr;
  }
  const std::scoped_lock lock(mutex_);
  const auto [place, is_new] = made_.try_emplace(column);
  if (!is_new) {
    return place->second;
  }
  std::optional<Reservation> reservation = memory.try_reserve(MemoryUse::kBuffer, size * sizeof(string_t));
  if (!reservation) {
    return nullptr;
  }
  reservations_.push_back(std::move(*reservation));

  const Dictionary dictionary = duckdb::DictionaryVector::CreateReusableDictionary(type, size);
  auto* entries = FlatVector::GetData<string_t>(dictionary->data);
  duckdb::ValidityMask& validity = FlatVector::Validity(dictionary->data);
  validity.Reset(size);
  const RowField& field = table.layout().columns[column];
  for (std::uint32_t row = 0; row < size; ++row) {
    entries[row] = load<string_t>(table.row(row) + field.offset);
    if (field.null_offset && table.row(row)[*field.null_offset] != 0) {
      validity.SetInvalid(row);
    }
  }
  return place->second = dictionary;
}

}  // namespace merganser
