// The schemas, views and macros that last in a data folder. docs/tables.md describes the format.
#pragma once

#include <map>
#include <string>
#include <string_view>

namespace merganser {

inline constexpr std::string_view kDefinitionsName = "_merganser.definitions";

enum class DefinitionKind : std::uint8_t { kSchema, kView, kMacro, kTableMacro };

// The names are in lower case. A schema's own key has no `name`.
struct DefinitionKey {
  DefinitionKind kind = DefinitionKind::kSchema;
  std::string schema;
  std::string name{};

  std::strong_ordering operator<=>(const DefinitionKey&) const = default;
};

struct Definition {
  std::string sql;    // for people to read
  std::string entry;  // DuckDB's own encoding, which loses nothing, in Base64

  bool operator==(const Definition&) const = default;
};

// Schemas sort before all else.
using Definitions = std::map<DefinitionKey, Definition>;

[[nodiscard]] std::string encode_definitions(const Definitions& definitions);
// Throws an IoError that names `path` if the text is damaged or of a newer version.
[[nodiscard]] Definitions decode_definitions(std::string_view text, std::string_view path);

}  // namespace merganser
