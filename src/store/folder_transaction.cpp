#include "store/folder_transaction.h"

#include <format>

#include "duck/sql_text.h"
#include "duckdb/common/exception/catalog_exception.hpp"
#include "merganser/error.h"
#include "store/publish.h"

namespace merganser {

FolderState& FolderTransaction::changed() {
  if (!changed_) {
    changed_ = snapshot_.state();
  }
  return *changed_;
}

std::vector<TableKey> FolderTransaction::changed_tables() const {
  std::vector<TableKey> keys;
  for (const auto& [key, table] : state().tables) {
    if (const TableEntry* before = snapshot_.state().find(key); before == nullptr || before->stored != table.stored) {
      keys.push_back(key);
    }
  }
  return keys;
}

const Path& FolderTransaction::scratch() { return (scratch_ ? *scratch_ : scratch_.emplace(folder())).path(); }

std::optional<Path> FolderTransaction::place_for(const std::string& schema, const std::string& name,
                                                 IfExists if_exists) const {
  check_folder_name("table", name);
  const Path parent = folder_of_schema(folder(), schema);
  if (parent != folder()) {
    check_folder_name("schema", schema);
    if (path_exists(parent) && !is_schema_folder(parent)) {
      throw SqlError(std::format("The schema {} needs the folder \"{}\", which Merganser did not make. Move it away.",
                                 quote_name(schema), parent.string()));
    }
  }
  const TableEntry* existing = state().find(TableKey(schema, name));
  if (existing == nullptr) {
    if (std::error_code missing;
        std::filesystem::exists(parent / name, missing) && !std::filesystem::is_directory(parent / name, missing)) {
      throw SqlError(
          std::format("The table {} needs a folder of its name, but a file has that name", quote_name(name)));
    }
    return parent / name;
  }
  if (!existing->stored && is_empty_folder(existing->path())) {
    return existing->path();
  }
  if (if_exists == IfExists::kKeep) {
    return std::nullopt;
  }
  if (!existing->stored) {
    throw SqlError(
        std::format("The table {} already exists as \"{}\", which Merganser did not write and will not replace. "
                    "Choose another name, or move it away.",
                    quote_name(name), existing->path().string()));
  }
  if (if_exists == IfExists::kFail) {
    throw duckdb::CatalogException("Table with name %s already exists! CREATE OR REPLACE TABLE replaces it.",
                                   quote_name(name));
  }
  static_cast<void>(existing->manifest());  // Throws if the table cannot be read, as it must not be replaced then.
  return existing->path();
}

void FolderTransaction::create_table(const std::string& schema, const std::string& name, IfExists if_exists,
                                     Manifest manifest) {
  const std::optional<Path> place = place_for(schema, name, if_exists);
  if (!place) {
    return;
  }
  manifest.table_id = make_unique_id();
  const TableEntry table{.schema = lower_case(schema),
                         .name = place->filename(),
                         .paths = {*place},
                         .stored = std::make_shared<const TableVersion>(std::move(manifest))};
  changed().tables.insert_or_assign(table.key(), table);
  uses_[table.key()].if_created_meanwhile = if_exists;
}

void FolderTransaction::change_table(const TableKey& key, Manifest manifest) {
  drop_empty_files(manifest.files);
  changed().tables.at(key).stored = std::make_shared<const TableVersion>(std::move(manifest));
  // Rows that were put in a new table must not vanish because another connection has created it first.
  uses_[key].if_created_meanwhile = IfExists::kFail;
}

void FolderTransaction::rename_table(const TableKey& key, const std::string& name) {
  const TableEntry table = state().tables.at(key);
  if (TableKey(key.schema, name) == key) {
    check_folder_name("table", name);
  } else {
    static_cast<void>(place_for(key.schema, name, IfExists::kFail));
  }
  Manifest manifest = table.manifest();
  for (StoredFile& file : manifest.files) {
    file.elsewhere = table.path_of(file).parent_path();
  }
  uses_[key].was_read = true;
  drop_table(key);
  create_table(key.schema, name, IfExists::kFail, std::move(manifest));
}

void FolderTransaction::drop_table(const TableKey& key) {
  static_cast<void>(state().tables.at(key).manifest());  // A table that cannot be read must not be deleted.
  changed().tables.erase(key);
  // The table may have been made in an empty folder of the user's.
  if (const TableEntry* before = snapshot_.state().find(key); before != nullptr && !before->stored) {
    changed().tables.emplace(key, *before);
  }
}

void FolderTransaction::define(const DefinitionKey& key, const std::optional<Definition>& definition) {
  Definitions definitions = *state().definitions;
  if (definition) {
    definitions[key] = *definition;
  } else {
    definitions.erase(key);
  }
  changed().definitions = std::make_shared<const Definitions>(std::move(definitions));
}

void FolderTransaction::commit(bool gives_way) {
  if (!changed_) {
    return;
  }
  const Path& staging = scratch();
  const CommitLock lock(folder());
  const FolderState current = reader_.read();
  const FolderState wanted = rebase(snapshot_.state(), *changed_, uses_, current);
  snapshot_.release();
  for (const TableKey& key : gives_way ? changed_tables() : std::vector<TableKey>()) {
    if (const TableEntry& table = wanted.tables.at(key); lock.pins().is_being_changed(table.path())) {
      throw Conflict("is changing the table " + quote_name(table.name));
    }
  }
  publish_state(lock, current, wanted, staging);
}

}  // namespace merganser
