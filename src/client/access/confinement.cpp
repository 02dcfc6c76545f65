#include "client/access/confinement.h"

#include <algorithm>
#include <array>

#include "client/settings/setting_table.h"
#include "duck/function_edits.h"
#include "duck/sql_text.h"
#include "duckdb/catalog/catalog_entry/table_function_catalog_entry.hpp"
#include "duckdb/execution/expression_executor.hpp"
#include "duckdb/parser/statement/list.hpp"

namespace merganser {
namespace {

// These are DuckDB's that concern one session alone. Merganser's own are all of that kind, but for one.
constexpr auto kSessionSettings = std::to_array<std::string_view>(
    {"calendar", "enable_progress_bar", "explain_output", "schema", "search_path", "timezone"});

// clang-format off
constexpr auto kAllowedTableFunctions = std::to_array<std::string_view>({
    "delta_scan", "iceberg_scan",
    "duckdb_columns", "duckdb_constraints", "duckdb_databases", "duckdb_dependencies", "duckdb_functions",
    "duckdb_indexes", "duckdb_keywords", "duckdb_prepared_statements", "duckdb_schemas", "duckdb_sequences",
    "duckdb_settings", "duckdb_tables", "duckdb_types", "duckdb_variables", "duckdb_views", "generate_series", "glob",
    "icu_calendar_names", "json_each", "json_tree", "parquet_file_metadata", "parquet_kv_metadata", "parquet_metadata",
    "parquet_scan", "parquet_schema", "pg_timezone_names", "pragma_collations", "pragma_show", "pragma_table_info",
    "pragma_version", "query", "query_table", "range", "read_blob", "read_csv", "read_csv_auto", "read_json",
    "read_json_auto", "read_json_objects", "read_json_objects_auto", "read_ndjson", "read_ndjson_auto",
    "read_ndjson_objects", "read_parquet", "read_text", "repeat", "repeat_row", "sniff_csv", "summary",
    "test_all_types", "unnest"});
// clang-format on

[[noreturn]] void refuse_to(const std::string& action) {
  throw duckdb::PermissionException("Only an admin may %s", action);
}

void check_setting(const duckdb::SetStatement& set) {
  const std::string name = lower_case(set.name);
  const bool is_own = find_setting(name) != nullptr ? name != "max_running_queries" && name != "exchange_directory"
                                                    : std::ranges::count(kSessionSettings, name) != 0;
  if (set.scope != duckdb::SetScope::VARIABLE && (!is_own || set.scope == duckdb::SetScope::GLOBAL)) {
    refuse_to("change the setting " + quote_name(set.name));
  }
}

void check_entry_type(duckdb::CatalogType type, Role role) {
  if (type == duckdb::CatalogType::SECRET_ENTRY) {
    refuse_to("create or drop a secret");
  }
  if (type == duckdb::CatalogType::SCHEMA_ENTRY && role == Role::kReader) {
    throw duckdb::PermissionException("A reader may not create or drop a schema");
  }
}

bool may_hold_secret(const std::string& setting) {
  const std::string name = lower_case(setting);
  return std::ranges::any_of(std::array{"secret", "passw", "token", "key", "credential", "connection_string", "proxy"},
                             [&](const char* word) { return name.find(word) != std::string::npos; });
}

// Every database has the same built-in functions, so one copy of each original serves them all.
std::atomic<duckdb::bind_scalar_function_t> bind_any_setting{nullptr};
std::atomic<duckdb::table_function_t> list_all_settings{nullptr};

duckdb::unique_ptr<duckdb::FunctionData> bind_public_setting(
    duckdb::ClientContext& context, duckdb::ScalarFunction& function,
    duckdb::vector<duckdb::unique_ptr<duckdb::Expression>>& arguments) {
  if (arguments[0]->IsFoldable() &&
      may_hold_secret(duckdb::ExpressionExecutor::EvaluateScalar(context, *arguments[0]).ToString())) {
    refuse_to("see a setting that may hold a secret");
  }
  return bind_any_setting.load()(context, function, arguments);
}

void list_public_settings(duckdb::ClientContext& context, duckdb::TableFunctionInput& input, duckdb::DataChunk& rows) {
  list_all_settings.load()(context, input, rows);
  for (duckdb::idx_t row = 0; row < rows.size(); ++row) {
    if (may_hold_secret(rows.GetValue(0, row).ToString())) {
      rows.SetValue(1, row, duckdb::Value());
    }
  }
}

// Delta's own library reads the log, past the file system that knows what the session may read.
std::atomic<duckdb::table_function_bind_t> bind_any_delta_table{nullptr};

duckdb::unique_ptr<duckdb::FunctionData> bind_readable_delta_table(duckdb::ClientContext& context,
                                                                   duckdb::TableFunctionBindInput& input,
                                                                   duckdb::vector<duckdb::LogicalType>& types,
                                                                   duckdb::vector<std::string>& names) {
  // The library takes the path for a URL, in which % starts an escape.
  const std::string path = input.inputs.at(0).ToString();
  if (!input.named_parameters.empty() || input.inputs[0].type().IsNested() || path.find('%') != std::string::npos) {
    refuse_to("call delta_scan with more than a plain path");
  }
  static_cast<void>(duckdb::FileSystem::GetFileSystem(context).DirectoryExists(path + "/_delta_log"));
  return bind_any_delta_table.load()(context, input, types, names);
}

void confine_table_function(duckdb::TableFunction& function, const std::string& name) {
  if (name == "duckdb_settings" && function.function != list_public_settings) {
    list_all_settings = std::exchange(function.function, list_public_settings);
  }
  if (name == "delta_scan" && function.bind != bind_readable_delta_table) {
    bind_any_delta_table = std::exchange(function.bind, bind_readable_delta_table);
  }
  if (name.starts_with("merganser_") || std::ranges::count(kAllowedTableFunctions, name) != 0) {
    return;
  }
  function.bind_replace = nullptr;
  function.bind_operator = nullptr;
  function.bind = [](duckdb::ClientContext&, duckdb::TableFunctionBindInput& input,
                     duckdb::vector<duckdb::LogicalType>&,
                     duckdb::vector<std::string>&) -> duckdb::unique_ptr<duckdb::FunctionData> {
    refuse_to("call " + input.table_function.name);
  };
}

}  // namespace

void check_statement(const duckdb::SQLStatement& statement, Role role) {
  using enum duckdb::StatementType;
  switch (statement.type) {
    case SELECT_STATEMENT:
    case INSERT_STATEMENT:
    case UPDATE_STATEMENT:
    case DELETE_STATEMENT:
    case MERGE_INTO_STATEMENT:
    case TRANSACTION_STATEMENT:
    case EXECUTE_STATEMENT:
    case CALL_STATEMENT:
    case VACUUM_STATEMENT:
      return;
    case EXPLAIN_STATEMENT:
      return check_statement(*statement.Cast<duckdb::ExplainStatement>().stmt, role);
    case PREPARE_STATEMENT:
      return check_statement(*statement.Cast<duckdb::PrepareStatement>().statement, role);
    case SET_STATEMENT:
      return check_setting(statement.Cast<duckdb::SetStatement>());
    case CREATE_STATEMENT:
      return check_entry_type(statement.Cast<duckdb::CreateStatement>().info->type, role);
    case DROP_STATEMENT:
      return check_entry_type(statement.Cast<duckdb::DropStatement>().info->type, role);
    case ALTER_STATEMENT:
      if (statement.Cast<duckdb::AlterStatement>().info->type == duckdb::AlterType::ALTER_DATABASE) {
        refuse_to("alter a database");
      }
      return;
    case COPY_STATEMENT:
      if (!statement.Cast<duckdb::CopyStatement>().info->is_from) {
        refuse_to("copy to a file. COPY … TO STDOUT sends the rows to the client.");
      }
      return;
    default:
      refuse_to("run a statement of the kind " + duckdb::StatementTypeToString(statement.type));
  }
}

void confine_functions(duckdb::DatabaseInstance& database) {
  duckdb::Catalog::GetSystemCatalog(database)
      .GetSchema(duckdb::CatalogTransaction::GetSystemTransaction(database), DEFAULT_SCHEMA)
      .Scan(duckdb::CatalogType::TABLE_FUNCTION_ENTRY, [](duckdb::CatalogEntry& entry) {
        if (entry.type == duckdb::CatalogType::TABLE_FUNCTION_ENTRY) {
          for (duckdb::TableFunction& function : entry.Cast<duckdb::TableFunctionCatalogEntry>().functions.functions) {
            confine_table_function(function, entry.name);
          }
        }
      });
  duckdb::ExtensionLoader catalog(database, "merganser");
  for_each_overload(catalog, {"current_setting"}, [](duckdb::ScalarFunction& function) {
    if (function.GetBindCallback() != bind_public_setting) {
      bind_any_setting = function.GetBindCallback();
      function.SetBindCallback(bind_public_setting);
    }
  });
  database.config.SetOptionByName("autoload_known_extensions", duckdb::Value::BOOLEAN(false));
}

}  // namespace merganser
