#include "catalog/listings.h"

#include <format>

#include "catalog/folder_catalog.h"
#include "catalog/table_schema.h"
#include "duck/sql_text.h"
#include "duckdb/catalog/catalog_entry/table_function_catalog_entry.hpp"
#include "duckdb/main/extension/extension_loader.hpp"
#include "duckdb/parser/expression/star_expression.hpp"
#include "duckdb/parser/expression/subquery_expression.hpp"
#include "duckdb/parser/parsed_data/create_table_info.hpp"
#include "duckdb/parser/parsed_data/create_view_info.hpp"
#include "duckdb/parser/parsed_expression_iterator.hpp"
#include "duckdb/parser/qualified_name.hpp"
#include "duckdb/parser/query_node/select_node.hpp"
#include "duckdb/parser/statement/list.hpp"
#include "duckdb/parser/tableref/list.hpp"
#include "duckdb/planner/binder.hpp"
#include "merganser/error.h"

namespace merganser {
namespace {

using duckdb::ClientContext;
using duckdb::TableFunction;
using TableRefPtr = duckdb::unique_ptr<duckdb::TableRef>;

// DuckDB's original listing functions stay available under names with this prefix.
constexpr std::string_view kPlainPrefix = "merganser_plain_";
// A DESCRIBE of a table becomes pragma_show('FROM name').
constexpr std::string_view kDescribed = "FROM ";

struct CatalogInfo : duckdb::TableFunctionInfo {
  CatalogInfo(FolderCatalog& owner, bool as_tables) : catalog(&owner), lists_as_tables(as_tables) {}
  FolderCatalog* catalog;
  bool lists_as_tables;
};

// Returns a definition with no columns unless the entry shows a stored table that can be read.
const TableDefinition& definition_shown_by(const duckdb::CatalogEntry* entry,
                                           const duckdb::TableFunctionBindInput& input) {
  static const TableDefinition kNone;
  const TableEntry* table = entry == nullptr ? nullptr : input.info->Cast<CatalogInfo>().catalog->table_of(*entry);
  try {
    return table != nullptr && table->stored ? table->manifest().definition : kNone;
  } catch (const Error&) {
    return kNone;  // Binding the table itself reports the error, or lists the table with no columns.
  }
}

// One column of a listing, with other values in some rows.
class Override {
 public:
  explicit Override(std::string_view column) : column_(quote_name(column)) {}

  void set(const std::string& condition, const std::string& value) {
    cases_ += std::format(" WHEN {} THEN {}", condition, value);
  }
  [[nodiscard]] std::string sql() const {
    return std::format("{} AS {}", cases_.empty() ? column_ : std::format("CASE{} ELSE {} END", cases_, column_),
                       column_);
  }

