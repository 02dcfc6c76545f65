#include "client/tables/alter_table.h"

#include <format>

#include "catalog/table_schema.h"
#include "client/tables/key_checks.h"
#include "client/tables/table_files.h"
#include "duck/sql_text.h"
#include "duckdb/execution/expression_executor.hpp"
#include "duckdb/parser/parsed_data/alter_table_info.hpp"
#include "duckdb/parser/parser.hpp"
#include "duckdb/parser/query_node/select_node.hpp"
#include "duckdb/planner/expression/bound_cast_expression.hpp"
#include "duckdb/planner/expression_binder/constant_binder.hpp"
#include "store/stored_types.h"

namespace merganser {
namespace {

using duckdb::AlterTableType;

// Returns the definition that DuckDB would give the table, or nothing if it would leave the table alone.
std::optional<TableDefinition> definition_after(const duckdb::AlterInfo& info, const TableEntry& table,
                                                duckdb::ClientContext& context) {
  std::optional<TableDefinition> altered;
  const auto twin_of = [&](const TableDefinition& definition) {
    return make_twin(create_table_info(table.name, definition, context), table.schema, context);
  };
  context.RunFunctionInTransaction([&] {
    const auto twin = twin_of(table.manifest().definition);
    if (const auto entry = twin->AlterEntry(context, *info.Copy())) {
      altered = definition_of_twin(entry->Cast<duckdb::TableCatalogEntry>());
      twin_of(*altered);  // Only making a table checks the types of its keys.
    }
  });
  return altered;
}

// Gives `after` what `before` says of the files. The columns that stay are in the same order.
void keep_storage(const TableDefinition& before, std::optional<std::size_t> dropped, TableDefinition& after) {
  after.comment = before.comment;
  after.generation = before.generation;
  const auto successor = [&](std::size_t place) -> StoredColumn& {
    return after.columns[dropped && place > *dropped ? place - 1 : place];
  };
  for (std::size_t place = 0; place < before.columns.size(); ++place) {
    if (place == dropped) {
      continue;
    }
    const StoredColumn& old_column = before.columns[place];
    StoredColumn& column = successor(place);
    column.stored_as = old_column.name_in_files() == column.name ? "" : old_column.name_in_files();
    column.since = old_column.since;
    column.earlier_value = old_column.earlier_value;
  }
  // Without one of its keys, the table is no longer distributed.
  if (std::ranges::none_of(before.key_columns, [&](const auto& key) { return before.position_of(key) == dropped; })) {
    after.bucket_count = before.bucket_count;
    for (const std::string& key : before.key_columns) {
      after.key_columns.push_back(successor(before.position_of(key)).name);
    }
  }
}

// Writes the table anew, with `value` in the column at `place`.
void rewrite_with(const duckdb::ParsedExpression& value, std::size_t place, const TableEntry& table, Manifest& altered,
                  Session& session) {
  TableDefinition& definition = altered.definition;
  definition.generation = 0;
  std::vector<std::string> columns;
  for (StoredColumn& column : definition.columns) {
    column.stored_as.clear();
    column.since = 0;
    column.earlier_value.reset();
    columns.push_back(quote_name(column.name));
  }
  Select rows = query_over(std::format("SELECT {} FROM old_rows {}", join(columns), quote_name(table.name)), "old_rows",
                           scan_files_of(table, ScanForm::kDeclared, session));
  rows->node->Cast<duckdb::SelectNode>().select_list[place] = value.Copy();
  altered.files = write_whole_table(std::move(rows), {.catalog = "", .schema = table.schema, .table = table.name},
                                    definition, WriteMode::kRun, session);
}

// Returns false if the default gives each row another value, as random() does.
bool set_earlier_value(const duckdb::ParsedExpression& default_value, StoredColumn& column,
                       duckdb::ClientContext& context) {
  bool is_constant = false;
  context.RunFunctionInTransaction([&] {
    const auto binder = duckdb::Binder::CreateBinder(context);
    duckdb::ConstantBinder constant_binder(*binder, context, "DEFAULT value");
    constant_binder.target_type = declared_type(column, context);
    auto parsed = default_value.Copy();
    const auto bound = duckdb::BoundCastExpression::AddCastToType(context, constant_binder.Bind(parsed),
                                                                  file_type(constant_binder.target_type));
    is_constant = !bound->IsVolatile();
    if (is_constant) {
      const duckdb::Value value =
          duckdb::ExpressionExecutor::EvaluateScalar(context, *bound, /*allow_unfoldable=*/true);
      column.earlier_value = value.IsNull() ? std::nullopt : std::optional(value.ToString());
    }
  });
  return is_constant;
}

void add_column(const duckdb::AddColumnInfo& info, const TableEntry& table, Manifest& altered, Session& session) {
  std::vector<StoredColumn>& columns = altered.definition.columns;
  StoredColumn& added = columns.back();
  added.since = ++altered.definition.generation;
  // A renamed column may still have this name in the files.
  const auto clashes = [&](const StoredColumn& other) {
    return &other != &added && lower_case(other.name_in_files()) == lower_case(added.name_in_files());
  };
  for (int suffix = 1; std::ranges::any_of(columns, clashes); ++suffix) {
    added.stored_as = std::format("{}_{}", added.name, suffix);
  }
  if (info.new_column.HasDefaultValue() &&
      !set_earlier_value(info.new_column.DefaultValue(), added, session.context())) {
    rewrite_with(info.new_column.DefaultValue(), columns.size() - 1, table, altered, session);
  }
}

void check_new_constraints(const TableEntry& table, const TableDefinition& after, Session& session) {
  const TableDefinition& before = table.manifest().definition;
  for (std::size_t place = 0; place < before.columns.size(); ++place) {
    if (after.columns[place].not_null && !before.columns[place].not_null) {
      check_not_null(table, before.columns[place], session);
    }
  }
  if (after.unique_keys.size() > before.unique_keys.size()) {
    check_unique_key(table, after.unique_keys.back(), nullptr, session);
  }
}

void rename_table(const TableEntry& table, const std::string& name, Session& session) {
  const Lookup taken = look_up({.catalog = kFolderCatalogName, .schema = table.schema, .table = name}, session);
  if (taken.exists && taken.in_folder != table.key()) {
    throw duckdb::CatalogException("Could not rename %s to %s: another entry with this name already exists!",
                                   quote_name(table.name), quote_name(name));
  }
  session.folder()->transaction().rename_table(table.key(), name);
}

bool alters_field(const duckdb::AlterInfo& info) {
  const auto* alteration = dynamic_cast<const duckdb::AlterTableInfo*>(&info);
  return alteration != nullptr && (alteration->alter_table_type == AlterTableType::ADD_FIELD ||
                                   alteration->alter_table_type == AlterTableType::REMOVE_FIELD ||
                                   alteration->alter_table_type == AlterTableType::RENAME_FIELD);
}

// Returns nothing if the statement changes nothing.
std::optional<Manifest> alter_columns(const duckdb::AlterInfo& info, const TableEntry& table, Session& session) {
  if (alters_field(info)) {
    refuse_feature("altering one field of a struct, but ALTER … TYPE … USING changes the whole column");
  }
  std::optional<TableDefinition> after = definition_after(info, table, session.context());
  if (!after) {
    return std::nullopt;
  }
  Manifest altered = table.manifest();
  const TableDefinition& before = table.manifest().definition;
  const auto* removal = dynamic_cast<const duckdb::RemoveColumnInfo*>(&info);
  keep_storage(before, removal != nullptr ? std::optional(before.position_of(removal->removed_column)) : std::nullopt,
               *after);
  altered.definition = *std::move(after);
  if (const auto* addition = dynamic_cast<const duckdb::AddColumnInfo*>(&info)) {
    add_column(*addition, table, altered, session);
  } else if (const auto* retyping = dynamic_cast<const duckdb::ChangeColumnTypeInfo*>(&info)) {
    rewrite_with(*retyping->expression, before.position_of(retyping->column_name), table, altered, session);
  } else if (removal == nullptr) {
    check_new_constraints(table, altered.definition, session);
  } else if (altered.definition.key_columns.empty()) {
    for (StoredFile& file : altered.files) {
      file.bucket = 0;
      file.bucket_rows.clear();
    }
  }
  return altered;
}

}  // namespace

void alter_table(const duckdb::AlterInfo& info, const TableEntry& table, Session& session) {
  FolderTransaction& transaction = session.folder()->transaction();
  transaction.snapshot().announce_change(table.path());
  if (const auto* renaming = dynamic_cast<const duckdb::RenameTableInfo*>(&info)) {
    return rename_table(table, renaming->new_table_name, session);
  }
  if (const auto* comment = dynamic_cast<const duckdb::SetCommentInfo*>(&info)) {
    Manifest altered = table.manifest();
    const duckdb::Value& text = comment->comment_value;
    altered.definition.comment = text.IsNull() ? std::nullopt : std::optional(text.ToString());
    return transaction.change_table(table.key(), std::move(altered));
  }
  if (std::optional<Manifest> altered = alter_columns(info, table, session)) {
    transaction.change_table(table.key(), *std::move(altered));
  }
}

}  // namespace merganser
