#include "store/definitions.h"

#include <algorithm>
#include <array>

#include "store/checked_json.h"

namespace merganser {
namespace {

constexpr std::uint32_t kDefinitionsVersion = 1;
constexpr auto kKindNames = std::to_array<std::string_view>({"schema", "view", "macro", "table macro"});

}  // namespace

std::string encode_definitions(const Definitions& definitions) {
  Json list = Json::array();
  for (const auto& [key, definition] : definitions) {
    list.push_back({{"kind", kKindNames.at(static_cast<std::size_t>(key.kind))},
                    {"schema", key.schema},
                    {"name", key.name},
                    {"sql", definition.sql},
                    {"entry", definition.entry}});
  }
  return encode_checked({{"version", kDefinitionsVersion}, {"definitions", list}});
}

Definitions decode_definitions(std::string_view text, std::string_view path) {
  const CheckedFile checked{.kind = "list of definitions",
                            .path = path,
                            .remedy = "Restore it, or remove it to lose the stored views and macros.",
                            .versions = {{"version", kDefinitionsVersion}}};
  Definitions definitions;
  decode_checked(text, checked, [&](const Json& content) {
    for (const Json& item : content.at("definitions")) {
      const auto* kind = std::ranges::find(kKindNames, item.at("kind").get<std::string>());
      require_of_file(kind != kKindNames.end(), "a definition is of no known kind");
      const DefinitionKey key{.kind = static_cast<DefinitionKind>(kind - kKindNames.begin()),
                              .schema = item.at("schema"),
                              .name = item.at("name")};
      definitions[key] = {.sql = item.at("sql"), .entry = item.at("entry")};
    }
  });
  return definitions;
}

}  // namespace merganser