 private:
  std::string column_;
  std::string cases_;
};

// What DESCRIBE shows as the column's key.
std::string key_kind_of(const StoredColumn& column, const TableDefinition& table) {
  std::string kind = std::ranges::count(table.key_columns, column.name) != 0 ? "DISTRIBUTED" : "";
  for (const UniqueKey& key : table.unique_keys) {
    if (std::ranges::count(key.columns, column.name) != 0 && kind != "PRI") {
      kind = key.is_primary ? "PRI" : "UNI";
    }
  }
  return kind;
}

std::vector<const duckdb::CatalogEntry*> folder_views(ClientContext& client) {
  std::vector<const duckdb::CatalogEntry*> views;
  for (duckdb::SchemaCatalogEntry& schema : duckdb::Catalog::GetSchemas(client, kFolderCatalogName)) {
    schema.Scan(client, duckdb::CatalogType::VIEW_ENTRY,
                [&](const duckdb::CatalogEntry& view) { views.push_back(&view); });
  }
  return views;
}

const duckdb::CatalogEntry* find_table(ClientContext& client, duckdb::QualifiedName name) {
  duckdb::Binder::BindSchemaOrCatalog(client, name.catalog, name.schema);
  const duckdb::EntryLookupInfo lookup(duckdb::CatalogType::TABLE_ENTRY, name.name);
  return duckdb::Catalog::GetEntry(client, name.catalog, name.schema, lookup, duckdb::OnEntryNotFound::RETURN_NULL)
      .get();
}

// Returns the table's name if the query selects all of one table and does nothing else.
std::optional<duckdb::QualifiedName> whole_table_of(const duckdb::QueryNode& query) {
  if (query.type != duckdb::QueryNodeType::SELECT_NODE) {
    return std::nullopt;
  }
  const auto& from = query.Cast<duckdb::SelectNode>().from_table;
  if (!from || from->type != duckdb::TableReferenceType::BASE_TABLE) {
    return std::nullopt;
  }
  const auto& table = from->Cast<duckdb::BaseTableRef>();
  duckdb::SelectNode whole;
  whole.select_list.push_back(duckdb::make_uniq<duckdb::StarExpression>());
  whole.from_table = from->Copy();
  if (!table.column_name_alias.empty() || !query.Equals(&whole)) {
    return std::nullopt;
  }
  return duckdb::QualifiedName{table.catalog_name, table.schema_name, table.table_name};
}

TableRefPtr listing_from(const std::string& query, duckdb::TableFunctionBindInput& input) {
  input.binder->SetAlwaysRequireRebind();
  return duckdb::make_uniq<duckdb::SubqueryRef>(duckdb::CreateViewInfo::ParseSelect(query),
                                                input.ref.alias.empty() ? input.table_function.name : "");
}

TableRefPtr replaced(const std::string& source, std::initializer_list<Override> overrides,
                     duckdb::TableFunctionBindInput& input) {
  std::vector<std::string> columns;
  std::ranges::transform(overrides, std::back_inserter(columns), &Override::sql);
  return listing_from(std::format("SELECT * REPLACE ({}) FROM {}", join(columns), source), input);
}

std::string plain_call(const duckdb::TableFunctionBindInput& input) {
  return std::format("{}{}({})", kPlainPrefix, input.table_function.name,
                     input.inputs.empty() ? "" : input.inputs[0].ToSQLString());
}

TableRefPtr bind_show(ClientContext& client, duckdb::TableFunctionBindInput& input) {
  const std::string argument = input.inputs[0].ToString();
  std::string source = plain_call(input);
  const duckdb::CatalogEntry* table = nullptr;
  if (argument.starts_with(kDescribed)) {
    const auto query = duckdb::CreateViewInfo::ParseSelect(argument);
    const auto name = whole_table_of(*query->node);
    if (!name) {
      return nullptr;
    }
    const bool is_cte = name->schema.empty() && input.binder->GetCTEBinding(duckdb::BindingAlias(name->name));
    table = is_cte ? nullptr : find_table(client, *name);
    source = "(DESCRIBE " + query->ToString() + ')';
  } else {
    table = find_table(client, duckdb::QualifiedName::Parse(argument));
  }
  Override null("null"), key("key"), default_value("default");
  const TableDefinition& definition = definition_shown_by(table, input);
  for (const StoredColumn& column : definition.columns) {
    const std::string is_column = "column_name = " + quote_string(column.name);
    if (column.not_null) {
      null.set(is_column, "'NO'");
    }
    if (const std::string kind = key_kind_of(column, definition); !kind.empty()) {
      key.set(is_column, quote_string(kind));
    }
    if (!column.default_value.empty()) {
      default_value.set(is_column, quote_string(column.default_value));
    }
  }
  return replaced(source, {null, key, default_value}, input);
}

TableRefPtr bind_table_info(ClientContext& client, duckdb::TableFunctionBindInput& input) {
  Override not_null("notnull"), primary("pk"), default_value("dflt_value");
  const TableDefinition& definition =
      definition_shown_by(find_table(client, duckdb::QualifiedName::Parse(input.inputs[0].ToString())), input);
  for (const StoredColumn& column : definition.columns) {
    const std::string is_column = "name = " + quote_string(column.name);
    if (column.not_null) {
      not_null.set(is_column, "true");
    }
    if (key_kind_of(column, definition) == "PRI") {
      primary.set(is_column, "true");
    }
    if (!column.default_value.empty()) {
      default_value.set(is_column, quote_string(column.default_value));
    }
  }
  return replaced(plain_call(input), {not_null, primary, default_value}, input);
}

TableRefPtr bind_columns(ClientContext& client, duckdb::TableFunctionBindInput& input) {
  Override nullable("is_nullable"), default_value("column_default"), comment("comment");
  for (const duckdb::CatalogEntry* view : folder_views(client)) {
    for (const StoredColumn& column : definition_shown_by(view, input).columns) {
      const std::string is_column =
          std::format("table_oid = {} AND column_name = {}", view->oid, quote_string(column.name));
      if (column.not_null) {
        nullable.set(is_column, "false");
      }
      if (!column.default_value.empty()) {
        default_value.set(is_column, quote_string(column.default_value));
      }
      if (column.comment) {
        comment.set(is_column, quote_string(*column.comment));
      }
    }
  }
  return replaced(plain_call(input), {nullable, default_value, comment}, input);
}

TableRefPtr bind_views(ClientContext& client, duckdb::TableFunctionBindInput& input) {
  Override comment("comment");
  std::string source = plain_call(input) + " WHERE view_oid NOT IN (-1";
  for (const duckdb::CatalogEntry* view : folder_views(client)) {
    if (table_shown_by(*view) && input.info->Cast<CatalogInfo>().lists_as_tables) {
      source += std::format(", {}", view->oid);
    } else if (const std::optional<std::string>& text = definition_shown_by(view, input).comment) {
      comment.set(std::format("view_oid = {}", view->oid), quote_string(*text));
    }
  }
  return replaced(source + ')', {comment}, input);
}

TableRefPtr bind_tables(ClientContext& client, duckdb::TableFunctionBindInput& input) {
  if (!input.info->Cast<CatalogInfo>().lists_as_tables) {
    return nullptr;
  }
  std::vector<std::string> rows;
  for (const duckdb::CatalogEntry* view : folder_views(client)) {
    if (!table_shown_by(*view)) {
      continue;
    }
    const TableDefinition& table = definition_shown_by(view, input);
    rows.push_back(std::format(
        "({}, {}::VARCHAR, {}, {}, {}, {}::VARCHAR)", view->oid, table.comment ? quote_string(*table.comment) : "NULL",
        std::ranges::any_of(table.unique_keys, &UniqueKey::is_primary), table.unique_keys.size(), table.checks.size(),
        table.columns.empty() ? "NULL" : quote_string(create_table_sql(readable_name(view->name), table) + ';')));
  }
  const std::string of_folder = std::format(
      " UNION ALL BY NAME SELECT database_name, database_oid, schema_name, schema_oid, view_name AS table_name, t.*, "
      "internal, temporary, column_count FROM (VALUES {}) t(table_oid, comment, has_primary_key, index_count, "
      "check_constraint_count, sql) JOIN {}duckdb_views() ON view_oid = table_oid",
      join(rows), kPlainPrefix);
  return listing_from("FROM " + plain_call(input) + (rows.empty() ? "" : of_folder), input);
}

// A row for each of the table's keys and checks, with the columns of duckdb_constraints() from table_oid on.
void list_constraints(const duckdb::CatalogEntry& view, const TableDefinition& table, std::vector<std::string>& rows) {
  const auto add = [&](std::string_view type, const std::string& text, const std::string& expression,
                       const std::vector<std::string>& columns, const std::string& suffix) {
    std::vector<std::string> places, names;
    for (const std::string& column : columns) {
      places.push_back(std::to_string(table.position_of(column)));
      names.push_back(quote_string(column));
    }
    rows.push_back(std::format("({}, {}, '{}', {}, {}, [{}], [{}], {})", view.oid, rows.size(), type,
                               quote_string(text), expression, join(places), join(names),
                               quote_string(view.name + '_' + suffix)));
  };
  for (const UniqueKey& key : table.unique_keys) {
    add(key.is_primary ? "PRIMARY KEY" : "UNIQUE", unique_key_sql(key), "NULL", key.columns,
        join(key.columns, "_") + (key.is_primary ? "_pkey" : "_key"));
  }
  for (std::size_t i = 0; i < table.checks.size(); ++i) {
    add("CHECK", "CHECK(" + table.checks[i] + ')', quote_string(table.checks[i]), {}, std::format("check_{}", i + 1));
  }
}

TableRefPtr bind_constraints(ClientContext& client, duckdb::TableFunctionBindInput& input) {
  std::vector<std::string> rows;
  for (const duckdb::CatalogEntry* view : folder_views(client)) {
    list_constraints(*view, definition_shown_by(view, input), rows);
  }
  const std::string stored = std::format(
      " UNION ALL BY NAME SELECT database_name, database_oid, schema_name, schema_oid, view_name AS table_name, c.*, "
      "[]::VARCHAR[] AS referenced_column_names FROM (VALUES {}) c(table_oid, constraint_index, constraint_type, "
      "constraint_text, expression, constraint_column_indexes, constraint_column_names, constraint_name) "
      "JOIN {}duckdb_views() ON view_oid = table_oid",
      join(rows), kPlainPrefix);
  return listing_from("FROM " + plain_call(input) + (rows.empty() ? "" : stored), input);
}

void redirect_describe(duckdb::TableRef& source) {
  if (source.type != duckdb::TableReferenceType::SHOW_REF) {
    return;
  }
  auto& show = source.Cast<duckdb::ShowRef>();
  if (show.show_type != duckdb::ShowType::DESCRIBE || !show.query || !whole_table_of(*show.query)) {
    return;
  }
  show.table_name = std::string(kDescribed) + show.query->Cast<duckdb::SelectNode>().from_table->ToString();
  show.query.reset();
}

void redirect_in(duckdb::unique_ptr<duckdb::ParsedExpression>& expression) {
  using Iterator = duckdb::ParsedExpressionIterator;
  if (expression->GetExpressionClass() == duckdb::ExpressionClass::SUBQUERY) {
    Iterator::EnumerateQueryNodeChildren(*expression->Cast<duckdb::SubqueryExpression>().subquery->node, redirect_in,
                                         redirect_describe);
  }
  Iterator::EnumerateChildren(*expression, redirect_in);
}

duckdb::QueryNode* query_in(duckdb::SQLStatement& statement) {
  if (statement.type == duckdb::StatementType::SELECT_STATEMENT) {
    return statement.Cast<duckdb::SelectStatement>().node.get();
  }
  if (statement.type == duckdb::StatementType::COPY_STATEMENT) {
    return statement.Cast<duckdb::CopyStatement>().info->select_statement.get();
  }
  if (statement.type != duckdb::StatementType::CREATE_STATEMENT) {
    return nullptr;
  }
  const auto* table = dynamic_cast<duckdb::CreateTableInfo*>(statement.Cast<duckdb::CreateStatement>().info.get());
  return table != nullptr && table->query ? table->query->node.get() : nullptr;
}

}  // namespace

void complete_listings(FolderCatalog& catalog, duckdb::DatabaseInstance& database, bool lists_as_tables) {
  duckdb::ExtensionLoader loader(database, "merganser");
  for (const auto& [name, bind] :
       {std::pair("duckdb_columns", bind_columns), std::pair("pragma_show", bind_show),
        std::pair("pragma_table_info", bind_table_info), std::pair("duckdb_views", bind_views),
        std::pair("duckdb_tables", bind_tables), std::pair("duckdb_constraints", bind_constraints)}) {
    TableFunction& function = loader.GetTableFunction(name).functions.functions.at(0);
    TableFunction plain = function;
    plain.name.insert(0, kPlainPrefix);
    function.bind_replace = bind;
    function.function_info = duckdb::make_shared_ptr<CatalogInfo>(catalog, lists_as_tables);
    loader.RegisterFunction(plain);
  }
}

void complete_descriptions(duckdb::SQLStatement& statement) {
  if (duckdb::QueryNode* query = query_in(statement)) {
    duckdb::ParsedExpressionIterator::EnumerateQueryNodeChildren(*query, redirect_in, redirect_describe);
  }
}

}  // namespace merganser
