#include "fuzz/queries.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "fuzz/fill.h"

namespace merganser::fuzz {
namespace {

using std::to_string;

constexpr double kMaxRows = 5000, kMaxPairs = 40'000;

// Every relation has the columns id, a, b and k, so any can stand anywhere.
struct Relation {
  std::string sql;  // fit for a FROM clause
  double rows = 0;  // a generous guess
};

struct Condition {
  std::string sql;  // on the aliases l and r
  double selectivity = 1;
};

class Generator {
 public:
  Generator(Dice& dice, const Schema& schema) : dice_(dice), schema_(schema) {}

  Query query() {
    const Relation top = relation(dice_.number({1, 1, 2, 2, 2, 3}));
    const std::string select = (ctes_.empty() ? "" : "WITH " + ctes_ + "\n") + "SELECT * FROM " + top.sql;
    if (dice_.percent(85)) return {.sql = select};
    return {.sql = select + " ORDER BY " + total_order() + dice_.text({"", " LIMIT 7 OFFSET 2"}),
            .order = testing::Order::kSame};
  }

 private:
  static Relation make(double rows, std::string_view pattern, std::initializer_list<std::string> parts) {
    return {.sql = "(" + fill(pattern, parts) + ")", .rows = rows};
  }

  // A filter keeps the input's placement, as a LIMIT would not.
  static Relation thinned(Relation input, double most_rows) {
    if (input.rows <= most_rows) return input;
    const auto one_in = static_cast<int>(std::ceil(input.rows / most_rows));
    return make(input.rows / one_in, "FROM $0 WHERE hash(id::BIGINT, b::BIGINT) % $1 = 0",
                {input.sql, to_string(one_in)});
  }

  Relation relation(int depth) {
    Relation made = depth == 0 ? source() : binary(depth);
    while (dice_.percent(depth == 0 ? 15 : 30)) made = unary(made);
    if (dice_.percent(5)) made = share(made);
    return thinned(made, kMaxRows);
  }

  Relation scan(const Table& table) {
    if (schema_.key->read == "$0") return {.sql = table.name(), .rows = static_cast<double>(table.rows)};
    return make(table.rows, "SELECT id, a, b, $0 AS k FROM $1", {fill(schema_.key->read, {"k"}), table.name()});
  }

