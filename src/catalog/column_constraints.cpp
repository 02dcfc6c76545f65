#include "catalog/column_constraints.h"

#include <format>

#include "catalog/folder_catalog.h"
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
  explicit CatalogInfo(FolderCatalog& owner) : catalog(&owner) {}
  FolderCatalog* catalog;
};

// SQL conditions on the listing's column of names, which say whether a column is NOT NULL and whether it is a key.
struct Constraints {
  std::string not_null = "false";
  std::string is_key = "false";
};

Constraints constraints_of(const duckdb::CatalogEntry* entry, const std::string& name_column,
                           const duckdb::TableFunctionBindInput& input) {
  FolderCatalog& catalog = *input.info->Cast<CatalogInfo>().catalog;
  const TableEntry* table = entry == nullptr ? nullptr : catalog.table_of(*entry);
  const Manifest* manifest = nullptr;
  try {
    manifest = table == nullptr ? nullptr : catalog.manifest_of(*table);
  } catch (const Error&) {
    // The error can be ignored here. Binding the table itself reports it, or lists the table with no columns.
  }
  if (manifest == nullptr) {
    return {};
  }
  std::vector<std::string> not_null, keys;
  for (const StoredColumn& column : manifest->columns) {
    if (column.not_null) {
      not_null.push_back(quote_string(column.name));
    }
    const auto is_column = [&](const std::string& key) { return lower_case(key) == lower_case(column.name); };
    if (std::ranges::any_of(manifest->key_columns, is_column)) {
      keys.push_back(quote_string(column.name));
    }
  }
  const auto among = [&](const std::vector<std::string>& names) {
    return names.empty() ? "false" : std::format("{} IN ({})", name_column, join(names));
  };
  return {among(not_null), among(keys)};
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

TableRefPtr replaced(const std::string& source, const std::string& replacements,
                     duckdb::TableFunctionBindInput& input) {
  input.binder->SetAlwaysRequireRebind();
  return duckdb::make_uniq<duckdb::SubqueryRef>(
      duckdb::CreateViewInfo::ParseSelect(std::format("SELECT * REPLACE ({}) FROM {}", replacements, source)),
      input.ref.alias.empty() ? input.table_function.name : "");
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
  const Constraints found = constraints_of(table, "column_name", input);
  return replaced(source,
                  std::format(R"(CASE WHEN {} THEN 'NO' ELSE "null" END AS "null", )"
                              "CASE WHEN {} THEN 'DISTRIBUTED' ELSE key END AS key",
                              found.not_null, found.is_key),
                  input);
}

TableRefPtr bind_table_info(ClientContext& client, duckdb::TableFunctionBindInput& input) {
  const Constraints found =
      constraints_of(find_table(client, duckdb::QualifiedName::Parse(input.inputs[0].ToString())), "name", input);
  return replaced(plain_call(input), std::format(R"("notnull" OR {} AS "notnull")", found.not_null), input);
}

TableRefPtr bind_columns(ClientContext& client, duckdb::TableFunctionBindInput& input) {
  std::vector<const duckdb::CatalogEntry*> views;
  duckdb::Catalog::GetSchema(client, kFolderCatalogName, DEFAULT_SCHEMA)
      .Scan(client, duckdb::CatalogType::VIEW_ENTRY, [&](const duckdb::CatalogEntry& view) { views.push_back(&view); });
  input.binder->SetAlwaysRequireRebind();
  std::string cases;
  for (const duckdb::CatalogEntry* view : views) {
    const std::string not_null = constraints_of(view, "column_name", input).not_null;
    if (not_null != "false") {
      cases += std::format(" WHEN {} THEN NOT {}", view->oid, not_null);
    }
  }
  return cases.empty() ? nullptr
                       : replaced(plain_call(input),
                                  std::format("CASE table_oid{} ELSE is_nullable END AS is_nullable", cases), input);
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

void show_constraints(FolderCatalog& catalog, duckdb::DatabaseInstance& database) {
  duckdb::ExtensionLoader loader(database, "merganser");
  for (const auto& [name, bind] : {std::pair("duckdb_columns", bind_columns), std::pair("pragma_show", bind_show),
                                   std::pair("pragma_table_info", bind_table_info)}) {
    TableFunction& function = loader.GetTableFunction(name).functions.functions.at(0);
    TableFunction plain = function;
    plain.name.insert(0, kPlainPrefix);
    function.bind_replace = bind;
    function.function_info = duckdb::make_shared_ptr<CatalogInfo>(catalog);
    loader.RegisterFunction(plain);
  }
}

void show_constraints(duckdb::SQLStatement& statement) {
  if (duckdb::QueryNode* query = query_in(statement)) {
    duckdb::ParsedExpressionIterator::EnumerateQueryNodeChildren(*query, redirect_in, redirect_describe);
  }
}

}  // namespace merganser
