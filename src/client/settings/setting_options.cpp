#include "client/settings/setting_options.h"

#include <array>
#include <utility>

#include "client/settings/setting_table.h"
#include "duckdb/function/table_function.hpp"
#include "duckdb/main/client_context.hpp"
#include "duckdb/main/config.hpp"
#include "duckdb/main/database.hpp"
#include "duckdb/main/extension/extension_loader.hpp"
#include "merganser/error.h"

namespace merganser {
namespace {

duckdb::Value value_of(const SettingDefinition& setting, const Settings& settings) {
  return duckdb::Value(setting.print(settings)).DefaultCastAs(duckdb::TransformStringToLogicalTypeId(setting.sql_type));
}

void check_and_normalize(const SettingDefinition& setting, duckdb::Value& value) {
  try {
    Settings settings;
    setting.assign(value.ToString(), settings);
    value = value_of(setting, settings);
  } catch (const UsageError& error) {
    throw duckdb::InvalidInputException(error.what());
  }
}

// DuckDB's callbacks are plain pointers that are not told their option, so each option needs its own.
template <std::size_t... Index>
constexpr auto make_callbacks(std::index_sequence<Index...> /*indexes*/) {
  return std::to_array<duckdb::set_option_callback_t>(
      {[](duckdb::ClientContext&, duckdb::SetScope, duckdb::Value& value) {
        check_and_normalize(setting_definitions()[Index], value);
      }...});
}

constexpr std::size_t kMaxSettings = 64;

struct ListingState : duckdb::GlobalTableFunctionState {
  bool done = false;
};

duckdb::unique_ptr<duckdb::FunctionData> bind_listing(duckdb::ClientContext& /*context*/,
                                                      duckdb::TableFunctionBindInput& /*input*/,
                                                      duckdb::vector<duckdb::LogicalType>& types,
                                                      duckdb::vector<std::string>& names) {
  names = {"name", "value", "default_value", "accepts", "description"};
  types.assign(names.size(), duckdb::LogicalType::VARCHAR);
  return nullptr;
}

duckdb::unique_ptr<duckdb::GlobalTableFunctionState> start_listing(duckdb::ClientContext& /*context*/,
                                                                   duckdb::TableFunctionInitInput& /*input*/) {
  return duckdb::make_uniq<ListingState>();
}

void list_settings(duckdb::ClientContext& context, duckdb::TableFunctionInput& input, duckdb::DataChunk& output) {
  if (std::exchange(input.global_state->Cast<ListingState>().done, true)) {
    return;
  }
  const auto add_row = [&](const std::array<duckdb::Value, 5>& row) {
    for (std::size_t column = 0; column < row.size(); ++column) {
      output.SetValue(column, output.size(), row.at(column));
    }
    output.SetCardinality(output.size() + 1);
  };
  const Settings settings = current_settings(context);
  for (const SettingDefinition& setting : setting_definitions()) {
    add_row({setting.name, setting.print(settings), setting.print({}), setting.accepts, setting.description});
  }
  const auto add_duckdb_row = [&](const char* name, const char* accepts, const char* description) {
    duckdb::Value value;
    context.TryGetCurrentSetting(name, value);
    add_row({name, value, duckdb::Value(), accepts, description});
  };
  add_duckdb_row("memory_limit", "a size, such as '4GiB'",
                 "The memory of each segment. Until it is set, each takes its share of the machine.");
  add_duckdb_row("temp_directory", "a folder", "Where each segment makes a private folder to spill to.");
  add_duckdb_row("threads", "a whole number",
                 "The threads of each segment. Until it is set, the segments in a process share the value shown.");
}

}  // namespace

void register_settings(duckdb::DatabaseInstance& database) {
  static constexpr auto kCallbacks = make_callbacks(std::make_index_sequence<kMaxSettings>());
  std::size_t index = 0;
  for (const SettingDefinition& setting : setting_definitions()) {
    // As VARCHAR, so that every value reaches our check, whose message names the setting.
    database.config.AddExtensionOption(setting.name, setting.description, duckdb::LogicalType::VARCHAR,
                                       value_of(setting, {}), kCallbacks.at(index++));
  }
  duckdb::ExtensionLoader(database, "merganser")
      .RegisterFunction(duckdb::TableFunction("merganser_settings", {}, list_settings, bind_listing, start_listing));
}

Settings current_settings(duckdb::ClientContext& context) {
  Settings settings;
  for (const SettingDefinition& setting : setting_definitions()) {
    if (duckdb::Value value; context.TryGetCurrentSetting(setting.name, value)) {
      setting.assign(value.ToString(), settings);
    }
  }
  return settings;
}

}  // namespace merganser
