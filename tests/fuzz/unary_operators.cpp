#include <algorithm>

#include "fuzz/operators.h"

namespace merganser::fuzz {
namespace {

Relation projection(Dice& dice, const Relation& input) {
  // DuckDB's TRY reads the wrong rows under a CASE, so the reference gets the same value without it.
  const std::string tried = "CASE WHEN id % 2 = 0 THEN " +
                            reworded("TRY((a * 20)::TINYINT)", "TRY_CAST(a * 20 AS TINYINT)") +
                            " // 20 ELSE b END AS a, b";
  return make(input.rows, "SELECT id, $0, k FROM $1",
              {dice.text({"b AS a, a AS b", "a + 1 AS a, b", "coalesce(a, 0) AS a, b", "a::BIGINT AS a, a AS b",
                          "TRY_CAST(a * 20 AS TINYINT) // 20 AS a, b", tried.c_str()}),
               input.sql});
}

Relation aggregate(const Clauses& clauses, const Relation& input) {
  Dice& dice = clauses.dice;
  // These alone can be answered from statistics.
  if (dice.percent(15)) {
    return make(1, "SELECT count(*) AS id, min(t.a) AS a, max(t.b) AS b, $0(t.k) AS k FROM $1 t",
                {dice.text({"min", "max"}), input.sql});
  }
  const std::string measure =
      fill(dice.text({"count(*)", "count(k)", "sum(t.id) % 1000", "count(DISTINCT t.b)", "count(DISTINCT $0)",
                      "floor(avg(t.id))", "quantile_disc(t.id, 0.5)", "4 * median(t.id) + quantile_cont(t.b, 0.25)",
                      "max(t.id) - min(t.b)", "sum(DISTINCT t.a) + count(DISTINCT t.id)", "count(*) FILTER (t.b > 1)",
                      "hash(string_agg(t.id::VARCHAR, ',' ORDER BY t.id)) % 1000", "first(t.id ORDER BY t.id DESC)"}),
           {fill(clauses.key.shown, {"t.k"})});
  if (dice.percent(10)) {
    return make(1, "SELECT ($0)::BIGINT AS id, min(t.a) AS a, count(t.b) AS b, max(t.k) $1 AS k FROM $2 t",
                {measure, dice.text({"", "FILTER (t.a > 0)"}), input.sql});
  }
  if (dice.percent(10)) {
    return make(input.rows,
                "SELECT ((sum(t.id) + sum(sum(t.id)) OVER (PARTITION BY t.a)) % 1000)::BIGINT AS id, t.a, t.b,"
                " max(t.k) AS k FROM $0 t GROUP BY t.a, t.b",
                {input.sql});
  }
  const std::string grouping = dice.text(
      {"min(t.b) AS b, max(t.k) AS k FROM $0 t GROUP BY t.a", "t.b, min(t.k) AS k FROM $0 t GROUP BY t.a, t.b",
       "t.b, min(t.k) AS k FROM $0 t GROUP BY ROLLUP (t.a, t.b)", "count(t.b) AS b, t.k FROM $0 t GROUP BY t.k, t.a",
       "t.b, min(t.k) AS k FROM $0 t GROUP BY ROLLUP (t.a, t.id % 3, t.b)",
       "t.b, t.k FROM $0 t GROUP BY GROUPING SETS ((t.a), (t.b, t.k), ())"});
  return make(input.rows + 1, "SELECT ($0)::BIGINT AS id, t.a, $1", {measure, fill(grouping, {input.sql})});
}

Relation first_of_each_group(const Clauses& clauses, const Relation& input, const std::string& partition) {
  Dice& dice = clauses.dice;
  const std::string bound = dice.text({"= 1", "<= 2", "< 4", "BETWEEN 2 AND 3"});
  if (dice.percent(20)) {
    return make(input.rows, "FROM $0 QUALIFY rank() OVER ($1 ORDER BY $2) $3",
                {input.sql, partition, dice.text({"b", "k DESC", "b DESC NULLS FIRST, a"}), bound});
  }
  // With one sort key, ties may go either way, so only the keys are kept.
  if (dice.percent(40)) {
    return make(input.rows,
                "SELECT place AS id, a, a + 1 AS b, k FROM"
                " (SELECT *, row_number() OVER (PARTITION BY a ORDER BY k $0) AS place FROM $1) WHERE place $2",
                {dice.text({"", "DESC", "NULLS FIRST"}), input.sql, bound});
  }
  return make(input.rows, "FROM $0 QUALIFY row_number() OVER ($1 ORDER BY $2) $3",
              {input.sql, partition, clauses.total_order(), bound});
}

Relation window(const Clauses& clauses, const Relation& input) {
  Dice& dice = clauses.dice;
  const std::string partition = dice.text({"PARTITION BY a", "PARTITION BY b, a", "PARTITION BY k", ""});
  if (dice.percent(35)) {
    return first_of_each_group(clauses, input, partition);
  }
  // Rows that tie in a total order are alike, so it does not matter which gets which number.
  if (dice.percent(20)) {
    return make(input.rows, "SELECT (($0) % 1000)::BIGINT AS id, a, b, k FROM $1 WINDOW w AS (ORDER BY $2)",
                {dice.text({"row_number() OVER w", "ntile(3) OVER w", "lag(id) OVER w", "lead(id, 2, b) OVER w",
                            "sum(id) OVER (w ROWS UNBOUNDED PRECEDING)", "dense_rank() OVER w + count(a) OVER ()",
                            "100 * cume_dist() OVER w", "min(b) OVER w + rank() OVER (ORDER BY a)"}),
                 input.sql, clauses.total_order()});
  }
  // With no order, a ROWS frame may number the rows in any way, so only the partition is kept.
  if (dice.percent(15)) {
    return make(input.rows, "SELECT count(*) OVER (PARTITION BY a, b, k ROWS $0) AS id, a, b, k FROM $1",
                {dice.text({"UNBOUNDED PRECEDING", "2 PRECEDING", "BETWEEN CURRENT ROW AND 1 FOLLOWING"}), input.sql});
  }
  // DuckDB loses peers at a distance of zero.
  const std::string from_peers =
      "ORDER BY b RANGE BETWEEN " + reworded("0 FOLLOWING", "CURRENT ROW") + " AND 2 FOLLOWING";
  const std::string to_peers =
      "ORDER BY b DESC RANGE BETWEEN 1 PRECEDING AND " + reworded("0 PRECEDING", "CURRENT ROW");
  return make(input.rows, "SELECT ($0 OVER ($1 $2) % 1000)::BIGINT AS id, a, b, k FROM $3",
              {dice.text({"rank()", "sum(id)", "count(b)", "max(id)"}), partition,
               dice.text({"", "", "ORDER BY b", "ORDER BY b", from_peers.c_str(), to_peers.c_str()}), input.sql});
}

}  // namespace

Relation unary(const Clauses& clauses, const Relation& input) {
  Dice& dice = clauses.dice;
  switch (dice.below(10)) {
    case 0:
    case 1:
    case 2:
      return make(input.rows, "FROM $0 WHERE $1", {input.sql, clauses.predicate("")});
    case 3:
      return projection(dice, input);
    case 4:
    case 5:
      return aggregate(clauses, input);
    case 6:
      return make(input.rows, "SELECT DISTINCT $0 AS id, a, b, k FROM $1", {dice.text({"id", "id % 2"}), input.sql});
    case 7:
    case 8:
      return window(clauses, input);
    default:
      if (dice.percent(15)) {
        return make(input.rows, "FROM $0 ORDER BY $1 OFFSET 3", {input.sql, clauses.total_order()});
      }
      return make(std::min(input.rows, 15.0), "FROM $0 ORDER BY $1 LIMIT $2",
                  {input.sql, clauses.total_order(), dice.text({"1", "15", "6 OFFSET 3"})});
  }
}

}  // namespace merganser::fuzz
