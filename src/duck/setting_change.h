// Between a SettingChange and DuckDB's SET or RESET statement.
#pragma once

#include <optional>
#include <string>

#include "duck/serialized.h"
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

[[nodiscard]] inline duckdb::unique_ptr<duckdb::SQLStatement> statement_for(const SettingChange& change,
                                                                            duckdb::ClientContext& context) {
  const auto scope = static_cast<duckdb::SetScope>(change.scope);
  if (!change.value) return duckdb::make_uniq<duckdb::ResetVariableStatement>(change.name, scope);
  auto value = duckdb::make_uniq<duckdb::ConstantExpression>(deserialized<duckdb::Value>(*change.value, context));
  return duckdb::make_uniq<duckdb::SetVariableStatement>(change.name, std::move(value), scope);
}

}  // namespace merganser
