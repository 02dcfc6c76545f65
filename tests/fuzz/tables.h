// Random tables. Each has a unique `id`, integer keys `a` and `b`, and a key `k` of the round's type.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "fuzz/dice.h"
#include "fuzz/key_types.h"

namespace merganser::fuzz {

enum class Layout : std::uint8_t {
  kSingleFile,
  kFolder,
  kMixedFolder,        // its files differ in their columns' types and order, and some lack a column
  kPartitionedFolder,  // the same, in a subfolder for each value of b
  kStored
};

struct Table {
  std::string name;
  int rows = 0;
  Layout layout = Layout::kFolder;
  std::vector<std::string> parts{};  // the query for each file, or for each statement that stores rows
  std::string distributed_by{};

  [[nodiscard]] bool is_mixed() const { return layout == Layout::kMixedFolder || layout == Layout::kPartitionedFolder; }
};

struct Schema {
  const KeyType* key = nullptr;
  std::vector<Table> tables;  // the first is never empty
};

[[nodiscard]] Schema random_schema(Dice& dice);

// Makes the table in the reference's memory, from the values and not from any file.
[[nodiscard]] std::string load_statement(const Table& table);
// For DuckDB to run. A folder's own directory must exist.
[[nodiscard]] std::vector<std::string> copy_statements(const Table& table, const std::filesystem::path& data);
// For Merganser to run.
[[nodiscard]] std::vector<std::string> store_statements(const Table& table);

}  // namespace merganser::fuzz
