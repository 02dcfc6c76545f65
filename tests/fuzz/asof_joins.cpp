// DuckDB's ASOF join is wrong even with its optimiser off, so the reference gets an ordinary join of the same meaning.
#include "fuzz/operators.h"

namespace merganser::fuzz {
namespace {

struct AsofCondition {
  std::string sql;
  std::string key;  // of the lookup side's own columns; a constant if there is no equality
  std::string time;
  std::string comparison;

  [[nodiscard]] bool looks_back() const { return comparison.starts_with('>'); }
};

AsofCondition random_condition(const Clauses& clauses) {
  Dice& dice = clauses.dice;
  AsofCondition on{.sql = "",
                   .key = "'all' || ''",
                   .time = dice.percent(20) ? "k" : "b",
                   .comparison = dice.text({">=", ">", "<=", "<"})};
  on.sql = fill("l.$0 $1 r.$0", {on.time, on.comparison});
  if (dice.percent(25)) {
    return on;
  }
  const std::string equals = dice.percent(25) ? " IS NOT DISTINCT FROM " : " = ";
  const bool is_on_k = on.time != "k" && dice.percent(50);
  on.key = is_on_k ? fill(clauses.key.right, {"t.k"}) : "t.a";
  const std::string equality =
      is_on_k ? fill(clauses.key.left, {"l.k"}) + equals + fill(clauses.key.right, {"r.k"}) : "l.a" + equals + "r.a";
  on.sql = fill(dice.text({"$0 AND $1", "$1 AND $0"}), {equality, on.sql});
  return on;
}

// It is grouped, as a tie for the best match may go either way.
std::string lookup_side(const AsofCondition& on, const std::string& rows) {
  return fill("(SELECT min(t.id) AS id, max(t.a) AS a, max(t.b) AS b, max(t.k) AS k FROM $0 t GROUP BY $1, t.$2)",
              {rows, on.key, on.time});
}

// A lookup row is the match if the next better one is not a candidate. That holds for every type of join.
std::string plain_join(const AsofCondition& on, const std::string& l, const std::string& type, const std::string& r) {
  const std::string with_next = fill(", lead(t.$0) OVER (PARTITION BY $1 ORDER BY t.$0 $2 NULLS LAST) AS next",
                                     {on.time, on.key, on.looks_back() ? "ASC" : "DESC"});
  return fill("$0 l\n$1$2 JOIN (SELECT *$3 FROM $4 t) r ON $5$6",
              {l, reworded("ASOF ", ""), type, reworded("", with_next), r, on.sql,
               reworded("", fill(" AND (r.next IS NULL OR NOT l.$0 $1 r.next)", {on.time, on.comparison}))});
}

// With a further condition, the best of each left row's candidates is the match.
std::string conditional_join(const AsofCondition& on, const std::string& l, const std::string& type,
                             const std::string& r, const std::string& condition) {
  return fill("(SELECT *$0 FROM $1) l\n$2$3 JOIN $4 r ON $5 AND $6$7",
              {reworded("", ", row_number() OVER () AS number"), l, reworded("ASOF ", ""), type, r, on.sql, condition,
               reworded("", fill(" QUALIFY row_number() OVER (PARTITION BY l.number ORDER BY r.$0 $1) = 1",
                                 {on.time, on.looks_back() ? "DESC" : "ASC"}))});
}

}  // namespace

Relation asof_join(const Clauses& clauses, const Relation& l, const Relation& r) {
  Dice& dice = clauses.dice;
  const AsofCondition on = random_condition(clauses);
  if (dice.percent(25)) {
    const std::string condition =
        dice.text({"(l.id + r.id) % 3 <> 0", "l.id <> r.id", "(l.a = r.a OR l.id > r.id)", "l.id % 2 = 0"});
    return make(l.rows, "SELECT $0 FROM $1",
                {clauses.joined_columns(),
                 conditional_join(on, l.sql, dice.text({"", "LEFT"}), lookup_side(on, r.sql), condition)});
  }
  // In a subquery, with a lookup side that depends on the outer row.
  if (dice.percent(15)) {
    const std::string lookup = lookup_side(on, fill("(FROM $0 WHERE id % 3 <> o.part)", {r.sql}));
    return make(2 * (l.rows + r.rows), "SELECT j.* FROM range(2) o(part), LATERAL (SELECT $0 FROM $1) j",
                {clauses.joined_columns(), plain_join(on, l.sql, dice.text({"", "LEFT", "RIGHT"}), lookup)});
  }
  const std::string lookup = lookup_side(on, dice.percent(5) ? fill("(FROM $0 LIMIT 0)", {r.sql}) : r.sql);
  return make(
      l.rows + r.rows, "SELECT $0 FROM $1",
      {clauses.joined_columns(), plain_join(on, l.sql, dice.text({"", "", "LEFT", "LEFT", "RIGHT", "FULL"}), lookup)});
}

}  // namespace merganser::fuzz
