// Converts between a SettingChange and DuckDB's SET or RESET statement.
#pragma once

#include <optional>
#include <string>

#include "duck/serialization.h"
#include "duckdb/execution/operator/helper/physical_set.hpp"
#include "duckdb/main/config.hpp"
#include "duckdb/parser/expression/constant_expression.hpp"
#include "duckdb/parser/statement/set_statement.hpp"
#include "protocol/session_change.h"

namespace merganser {

// DuckDB's own names of the settings whose defaults are ours.
inline constexpr const char* kMemorySetting = "max_memory";
inline constexpr const char* kThreadsSetting = "threads";
inline constexpr const char* kSpillSetting = "temp_directory";

[[nodiscard]] inline SettingChange setting_change(std::string name, const std::optional<duckdb::Value>& value,
                                                  duckdb::SetScope scope = duckdb::SetScope::AUTOMATIC) {
  return {.name = std::move(name),
          .scope = static_cast<std::uint8_t>(scope),
          .value = value ? std::optional(serialized(*value)) : std::nullopt};
}

// Whether DuckDB applies the change to the whole database, and not only to the connection that makes it.
[[nodiscard]] inline bool changes_whole_database(const SettingChange& change, duckdb::ClientContext& context) {
  auto scope = static_cast<duckdb::SetScope>(change.scope);
  if (const auto option = duckdb::DBConfig::GetOptionByName(change.name)) {
    scope = duckdb::PhysicalSet::GetSettingScope(*option, scope);
  } else if (duckdb::ExtensionOption added;
             scope == duckdb::SetScope::AUTOMATIC && change.value &&
             duckdb::DBConfig::GetConfig(context).TryGetExtensionOption(change.name, added)) {
    scope = added.default_scope;
  }
  return scope == duckdb::SetScope::GLOBAL;
}

[[nodiscard]] inline duckdb::unique_ptr<duckdb::SQLStatement> statement_for(const SettingChange& change,
                                                                            duckdb::ClientContext& context) {
  const auto scope = static_cast<duckdb::SetScope>(change.scope);
  if (!change.value) {
    return duckdb::make_uniq<duckdb::ResetVariableStatement>(change.name, scope);
  }
  auto value = duckdb::make_uniq<duckdb::ConstantExpression>(deserialized<duckdb::Value>(*change.value, context));
  return duckdb::make_uniq<duckdb::SetVariableStatement>(change.name, std::move(value), scope);
}

}  // namespace merganser
