#include "fuzz/queries.h"

#include <utility>

#include "fuzz/operators.h"

namespace merganser::fuzz {
namespace {

using std::to_string;

constexpr double kMaxRows = 5000;
// With its optimiser off, the reference computes a window in quadratic time.
constexpr double kMaxUnaryRows = 10'000;

class Generator {
 public:
  Generator(Dice& dice, const Schema& schema)
      : dice_(dice), schema_(schema), clauses_{.dice = dice, .key = *schema.key} {}

  Query query() {
    // On one segment, a query with no join is left to DuckDB.
    const Relation top = dice_.percent(12) ? unary(clauses_, relation(0)) : relation(dice_.number({1, 1, 2, 2, 2, 3}));
    std::string select = fill("$0SELECT id, a, b, $1 AS k FROM $2",
                              {ctes_.empty() ? "" : "WITH " + ctes_ + "\n", fill(schema_.key->shown, {"k"}), top.sql});
    const bool is_ordered = dice_.percent(15);
    if (is_ordered) {
      select += fill(" ORDER BY $0$1", {clauses_.total_order(), dice_.text({"", " LIMIT 7 OFFSET 2"})});
    }
    return {.sql = wording(select, false),
            .reference_sql = wording(select, true),
            .order = is_ordered ? testing::Order::kSame : testing::Order::kAny};
  }

 private:
  Relation relation(int depth) {
    Relation made = depth == 0 ? source() : combination(depth);
    while (dice_.percent(depth == 0 ? 20 : 30)) {
      made = unary(clauses_, thinned(made, kMaxUnaryRows));
    }
    if (dice_.percent(5)) {
      made = share(made);
    }
    return thinned(made, kMaxRows);
  }

  Relation combination(int depth) {
    if (depth == 1 && dice_.percent(25)) {
      return region(clauses_, [&] { return scan(schema_.tables[dice_.below(4)]); }, [&] { return relation(0); });
    }
    Relation l = relation(depth - 1);
    Relation r = relation(dice_.below(depth));
    if (dice_.percent(30)) {
      std::swap(l, r);
    }
    return binary(clauses_, std::move(l), std::move(r));
  }

  Relation scan(const Table& table) {
    // A mixed folder's columns come in no fixed order.
    if (schema_.key->read == "$0" && !table.is_mixed()) {
      return {.sql = table.name, .rows = static_cast<double>(table.rows)};
    }
    return make(table.rows, "SELECT id, a, $0 AS b, $1 AS k FROM $2",
                {table.layout == Layout::kPartitionedFolder ? "b::BIGINT" : "b", fill(schema_.key->read, {"k", "id"}),
                 table.name});
  }

  Relation source() {
    if (!shared_.empty() && dice_.percent(60)) {
      return dice_.among(shared_);
    }
    // An empty input empties most of what lies above it, so the smallest tables are chosen less often.
    const Table& table = dice_.among(schema_.tables);
    if (dice_.percent(95)) {
      return scan(table.rows > 2 || dice_.percent(30) ? table : schema_.tables[0]);
    }
    const std::string some_key = "(SELECT k FROM " + scan(schema_.tables[0]).sql + " WHERE id = 0)";
    if (dice_.percent(20)) {
      return recursion();
    }
    return make(12, "SELECT i::BIGINT AS id, i % 5 AS a, i // 3 AS b, $0 AS k FROM $1 t(i)",
                {some_key, dice_.text({"range(12)", "(VALUES (1), (1), (NULL), (7))"})});
  }

  Relation define(const std::string& kind, const Relation& body) {
    const std::string name = "c" + to_string(shared_.size());
    ctes_ += fill("$0$1 AS $2(FROM $3)", {ctes_.empty() ? "" : ",\n", name, kind, body.sql});
    return shared_.emplace_back(Relation{.sql = name, .rows = body.rows});
  }

  Relation share(const Relation& input) { return define(dice_.text({"", "MATERIALIZED "}), thinned(input, kMaxRows)); }

  Relation recursion() {
    const Relation edges = scan(schema_.tables[0]);
    return make(
        edges.rows,
        "WITH RECURSIVE walk AS (FROM $0 WHERE id < 2 UNION SELECT r.* FROM walk l JOIN $0 r ON l.b = r.a) FROM walk",
        {edges.sql});
  }

  Dice& dice_;
  const Schema& schema_;
  Clauses clauses_;
  std::string ctes_;
  std::vector<Relation> shared_;
};

}  // namespace

Query random_query(Dice& dice, const Schema& schema) { return Generator(dice, schema).query(); }

}  // namespace merganser::fuzz
