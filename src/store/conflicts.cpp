#include "store/conflicts.h"

#include <algorithm>
#include <format>
#include <set>

#include "duck/sql_text.h"

namespace merganser {
namespace {

using Files = std::vector<StoredFile>;

[[noreturn]] void conflict(std::string_view what_it_did, const std::string& name) {
  throw Conflict(std::format("{} {}", what_it_did, quote_name(name)));
}

// The files of `files` that `others` lacks. A file with no rows only carries the columns, and does not count.
Files without(const Files& files, const Files& others) {
  std::set<std::string_view> names;
  for (const StoredFile& file : others) {
    names.insert(file.name);
  }
  Files rest;
  std::ranges::copy_if(files, std::back_inserter(rest),
                       [&](const StoredFile& file) { return file.rows > 0 && !names.contains(file.name); });
  return rest;
}

// One table as of the snapshot, in the transaction, and now. Each is null if there is no such table.
struct Versions {
  const TableEntry* base;
  const TableEntry* mine;
  const TableEntry* current;
  TableUse use;
};

void require_same_table(const TableEntry& base, const TableEntry* current) {
  if (current == nullptr || !current->stored) {
    conflict("dropped the table", base.name);
  }
  if (current->manifest().table_id != base.manifest().table_id) {
    conflict("replaced the table", base.name);
  }
  if (current->manifest().definition != base.manifest().definition) {
    conflict("altered the table", base.name);
  }
}

void require_same_rows(const TableEntry& base, const TableEntry* current) {
  require_same_table(base, current);
  if (current->manifest().files != base.manifest().files) {
    conflict("changed the table", base.name);
  }
}

// The replacement gets the rows that were inserted while it was computed, as if those inserts had waited for it.
Manifest replace_what_was_read(const Versions& table) {
  require_same_table(*table.base, table.current);
  const Manifest& read = table.base->manifest();
  Manifest replacement = table.mine->manifest();
  if (!without(read.files, table.current->manifest().files).empty()) {
    conflict("replaced rows of the table", table.base->name);
  }
  const Files inserted = without(table.current->manifest().files, read.files);
  const bool keeps_definition = replacement.definition == read.definition;
  if (!inserted.empty() &&
      (!keeps_definition || table.use.is_read_by_pattern || !read.definition.unique_keys.empty())) {
    conflict("inserted into the table", table.base->name);
  }
  replacement.files.insert(replacement.files.end(), inserted.begin(), inserted.end());
  // Keeping the table's id lets inserts that are still running commit too. A rival replacement still notices that the
  // files it read are gone.
  if (keeps_definition && !without(read.files, {}).empty()) {
    replacement.table_id = read.table_id;
  }
  return replacement;
}

Manifest change_rows(const Versions& table) {
  require_same_table(*table.base, table.current);
  const Manifest& base = table.base->manifest();
  const Manifest& mine = table.mine->manifest();
  Manifest result = table.current->manifest();
  if (result.files == base.files) {
    return mine;
  }
  const Files removed = without(base.files, mine.files);
  if (mine.definition != base.definition || !without(removed, result.files).empty()) {
    conflict("changed rows of the table", table.base->name);
  }
  const Files theirs = without(result.files, base.files);
  if (table.use.checked_keys && !theirs.empty()) {
    conflict("added rows, whose keys this one has not seen, to the table", table.base->name);
  }
  // New rows follow those that were committed first. Rewritten rows keep their place before them.
  const Files gone = without(base.files, result.files);
  const Files added = without(mine.files, base.files);
  result.files = removed.empty() ? result.files : without(mine.files, gone);
  const Files& last = removed.empty() ? added : theirs;
  result.files.insert(result.files.end(), last.begin(), last.end());
  if (result.files.empty()) {
    conflict("deleted rows of the table", table.base->name);  // Neither wrote the empty file that a table needs.
  }
  return result;
}

// Returns the table as it is to be committed, or nothing if it is dropped.
std::optional<TableEntry> rebase_table(const Versions& table) {
  if (table.mine == nullptr) {
    table.use.was_read ? require_same_rows(*table.base, table.current) : require_same_table(*table.base, table.current);
    return std::nullopt;
  }
  TableEntry result = *table.mine;
  const auto with = [&](Manifest manifest) {
    drop_empty_files(manifest.files);
    result.stored = std::make_shared<const TableVersion>(std::move(manifest));
    return result;
  };
  const bool had_table = table.base != nullptr && table.base->stored;
  if (had_table && table.use.was_read && result.paths != table.base->paths) {
    require_same_rows(*table.base, table.current);  // Only the letter case of its name changes.
    return result;
  }
  if (had_table && table.base->manifest().table_id == result.manifest().table_id) {
    return with(change_rows(table));
  }
  if (had_table && table.use.was_read) {
    return with(replace_what_was_read(table));
  }
  if (table.current == nullptr || is_empty_folder(table.current->path())) {
    return result;
  }
  if (!had_table && table.use.if_created_meanwhile == IfExists::kKeep) {
    return *table.current;
  }
  if (!table.current->stored || (!had_table && table.use.if_created_meanwhile == IfExists::kFail)) {
    conflict("created a table that already exists as", result.name);
  }
  return result;
}

template <class Map>
auto changed_keys(const Map& before, const Map& after) {
  std::set<typename Map::key_type> keys;
  const auto add_missing = [&](const Map& items, const Map& others) {
    for (const auto& [key, item] : items) {
      if (const auto other = others.find(key); other == others.end() || other->second != item) {
        keys.insert(key);
      }
    }
  };
  add_missing(before, after);
  add_missing(after, before);
  return keys;
}

void rebase_definitions(const FolderState& base, const FolderState& mine, FolderState& current) {
  const auto same = [](const Definition* a, const Definition* b) {
    return a == nullptr || b == nullptr ? a == b : *a == *b;
  };
  Definitions result = *current.definitions;
  for (const DefinitionKey& key : changed_keys(*base.definitions, *mine.definitions)) {
    const Definition* wanted = mine.find(key);
    if (!same(current.find(key), base.find(key)) && !same(current.find(key), wanted)) {
      conflict("changed the definition of", key.name.empty() ? key.schema : key.name);
    }
    if (wanted != nullptr) {
      result[key] = *wanted;
    } else {
      result.erase(key);
    }
  }
  current.definitions = std::make_shared<const Definitions>(std::move(result));
}

// Two changes that each made sense alone may not make sense together.
void check_names(const std::string& schema, const std::string& name, const FolderState& state) {
  if (schema != kMainSchema && state.find(DefinitionKey{.schema = schema}) == nullptr && state.has_contents(schema)) {
    conflict("dropped or added to the schema", schema);
  }
  if (state.find(TableKey(schema, name)) != nullptr &&
      state.find(DefinitionKey{.kind = DefinitionKind::kView, .schema = schema, .name = name}) != nullptr) {
    conflict("created a table or view named", name);
  }
}

}  // namespace

FolderState rebase(const FolderState& base, const FolderState& mine, const TableUses& uses, FolderState current) {
  const std::set<TableKey> tables = changed_keys(base.tables, mine.tables);
  for (const TableKey& key : tables) {
    const auto use = uses.find(key);
    std::optional<TableEntry> table = rebase_table({.base = base.find(key),
                                                    .mine = mine.find(key),
                                                    .current = current.find(key),
                                                    .use = use == uses.end() ? TableUse() : use->second});
    if (table) {
      current.tables.insert_or_assign(key, *std::move(table));
    } else {
      current.tables.erase(key);
    }
  }
  rebase_definitions(base, mine, current);
  for (const TableKey& key : tables) {
    check_names(key.schema, key.name, current);
  }
  for (const DefinitionKey& key : changed_keys(*base.definitions, *mine.definitions)) {
    check_names(key.schema, key.kind == DefinitionKind::kView ? key.name : "", current);
  }
  return current;
}

}  // namespace merganser
