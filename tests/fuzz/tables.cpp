#include "fuzz/tables.h"

#include "fuzz/fill.h"
#include "support/reference.h"

namespace merganser::fuzz {
namespace {

using std::to_string;

// A small integer for row i: even or with a hot value, scattered or clustered, with no, some or only NULLs.
std::string random_key(Dice& dice, int rows) {
  const auto draw = [&](int limit) {
    return fill("(hash(i, $0) % $1)::BIGINT", {to_string(dice.below(1'000'000)), to_string(limit)});
  };
  const auto for_share = [&](int percent) {
    return dice.percent(25) ? "i < " + to_string(rows * percent / 100) : draw(100) + " < " + to_string(percent);
  };
  std::string key = dice.percent(15) ? "i // 2" : draw(dice.number({3, 8, 20, 20, 1 + rows}));
  if (dice.percent(40)) {
    key = fill("CASE WHEN $0 THEN $1 ELSE $2 END", {for_share(dice.number({30, 60})), to_string(dice.below(3)), key});
  }
  const int nulls = dice.percent(2) ? 100 : dice.number({0, 0, 0, 0, 3, 10, 10, 50});
  return nulls == 0 ? key : fill("CASE WHEN NOT ($0) THEN $1 END", {for_share(nulls), key});
}

std::string random_columns(Dice& dice, const KeyType& key, bool is_mixed, bool may_lack_a_column) {
  std::vector<std::string> columns{
      "id", fill("a::$0 AS a", {dice.text({"INTEGER", "INTEGER", "BIGINT", is_mixed ? "SMALLINT" : "INTEGER"})}),
      "b::INTEGER AS b",
      fill("(CASE WHEN n IS NOT NULL THEN $0 END)$1 AS k",
           {fill(dice.among(key.stored), {"n", "id"}), key.collation.empty() ? "" : " COLLATE " + key.collation})};
  if (may_lack_a_column && dice.percent(30)) {
    columns.erase(columns.begin() + dice.number({1, 3}));
  }
  std::string list;
  while (!columns.empty()) {
    const auto next = columns.begin() + (is_mixed ? dice.below(static_cast<int>(columns.size())) : 0);
    list += (list.empty() ? "" : ", ") + *next;
    columns.erase(next);
  }
  return list;
}

Layout random_layout(Dice& dice, const KeyType& key, int rows) {
  if (!key.collation.empty() || dice.percent(30)) {
    return Layout::kStored;
  }
  if (dice.percent(25)) {
    return Layout::kSingleFile;
  }
  // A file with no rows has no partition to be in, and a partition for each of very many values is slow to write.
  if (rows < 5 || dice.percent(45)) {
    return Layout::kFolder;
  }
  return rows <= 200 && dice.percent(35) ? Layout::kPartitionedFolder : Layout::kMixedFolder;
}

// Each part has a contiguous run of the rows, so what is clustered stays clustered.
Table random_table(Dice& dice, const KeyType& key, std::size_t index, int rows) {
  Table table{.name = "t" + to_string(index), .rows = rows, .layout = random_layout(dice, key, rows)};
  const std::string values = fill("SELECT i AS id, $0 AS a, $1 AS b, $2 AS n",
                                  {random_key(dice, rows), random_key(dice, rows), random_key(dice, rows)});
  const int parts = table.layout == Layout::kSingleFile ? 1 : 1 + dice.below(4);
  const int whole_part = dice.below(parts);
  std::string columns;
  for (int part = 0; part < parts; ++part) {
    if (part == 0 || table.is_mixed()) {
      columns = random_columns(dice, key, table.is_mixed(), table.is_mixed() && part != whole_part);
    }
    table.parts.push_back(
        fill("SELECT $0 FROM ($1 FROM range($2, $3) t(i))",
             {columns, values, to_string(rows * part / parts), to_string(rows * (part + 1) / parts)}));
  }
  if (table.layout == Layout::kStored && dice.percent(50)) {
    table.distributed_by = dice.text({"a", "a", "b", "a, b", "b, a", "id"});
  }
  return table;
}

}  // namespace

Schema random_schema(Dice& dice) {
  Schema schema{.key = &dice.among(key_types()), .tables = {}};
  // The last sometimes spans several vectors and row groups.
  for (const int rows : {dice.number({20, 40}), dice.number({5, 12, 30}), dice.number({25, 60}), dice.number({8, 50}),
                         dice.number({0, 1, 2}), dice.number({100, 200, 200, 4500})}) {
    schema.tables.push_back(random_table(dice, *schema.key, schema.tables.size(), rows));
  }
  return schema;
}

std::string load_statement(const Table& table) {
  std::string rows;
  for (const std::string& part : table.parts) {
    rows += (rows.empty() ? "" : " UNION ALL BY NAME ") + part;
  }
  return fill("CREATE TABLE $0 AS $1", {table.name, rows});
}

std::vector<std::string> copy_statements(const Table& table, const std::filesystem::path& data) {
  std::vector<std::string> statements;
  if (table.layout == Layout::kStored) {
    return statements;
  }
  for (const std::string& part : table.parts) {
    const std::string file = "part-" + to_string(statements.size());
    std::filesystem::path target = data / table.name;
    std::string options = "FORMAT parquet, ROW_GROUP_SIZE 2048";
    if (table.layout == Layout::kPartitionedFolder) {
      options += ", PARTITION_BY b, OVERWRITE_OR_IGNORE, FILENAME_PATTERN '" + file + "-{i}'";
    } else {
      target += (table.layout == Layout::kSingleFile ? "" : "/" + file) + ".parquet";
    }
    statements.push_back(fill("COPY ($0) TO $1 ($2)", {part, testing::sql_string(target), options}));
  }
  return statements;
}

std::vector<std::string> store_statements(const Table& table) {
  std::vector<std::string> statements;
  if (table.layout != Layout::kStored) {
    return statements;
  }
  const std::string distribution = table.distributed_by.empty() ? "" : " DISTRIBUTED BY (" + table.distributed_by + ")";
  for (const std::string& part : table.parts) {
    statements.push_back(
        fill(statements.empty() ? "CREATE TABLE $0$1 AS $2" : "INSERT INTO $0 $2", {table.name, distribution, part}));
  }
  return statements;
}

}  // namespace merganser::fuzz
