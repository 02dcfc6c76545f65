#include "fuzz/clauses.h"

#include "fuzz/fill.h"

namespace merganser::fuzz {
namespace {

// A value that some table may hold, in any of the widths that tables have.
std::string key_constant(Dice& dice, const KeyType& key) {
  const std::string row = dice.text({"0", "1"});
  const std::string number = "(" + std::to_string(dice.below(9)) + "::BIGINT)";
  return "(" + fill(key.read, {"(" + fill(dice.among(key.stored), {number, row}) + ")", row}) + ")";
}

Condition equality(Dice& dice, const KeyType& key) {
  const std::string equals = dice.percent(15) ? " IS NOT DISTINCT FROM " : " = ";
  if (dice.percent(35)) {
    return {.sql = fill(key.left, {"l.k"}) + equals + fill(key.right, {"r.k"}), .selectivity = 0.2};
  }
  if (dice.percent(12)) {
    return {.sql = "l.id" + equals + "r.id", .selectivity = 0.05};
  }
  return {
      .sql = fill(dice.text({"l.a$0r.a", "l.a$0r.a", "l.a$0r.a", "l.b$0r.b", "l.a$0r.b", "l.b$0r.a", "l.a + 1$0r.a"}),
                  {equals}),
      .selectivity = 0.2};
}

}  // namespace

std::string Clauses::total_order() const {
  return dice.text({"id, a, b, k", "a DESC, b NULLS FIRST, id, k", "k, b DESC, a, id", "k DESC NULLS FIRST, id, a, b"});
}

std::string Clauses::predicate(const std::string& alias) const {
  if (dice.percent(40)) {
    return fill(dice.text({"$0k = $1", "$0k <> $1", "$0k < $1", "$0k <= $1", "$0k > $1", "$0k >= $1", "$0k IN ($1, $2)",
                           "$0k BETWEEN $1 AND $2", "$0k IS DISTINCT FROM $1", "($0k = $1 OR $0k > $2)"}),
                {alias, key_constant(dice, key), key_constant(dice, key)});
  }
  return fill(dice.text({"$0a < 5", "$0b % 2 = 0", "$0id % 3 <> 1", "$0k IS NOT NULL", "($0a IS NULL OR $0b > 1)",
                         "$0a IN (0, 1, 7)", "$0id * $0id % 4 = 3", "$0id % 9 = 0", "$0a > 1.5", "$0b <= 2.5::DOUBLE",
                         "$0b = 1", "$0b IS NULL", "$0a < 100000", "$0a BETWEEN $0b AND 6"}),
              {alias});
}

std::string Clauses::inequality() const {
  return dice.text({"l.b < r.b", "l.a >= r.b", "l.id <> r.id", "(l.id + r.id) % 3 = 0", "l.k <= r.k",
                    "l.a BETWEEN r.a - 1 AND r.a + 1", "(l.a = r.a OR l.b = r.b)", "l.a < r.a AND l.b > r.b",
                    "l.b IS DISTINCT FROM r.b", "l.id BETWEEN r.a AND r.id", "r.id > l.a AND r.id <= l.id", "l.k > r.k",
                    "l.id <> r.id AND l.b >= r.b", "l.b <> r.b",
                    "(l.id = r.id OR l.a IS NOT DISTINCT FROM r.b OR r.id < 2)",
                    "(l.id = r.a OR l.a > r.id AND l.b = 1)"});
}

Condition Clauses::condition() const {
  Condition made = dice.percent(80) ? equality(dice, key) : Condition{.sql = inequality(), .selectivity = 0.5};
  if (dice.percent(20)) {
    made = {.sql = made.sql + " AND " + equality(dice, key).sql, .selectivity = made.selectivity / 2};
  }
  if (dice.percent(20)) {
    made.sql += " AND " + inequality();
  }
  if (dice.percent(10)) {
    made.sql += " AND " + predicate(dice.text({"l.", "r."}));
  }
  return made;
}

// The id usually depends on both rows, so that a wrong pairing shows.
std::string Clauses::joined_columns() const {
  const auto either = [&](const char* column) {
    return fill(dice.text({"l.$0", "l.$0", "r.$0", "r.$0", "coalesce(l.$0, r.$0)"}), {column});
  };
  return fill("$0 AS id, $1 AS a, $2 AS b, $3 AS k",
              {dice.percent(75) ? "(coalesce(l.id, -1) * 31 + coalesce(r.id, -2)) % 1009" : either("id"), either("a"),
               either("b"), either("k")});
}

}  // namespace merganser::fuzz
