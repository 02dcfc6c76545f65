#include "fuzz/tables.h"

#include "fuzz/fill.h"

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

Table random_table(Dice& dice, const KeyType& key, std::size_t index, int rows) {
  const std::string select = fill(
      "SELECT id, a::$0 AS a, b::INTEGER AS b, CASE WHEN n IS NOT NULL THEN $1 END AS k"
      " FROM (SELECT i AS id, $2 AS a, $3 AS b, $4 AS n FROM range($5) t(i))",
      {dice.text({"INTEGER", "INTEGER", "BIGINT"}), fill(dice.among(key.stored), {"n"}), random_key(dice, rows),
       random_key(dice, rows), random_key(dice, rows), to_string(rows)});
  return {
      .spec = {.name = "t" + to_string(index), .select = select, .files = 1 + dice.below(4), .row_group_rows = 2048},
      .rows = rows,
      .distributed_by = dice.percent(15) ? dice.text({"a", "a", "b", "a, b", "b, a", "id"}) : ""};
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

}  // namespace merganser::fuzz
