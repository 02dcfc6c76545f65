// ASOF joins on keys of every kind, against the same join written with a lateral subquery.
#include <gtest/gtest.h>

#include <format>

#include "support/reference.h"
#include "support/session.h"

namespace merganser::testing {
namespace {

struct KeyKind {
  const char* name;
  const char* left;   // from a small integer n
  const char* right;  // an equal value, where it can be written differently
};

constexpr auto kKeyKinds = std::to_array<KeyKind>({
    {"list", "[7, n]", nullptr},
    {"list_of_any_length", "range(n)", nullptr},
    {"list_with_nulls", "[nullif(n % 2, 0), n // 2]", nullptr},
    {"array", "[7, n]::INTEGER[2]", nullptr},
    {"struct", "{'same': 'a string that is not inlined', 'n': nullif(n, 3)}", nullptr},
    {"map", "MAP {'n': n}", nullptr},
    {"union", "CASE WHEN n < 3 THEN n::INTEGER::UNION(i INTEGER, s TEXT) ELSE n::TEXT END", nullptr},
    {"blob", R"('\x00\x01'::BLOB || n::TEXT::BLOB)", nullptr},
    {"bignum", "(n || repeat('0', 40))::BIGNUM", nullptr},
    {"bit", "n::INTEGER::BIT", nullptr},
    {"text", "'a' || chr(0) || n", nullptr},
    {"collated", "('key ' || n) COLLATE NOCASE", "'KEY ' || n"},
    {"integer", "n", nullptr},
    {"float", "CASE n WHEN 5 THEN 'nan' ELSE (n - 2) * 1e0 END", "CASE n WHEN 5 THEN '-nan' ELSE (2 - n) * -1e0 END"},
    {"interval", "to_months(n::INTEGER)", "to_days(30 * n::INTEGER)"},
    {"list_of_intervals", "[to_months(n::INTEGER)]", "[to_days(30 * n::INTEGER)]"},
});

// No two rows of r are equally good, and some keys are on one side only.
std::vector<std::string> tables_of(const KeyKind& kind) {
  const auto table = [](const char* name, const char* key, const char* rows) {
    return std::format(
        "CREATE TABLE {0} AS SELECT id, k, n, t FROM ({2}) LEFT JOIN (SELECT n, {1} AS k FROM range(8) v(n)) USING (n)",
        name, key, rows);
  };
  return {table("l", kind.left, "SELECT i AS id, nullif(i % 7, 6) AS n, nullif(i % 9, 4) AS t FROM range(63) v(i)"),
          table("r", kind.right != nullptr ? kind.right : kind.left,
                "SELECT i AS id, nullif(i % 8, 1) AS n, nullif(i // 8 * 2, 6) AS t FROM range(40) v(i)")};
}

struct Shape {
  std::string on;
  std::string best_first;   // in terms of the integers that the keys are made from
  bool keeps_right = true;  // DuckDB refuses that beside a further condition
};

std::vector<Shape> shapes_of(const KeyKind& kind) {
  std::vector<Shape> shapes{{"l.k = r.k AND l.t >= r.t", "r.t DESC"},
                            {"l.t < r.t AND l.k IS NOT DISTINCT FROM r.k", "r.t"},
                            {"l.k = r.k AND l.t > r.t AND (l.id + r.id) % 3 > 0", "r.t DESC", false},
                            {"l.t = r.t AND l.k >= r.k", "r.k DESC"},
                            {"l.t IS NOT DISTINCT FROM r.t AND l.k < r.k", "r.k"}};
  // DuckDB's own ORDER BY is wrong for these, but they are in the order of their integers.
  if (kind.name == std::string_view("list_of_intervals")) {
    shapes[3].best_first = "r.n DESC";
    shapes[4].best_first = "r.n";
  }
  return shapes;
}

std::string by_subquery(const Shape& shape, std::string_view type) {
  std::string sql = std::format(
      "WITH pairs AS (SELECT l.id AS l_id, best.id AS r_id FROM l {} JOIN LATERAL"
      " (SELECT r.id FROM r WHERE {} ORDER BY {} LIMIT 1) best ON true) FROM pairs",
      type == "LEFT" || type == "FULL" ? "LEFT" : "", shape.on, shape.best_first);
  if (type == "RIGHT" || type == "FULL") {
    sql += " UNION ALL SELECT NULL, id FROM r ANTI JOIN pairs ON id = r_id";
  }
  return sql;
}

class AsofKeys : public ::testing::TestWithParam<KeyKind> {};

TEST_P(AsofKeys, MatchAsInASubquery) {
  Reference reference;
  reference.define("PRAGMA disable_optimizer");
  Session one(1, 2);
  Session three(3, 1);
  for (const std::string& sql : tables_of(GetParam())) {
    reference.define(sql);
    one.execute(sql);
    three.execute(sql);
  }
  for (const Shape& shape : shapes_of(GetParam())) {
    for (const std::string_view type : {"INNER", "LEFT", "RIGHT", "FULL"}) {
      if (!shape.keeps_right && (type == "RIGHT" || type == "FULL")) {
        continue;
      }
      const std::string sql = std::format("SELECT l.id, r.id FROM l ASOF {} JOIN r ON {}", type, shape.on);
      const Answer expected = reference.run(by_subquery(shape, type));
      EXPECT_EQ(difference(expected, one.run(sql), Order::kAny), std::nullopt) << sql;
      const SettingValues motion = planned(type == "INNER" || type == "FULL" ? "redistribute" : "broadcast");
      EXPECT_EQ(difference(expected, three.run(sql, motion), Order::kAny), std::nullopt) << sql;
    }
  }
}

INSTANTIATE_TEST_SUITE_P(, AsofKeys, ::testing::ValuesIn(kKeyKinds), [](const auto& kind) { return kind.param.name; });

}  // namespace
}  // namespace merganser::testing
