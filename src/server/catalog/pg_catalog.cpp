#include "server/catalog/pg_catalog.h"

#include <format>

#include "duck/function_edits.h"
#include "duck/sql_text.h"
#include "duckdb/catalog/catalog_entry/duck_schema_entry.hpp"
#include "duckdb/catalog/catalog_entry/scalar_macro_catalog_entry.hpp"
#include "duckdb/catalog/catalog_entry/view_catalog_entry.hpp"
#include "duckdb/catalog/default/default_functions.hpp"
#include "duckdb/catalog/default/default_views.hpp"
#include "duckdb/parser/parsed_data/create_view_info.hpp"
#include "duckdb/parser/parser.hpp"
#include "duckdb/parser/statement/create_statement.hpp"
#include "merganser/version.h"
#include "server/catalog/pg_definitions.h"
#include "server/catalog/value_function.h"
#include "server/session/pg_settings.h"
#include "server/values/pg_types.h"

namespace merganser::server {
namespace {

duckdb::vector<std::string> joined(duckdb::vector<std::string> names, const std::vector<std::string>& more) {
  names.insert(names.end(), more.begin(), more.end());
  return names;
}

class PgViews : public duckdb::DefaultViewGenerator {
 public:
  using DefaultViewGenerator::DefaultViewGenerator;

  duckdb::unique_ptr<duckdb::CatalogEntry> CreateDefaultEntry(duckdb::ClientContext& context,
                                                              const std::string& name) override {
    const std::optional<std::string> query = pg_view(lower_case(name));
    if (!query) {
      return DefaultViewGenerator::CreateDefaultEntry(context, name);
    }
    auto info = duckdb::make_uniq<duckdb::CreateViewInfo>();
    info->schema = schema.name;
    info->view_name = lower_case(name);
    info->sql = *query;
    info->temporary = true;
    info->internal = true;
    return duckdb::make_uniq<duckdb::ViewCatalogEntry>(catalog, schema,
                                                       *duckdb::CreateViewInfo::FromSelect(context, std::move(info)));
  }

  duckdb::vector<std::string> GetDefaultEntries() override {
    return joined(DefaultViewGenerator::GetDefaultEntries(), pg_view_names());
  }
};

class PgMacros : public duckdb::DefaultFunctionGenerator {
 public:
  using DefaultFunctionGenerator::DefaultFunctionGenerator;

  duckdb::unique_ptr<duckdb::CatalogEntry> CreateDefaultEntry(duckdb::ClientContext& context,
                                                              const std::string& name) override {
    const std::optional<std::string_view> definition = pg_macro(lower_case(name));
    if (!definition) {
      return DefaultFunctionGenerator::CreateDefaultEntry(context, name);
    }
    duckdb::Parser parser;
    parser.ParseQuery(std::format("CREATE MACRO {}{}", quote_name(lower_case(name)), *definition));
    auto& info = parser.statements.at(0)->Cast<duckdb::CreateStatement>().info->Cast<duckdb::CreateMacroInfo>();
    info.schema = schema.name;
    info.temporary = true;
    info.internal = true;
    return duckdb::make_uniq<duckdb::ScalarMacroCatalogEntry>(catalog, schema, info);
  }

  duckdb::vector<std::string> GetDefaultEntries() override {
    return joined(DefaultFunctionGenerator::GetDefaultEntries(), pg_macro_names());
  }
};

void generate_entries(duckdb::DatabaseInstance& database) {
  duckdb::Catalog& system = duckdb::Catalog::GetSystemCatalog(database);
  const auto schema_named = [&](const char* name) -> duckdb::DuckSchemaEntry& {
    return system.GetSchema(duckdb::CatalogTransaction::GetSystemTransaction(database), name)
        .Cast<duckdb::DuckSchemaEntry>();
  };
  duckdb::DuckSchemaEntry& pg_catalog = schema_named("pg_catalog");
  pg_catalog.GetCatalogSet(duckdb::CatalogType::VIEW_ENTRY)
      .SetDefaultGenerator(duckdb::make_uniq<PgViews>(system, pg_catalog));
  duckdb::DuckSchemaEntry& main = schema_named(DEFAULT_SCHEMA);
  main.GetCatalogSet(duckdb::CatalogType::MACRO_ENTRY).SetDefaultGenerator(duckdb::make_uniq<PgMacros>(system, main));
}

void add_type_functions(duckdb::DatabaseInstance& database) {
  using duckdb::Value;
  using enum duckdb::LogicalTypeId;
  using Arguments = std::span<const Value>;
  const auto type_named = [](const Value& name, duckdb::ClientContext& context) -> duckdb::LogicalType {
    try {
      return duckdb::TransformStringToLogicalType(name.ToString(), context);
    } catch (const duckdb::Exception&) {
      return VARCHAR;  // It is a type of another schema or database.
    }
  };
  add_value_function(database, "merganser_type_oid", {VARCHAR}, UINTEGER,
                     [=](Arguments arguments, duckdb::ClientContext& context) {
                       return Value::UINTEGER(pg_type_for(type_named(arguments[0], context)).oid());
                     });
  add_value_function(database, "merganser_type_modifier", {VARCHAR}, INTEGER,
                     [=](Arguments arguments, duckdb::ClientContext& context) {
                       return Value::INTEGER(type_modifier_of(type_named(arguments[0], context)));
                     });
}

}  // namespace

void install_pg_catalog(Backend& backend) {
  duckdb::DatabaseInstance& database = *backend.session().context().db;
  duckdb::ExtensionLoader loader(database, "merganser");
  generate_entries(database);
  add_type_functions(database);
  const auto returning = [](const duckdb::Value& value) {
    return [value](duckdb::DataChunk&, duckdb::ExpressionState&, duckdb::Vector& result) { result.Reference(value); };
  };
  for (const auto& [name, value] : {std::pair<const char*, duckdb::Value>("merganser_user", backend.login().user),
                                    {"merganser_database", backend.login().database},
                                    {"pg_backend_pid", duckdb::Value::INTEGER(backend.id())}}) {
    loader.RegisterFunction(duckdb::ScalarFunction(name, {}, value.type(), returning(value)));
  }
  for_each_overload(loader, {"version"}, [&](duckdb::ScalarFunction& function) {
    function.SetFunctionCallback(returning(
        std::format("PostgreSQL {} (Merganser {}, DuckDB {})", kPostgresVersion, version(), duckdb_version())));
  });
}

}  // namespace merganser::server
