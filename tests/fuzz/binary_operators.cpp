#include <algorithm>

#include "fuzz/operators.h"

namespace merganser::fuzz {
namespace {

constexpr double kMaxPairs = 40'000;

Relation pair_join(const Clauses& clauses, const Relation& l, const Relation& r) {
  Dice& dice = clauses.dice;
  if (dice.percent(4)) {
    return make(l.rows * r.rows, "SELECT $0 FROM $1 l\nCROSS JOIN $2 r", {clauses.joined_columns(), l.sql, r.sql});
  }
  const Condition on = clauses.condition();
  return make((l.rows * r.rows * on.selectivity) + l.rows + r.rows, "SELECT $0 FROM $1 l\n$2 JOIN $3 r ON $4",
              {clauses.joined_columns(), l.sql, dice.text({"INNER", "INNER", "LEFT", "RIGHT", "FULL"}), r.sql, on.sql});
}

Relation membership(const Clauses& clauses, const Relation& l, const Relation& r) {
  Dice& dice = clauses.dice;
  const std::string test =
      fill(dice.text({"EXISTS (FROM $0 r WHERE $1)", "l.a IN (SELECT r.a FROM $0 r)", "l.b IN (SELECT r.a FROM $0 r)",
                      "l.k IN (SELECT r.k FROM $0 r)", "(l.a, l.b) IN (SELECT r.a, r.b FROM $0 r)",
                      "l.a IN (SELECT r.a FROM $0 r WHERE r.b = l.b)", "l.b IN (SELECT r.b FROM $0 r WHERE $1)",
                      "l.a > ANY (SELECT r.b FROM $0 r)", "l.a <= ALL (SELECT r.a FROM $0 r WHERE r.b = l.b)"}),
           {r.sql, clauses.condition().sql});
  return make(
      l.rows,
      dice.text({"FROM $0 l\nWHERE $1", "FROM $0 l\nWHERE NOT ($1)", "FROM $0 l\nWHERE l.id % 4 = 0 OR NOT ($1)",
                 "SELECT l.id, l.a, ($1)::INTEGER AS b, l.k\nFROM $0 l"}),
      {l.sql, test});
}

// None can find two rows: whether that error is met depends on what a plan may skip.
Relation scalar_subquery(const Clauses& clauses, const Relation& l, const Relation& r) {
  Dice& dice = clauses.dice;
  if (dice.percent(20)) {
    return make(2 * l.rows, "SELECT $0 FROM $1 l,\nLATERAL (FROM $2 r WHERE r.a = l.a ORDER BY $3 LIMIT 2) r",
                {clauses.joined_columns(), l.sql, r.sql, clauses.total_order()});
  }
  const std::string value =
      fill(dice.text(
               {"SELECT count(*) FROM $0 r WHERE $1", "SELECT max(r.b) FROM $0 r WHERE $1", "SELECT min(r.b) FROM $0 r",
                ("SELECT r.b FROM (SELECT a, max(b) AS b, min(id) AS id FROM $0 GROUP BY a) r WHERE r.a = l.a AND "
                 "r.id <> l.id AND r.b >= l.b"),
                "SELECT r.b FROM (SELECT a, max(b) AS b FROM $0 GROUP BY a) r WHERE r.a = l.a"}),
           {r.sql, clauses.condition().sql});
  return make(l.rows, dice.text({"SELECT l.id, l.a, ($1) AS b, l.k\nFROM $0 l", "FROM $0 l\nWHERE l.b >= ($1)"}),
              {l.sql, value});
}

// No column of the right side is read, but it may still multiply rows.
Relation unused_join(const Clauses& clauses, const Relation& l, const Relation& r) {
  Dice& dice = clauses.dice;
  const std::string right =
      fill(dice.text({"(SELECT DISTINCT a FROM $0)", "(SELECT a, max(b) FROM $0 GROUP BY a)",
                      "(SELECT DISTINCT a, b FROM $0)", "(SELECT a, unnest([1, 2]) FROM (SELECT DISTINCT a FROM $0))",
                      "(SELECT a FROM $0 GROUP BY GROUPING SETS ((a), (a, b)))", "$0"}),
           {r.sql});
  return make((l.rows * r.rows * 0.2) + l.rows, "SELECT $0 l.* FROM $1 l\nLEFT JOIN $2 r ON l.a = r.a",
              {dice.text({"", "", "DISTINCT"}), l.sql, right});
}

// One join is written twice, and each copy gives other columns.
Relation repeated_join(const Clauses& clauses, const Relation& l, const Relation& r) {
  Dice& dice = clauses.dice;
  const Condition on = clauses.condition();
  const std::string join =
      fill("$0 l JOIN $1 r ON $2", {l.sql, dice.percent(30) && l.rows < 200 ? l.sql : r.sql, on.sql});
  const bool groups = dice.percent(50);
  const auto copy = [&] {
    if (!groups) {
      return fill("SELECT $0 FROM $1", {clauses.joined_columns(), join});
    }
    return fill("SELECT count(*) AS id, max($0.a) AS a, min($0.b) AS b, max($0.k) AS k FROM $1",
                {dice.text({"l", "r"}), join});
  };
  return make(groups ? 2 : 2 * l.rows * std::max(l.rows, r.rows) * on.selectivity, "$0\nUNION ALL $1",
              {copy(), copy()});
}

}  // namespace

Relation binary(const Clauses& clauses, Relation l, Relation r) {
  Dice& dice = clauses.dice;
  const int kind = dice.below(100);
  if (kind < 10) {
    return make(
        l.rows + r.rows, "FROM $0\n$1 FROM $2",
        {l.sql, dice.text({"UNION ALL", "UNION ALL", "UNION", "EXCEPT", "EXCEPT ALL", "INTERSECT", "INTERSECT ALL"}),
         r.sql});
  }
  Relation& larger = l.rows > r.rows ? l : r;
  larger = thinned(larger, kMaxPairs / std::max(std::min({l.rows, r.rows, 200.0}), 1.0));
  if (kind < 52) {
    return pair_join(clauses, l, r);
  }
  if (kind < 56) {
    return unused_join(clauses, l, r);
  }
  if (kind < 60) {
    return repeated_join(clauses, l, r);
  }
  if (kind < 68) {
    return asof_join(clauses, l, r);
  }
  if (kind < 77) {
    return make(l.rows, "SELECT l.* FROM $0 l\n$1 JOIN $2 r ON $3",
                {l.sql, dice.text({"SEMI", "ANTI"}), r.sql, clauses.condition().sql});
  }
  if (kind < 92) {
    return membership(clauses, l, r);
  }
  return scalar_subquery(clauses, l, r);
}

}  // namespace merganser::fuzz