  Relation source() {
    if (!shared_.empty() && dice_.percent(60)) return dice_.among(shared_);
    // An empty input empties most of what lies above it, so the smallest tables are chosen less often.
    const Table& table = dice_.among(schema_.tables);
    if (dice_.percent(95)) return scan(table.rows > 2 || dice_.percent(30) ? table : schema_.tables[0]);
    const std::string some_key = "(SELECT k FROM " + scan(schema_.tables[0]).sql + " WHERE id = 0)";
    if (dice_.percent(20)) return recursion();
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

  // Ties under it are identical rows. DuckDB's top-N can crash on a struct, so a struct is ordered as text.
  std::string total_order() {
    return fill(dice_.text({"id, a, b, $0", "a DESC, b NULLS FIRST, id, $0", "$0, b DESC, a, id"}),
                {schema_.key->name.starts_with("struct") ? "k::VARCHAR" : "k"});
  }

  std::string predicate(const std::string& alias) {
    return fill(dice_.text({"$0a < 5", "$0b % 2 = 0", "$0id % 3 <> 1", "$0k IS NOT NULL", "($0a IS NULL OR $0b > 1)",
                            "$0a IN (0, 1, 7)", "$0id * $0id % 4 = 3", "$0id % 9 = 0"}),
                {alias});
  }

  Relation unary(const Relation& input) {
    switch (dice_.below(8)) {
      case 0:
      case 1:
        return make(input.rows, "FROM $0 WHERE $1", {input.sql, predicate("")});
      case 2:
        return make(input.rows, "SELECT id, $0, k FROM $1",
                    {dice_.text({"b AS a, a AS b", "a + 1 AS a, b", "coalesce(a, 0) AS a, b", "a::BIGINT AS a, a AS b",
                                 "TRY_CAST(a * 20 AS TINYINT) // 20 AS a, b"}),
                     input.sql});
      case 3:
      case 4:
        return aggregate(input);
      case 5:
        return make(input.rows, "SELECT DISTINCT $0 AS id, a, b, k FROM $1", {dice_.text({"id", "id % 2"}), input.sql});
      case 6:
        return window(input);
      default:
        return make(std::min(input.rows, 15.0), "FROM $0 ORDER BY $1 LIMIT $2",
                    {input.sql, total_order(), dice_.text({"1", "15", "6 OFFSET 3"})});
    }
  }

  // The FILTER keeps DuckDB from answering max(k) from Parquet's cut-off statistics, where it is wrong.
  Relation aggregate(const Relation& input) {
    const std::string measure =
        dice_.text({"count(*)", "count(k)", "sum(t.id) % 1000", "count(DISTINCT t.b)", "count(DISTINCT t.k)",
                    "floor(avg(t.id))", "quantile_disc(t.id, 0.5)", "max(t.id) - min(t.b)",
                    "sum(DISTINCT t.a) + count(DISTINCT t.id)", "count(*) FILTER (t.b > 1)",
                    "hash(string_agg(t.id::VARCHAR, ',' ORDER BY t.id)) % 1000", "first(t.id ORDER BY t.id DESC)"});
    const std::string grouping = dice_.text(
        {"min(t.b) AS b, max(t.k) AS k FROM $0 t GROUP BY t.a", "t.b, min(t.k) AS k FROM $0 t GROUP BY t.a, t.b",
         "t.b, min(t.k) AS k FROM $0 t GROUP BY ROLLUP (t.a, t.b)", "count(t.b) AS b, t.k FROM $0 t GROUP BY t.k, t.a",
         "t.b, t.k FROM $0 t GROUP BY GROUPING SETS ((t.a), (t.b, t.k), ())"});
    if (dice_.percent(15)) {
      return make(1,
                  "SELECT ($0)::BIGINT AS id, min(t.a) AS a, count(t.b) AS b, max(t.k) FILTER (t.a > 0) AS k FROM $1 t",
                  {measure, input.sql});
    }
    return make(input.rows + 1, "SELECT ($0)::BIGINT AS id, t.a, $1", {measure, fill(grouping, {input.sql})});
  }

  Relation window(const Relation& input) {
    const std::string partition = dice_.text({"PARTITION BY a", "PARTITION BY b, a", "PARTITION BY k", ""});
    if (dice_.percent(30)) {
      return make(input.rows, "FROM $0 QUALIFY row_number() OVER ($1 ORDER BY $2) <= 2",
                  {input.sql, partition, total_order()});
    }
    return make(input.rows, "SELECT ($0 OVER ($1 $2) % 1000)::BIGINT AS id, a, b, k FROM $3",
                {dice_.text({"rank()", "sum(id)", "count(b)", "max(id)"}), partition, dice_.text({"", "ORDER BY b"}),
                 input.sql});
  }

  Relation binary(int depth) {
    Relation l = relation(depth - 1);
    Relation r = relation(dice_.below(depth));
    if (dice_.percent(30)) std::swap(l, r);
    const int kind = dice_.below(100);
    if (kind < 10) {
      return make(
          l.rows + r.rows, "FROM $0\n$1 FROM $2",
          {l.sql, dice_.text({"UNION ALL", "UNION ALL", "UNION", "EXCEPT", "EXCEPT ALL", "INTERSECT", "INTERSECT ALL"}),
           r.sql});
    }
    Relation& larger = l.rows > r.rows ? l : r;
    larger = thinned(larger, kMaxPairs / std::max(std::min({l.rows, r.rows, 200.0}), 1.0));
    if (kind < 60) return pair_join(l, r);
    if (kind < 66) return asof_join(l, r);
    if (kind < 76)
      return make(l.rows, "SELECT l.* FROM $0 l\n$1 JOIN $2 r ON $3",
                  {l.sql, dice_.text({"SEMI", "ANTI"}), r.sql, condition().sql});
    if (kind < 92) return membership(l, r);
    return scalar_subquery(l, r);
  }

  Condition equality() {
    const std::string equals = dice_.percent(15) ? " IS NOT DISTINCT FROM " : " = ";
    if (dice_.percent(35)) {
      return {.sql = fill(schema_.key->left, {"l.k"}) + equals + fill(schema_.key->right, {"r.k"}), .selectivity = 0.2};
    }
    if (dice_.percent(12)) return {.sql = "l.id" + equals + "r.id", .selectivity = 0.05};
    return {.sql = fill(
                dice_.text({"l.a$0r.a", "l.a$0r.a", "l.a$0r.a", "l.b$0r.b", "l.a$0r.b", "l.b$0r.a", "l.a + 1$0r.a"}),
                {equals}),
            .selectivity = 0.2};
  }

  std::string inequality() {
    return dice_.text({"l.b < r.b", "l.a >= r.b", "l.id <> r.id", "(l.id + r.id) % 3 = 0", "l.k <= r.k",
                       "l.a BETWEEN r.a - 1 AND r.a + 1", "(l.a = r.a OR l.b = r.b)", "l.a < r.a AND l.b > r.b",
                       "l.b IS DISTINCT FROM r.b"});
  }

  Condition condition() {
    Condition made = dice_.percent(80) ? equality() : Condition{.sql = inequality(), .selectivity = 0.5};
    if (dice_.percent(20)) made = {.sql = made.sql + " AND " + equality().sql, .selectivity = made.selectivity / 2};
    if (dice_.percent(20)) made.sql += " AND " + inequality();
    if (dice_.percent(10)) made.sql += " AND " + predicate(dice_.text({"l.", "r."}));
    return made;
  }

  // The id usually depends on both rows, so that a wrong pairing shows.
  std::string joined_columns() {
    const auto either = [&](const char* column) {
      return fill(dice_.text({"l.$0", "l.$0", "r.$0", "r.$0", "coalesce(l.$0, r.$0)"}), {column});
    };
    return fill("$0 AS id, $1 AS a, $2 AS b, $3 AS k",
                {dice_.percent(75) ? "(coalesce(l.id, -1) * 31 + coalesce(r.id, -2)) % 1009" : either("id"),
                 either("a"), either("b"), either("k")});
  }

  Relation pair_join(const Relation& l, const Relation& r) {
    if (dice_.percent(4))
      return make(l.rows * r.rows, "SELECT $0 FROM $1 l\nCROSS JOIN $2 r", {joined_columns(), l.sql, r.sql});
    const Condition on = condition();
    return make((l.rows * r.rows * on.selectivity) + l.rows + r.rows, "SELECT $0 FROM $1 l\n$2 JOIN $3 r ON $4",
                {joined_columns(), l.sql, dice_.text({"INNER", "INNER", "LEFT", "RIGHT", "FULL"}), r.sql, on.sql});
  }

  // DuckDB is wrong for a null-safe ASOF join, for an outer one whose lookup side is known to be empty, and for a NULL
  // key beside an equality.
  // The lookup side is grouped, as a tie for the best match may go either way.
  Relation asof_join(const Relation& l, const Relation& r) {
    const std::string type = dice_.text({"", "LEFT"});
    const bool keyed = dice_.percent(75);
    const std::string lookup =
        fill("(SELECT min(id) AS id, $0 AS a, b, max(k) AS k FROM $1 GROUP BY $2)",
             {keyed ? "a" : "max(a)", type.empty() ? r.sql : scan(schema_.tables[0]).sql, keyed ? "a, b" : "b"});
    const auto side = [&](const std::string& sql) {
      return keyed ? fill("(FROM $0 WHERE a IS NOT NULL AND b IS NOT NULL)", {sql}) : sql;
    };
    return make(l.rows, "SELECT $0 FROM $1 l\nASOF $2 JOIN $3 r ON $4l.b $5 r.b",
                {joined_columns(), side(l.sql), type, side(lookup), keyed ? "l.a = r.a AND " : "",
                 dice_.text({">=", ">", "<=", "<"})});
  }

  Relation membership(const Relation& l, const Relation& r) {
    const std::string test = fill(
        dice_.text({"EXISTS (FROM $0 r WHERE $1)", "l.a IN (SELECT r.a FROM $0 r)", "l.b IN (SELECT r.a FROM $0 r)",
                    "l.k IN (SELECT r.k FROM $0 r)", "(l.a, l.b) IN (SELECT r.a, r.b FROM $0 r)",
                    "l.a IN (SELECT r.a FROM $0 r WHERE r.b = l.b)", "l.b IN (SELECT r.b FROM $0 r WHERE $1)",
                    "l.a > ANY (SELECT r.b FROM $0 r)", "l.a <= ALL (SELECT r.a FROM $0 r WHERE r.b = l.b)"}),
        {r.sql, condition().sql});
    return make(
        l.rows,
        dice_.text({"FROM $0 l\nWHERE $1", "FROM $0 l\nWHERE NOT ($1)", "FROM $0 l\nWHERE l.id % 4 = 0 OR NOT ($1)",
                    "SELECT l.id, l.a, ($1)::INTEGER AS b, l.k\nFROM $0 l"}),
        {l.sql, test});
  }

  // None can find two rows: whether that error is met depends on what a plan may skip.
  Relation scalar_subquery(const Relation& l, const Relation& r) {
    if (dice_.percent(20)) {
      return make(2 * l.rows, "SELECT $0 FROM $1 l,\nLATERAL (FROM $2 r WHERE r.a = l.a ORDER BY $3 LIMIT 2) r",
                  {joined_columns(), l.sql, r.sql, total_order()});
    }
    const std::string value =
        fill(dice_.text({"SELECT count(*) FROM $0 r WHERE $1", "SELECT max(r.b) FROM $0 r WHERE $1",
                         "SELECT min(r.b) FROM $0 r",
                         "SELECT r.b FROM (SELECT a, max(b) AS b FROM $0 GROUP BY a) r WHERE r.a = l.a"}),
             {r.sql, condition().sql});
    return make(l.rows, dice_.text({"SELECT l.id, l.a, ($1) AS b, l.k\nFROM $0 l", "FROM $0 l\nWHERE l.b >= ($1)"}),
                {l.sql, value});
  }

  Dice& dice_;
  const Schema& schema_;
  std::string ctes_;
  std::vector<Relation> shared_;
};

}  // namespace

Query random_query(Dice& dice, const Schema& schema) { return Generator(dice, schema).query(); }

}  // namespace merganser::fuzz
