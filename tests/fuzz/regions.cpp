#include <regex>

#include "fuzz/operators.h"

namespace merganser::fuzz {
namespace {

constexpr double kMaxJoinedRows = 30'000;

class RegionWriter {
 public:
  RegionWriter(const Clauses& clauses, const std::function<Relation()>& table, const std::function<Relation()>& any)
      : clauses_(clauses), dice_(clauses.dice), table_(table), any_(any) {}

  Relation write() {
    const Relation first = thinned(any_(), 200);
    from_ = first.sql + " i0";
    rows_ = first.rows;
    for (int i = 1, inputs = dice_.number({2, 3, 3, 3, 4, 4, 5, 6, 8, 12}); i < inputs; ++i) {
      join("i" + std::to_string(i));
    }
    if (dice_.percent(25)) {
      tests_.push_back(clauses_.predicate(visible() + "."));
    }
    if (dice_.percent(25)) {
      tests_.push_back(between(clauses_.inequality(), visible(), visible()));
    }
    if (dice_.percent(20)) {
      tests_.push_back(between(dice_.text({"l.a = r.a", "l.b = r.a"}), visible(), visible()));
    }
    for (const std::string& test : tests_) {
      from_ += (&test == tests_.data() ? "\nWHERE " : " AND ") + test;
    }
    if (!unique_.empty() && dice_.percent(30)) {
      return grouped_by_table();
    }
    if (dice_.percent(55)) {
      return aggregated();
    }
    return make(rows_,
                "SELECT $0 (coalesce($1.id, -1) * 31 + coalesce($2.id, -2)) % 1009 AS id, $3.a, $4.b, $5.k\nFROM $6",
                {dice_.text({"", "", "", "DISTINCT"}), visible(), visible(), visible(), visible(), visible(), from_});
  }

 private:
  std::string visible() { return dice_.among(visible_); }

  static std::string between(const std::string& condition, const std::string& l, const std::string& r) {
    static const std::regex kLeft(R"(\bl\.)");
    static const std::regex kRight(R"(\br\.)");
    return std::regex_replace(std::regex_replace(condition, kLeft, l + "."), kRight, r + ".");
  }

  // A join that would make too many rows looks up a table by its unique id instead.
  void join(const std::string& alias) {
    Relation input = thinned(any_(), 60);
    Condition on = clauses_.condition();
    const double growth = std::max(1.0, input.rows * on.selectivity);
    const bool is_lookup = rows_ * growth > kMaxJoinedRows || dice_.percent(20);
    if (is_lookup) {
      input = table_();
      on.sql = dice_.text({"l.a = r.id", "l.b = r.id", "l.id = r.id", "l.a % 5 = r.id"});
    } else {
      rows_ *= growth;
    }
    std::string condition = between(on.sql, visible(), alias);
    // A second partner closes a cycle.
    if (dice_.percent(15)) {
      condition += " AND " + between(dice_.text({"l.b = r.b", "l.a = r.b", "l.a <= r.a"}), visible(), alias);
    }
    if (dice_.percent(5)) {
      tests_.push_back(
          fill("$0.a $1 IN (SELECT a FROM $2 WHERE b > 0)", {visible(), dice_.text({"", "NOT"}), input.sql}));
      return;
    }
    const std::string type = dice_.text({"INNER", "INNER", "INNER", "INNER", "LEFT", "LEFT", "LEFT", "SEMI", "ANTI"});
    from_ += fill("\n$0 JOIN $1 $2 ON $3", {type, input.sql, alias, condition});
    if (type == "INNER" || type == "LEFT") {
      visible_.push_back(alias);
      if (is_lookup) {
        unique_.push_back(alias);
      }
    }
  }

  // Every value is an exact integer below 1009, whatever the order of the rows.
  std::string aggregate(bool counts_rows) {
    const std::string insensitive =
        dice_.text({"min($0.a)", "max($0.b)", "max(coalesce($0.b, 50))", "count(DISTINCT $0.a)", "sum(DISTINCT $0.b)",
                    "bool_or($0.a > 2)::INTEGER", "bit_or($0.id)", "min($0.a) FILTER ($0.b > 1)", "max($0.a + $1.b)"});
    const std::string sensitive = dice_.text({"count(*)",
                                              "count(*)",
                                              "count($0.a)",
                                              "count($0.k)",
                                              "sum($0.a)",
                                              "sum($0.b)",
                                              "sum(coalesce($0.b, 5))",
                                              "sum($0.a * $1.b)",
                                              "sum($0.a + 9223372036854700000)",
                                              "sum($0.b::DECIMAL(18, 2)) * 100",
                                              "sum($0.a::DOUBLE)",
                                              "floor(avg($0.a) * 1e15)",
                                              "floor(avg($0.b::DECIMAL(14, 3)) * 1e15)",
                                              "floor(avg($0.b::DOUBLE) * 64)",
                                              "count(*) FILTER ($0.a IS NULL)",
                                              "sum($0.a) FILTER ($0.b < 3)",
                                              "sum($0.a) FILTER ($1.b < 3)",
                                              "sum($0.b::BIGINT * 3 - 1)",
                                              "median($0.a) * 2",
                                              "len(list($0.b))"});
    return "((" + fill(counts_rows && dice_.percent(75) ? sensitive : insensitive, {visible(), visible()}) +
           ")::HUGEINT % 1009)::BIGINT";
  }

  Relation aggregated() {
    const bool counts_rows = dice_.percent(70);
    const std::string key = fill(dice_.text({"$0.a", "$0.b", "$0.a % 2", "$0.id"}), {visible()});
    const std::string grouping = dice_.text({"", "", "GROUP BY $0", "GROUP BY $0", "GROUP BY ROLLUP ($0)"});
    return make(grouping.empty() ? 1 : 50, "SELECT $0 AS id, $1 AS a, $2 AS b, max($3.k) AS k\nFROM $4\n$5",
                {aggregate(counts_rows), grouping.empty() ? aggregate(counts_rows) : key, aggregate(counts_rows),
                 visible(), from_, fill(grouping, {key})});
  }

  // The id determines the table's other columns, and makes the order total.
  Relation grouped_by_table() {
    return make(rows_, "SELECT $0 AS id, $1.a, $1.id AS b, $1.k\nFROM $2\nGROUP BY $1.k, $1.id, $1.a $3",
                {aggregate(dice_.percent(70)), dice_.among(unique_), from_,
                 dice_.text({"", "ORDER BY 1 DESC, 3 LIMIT 9", "ORDER BY 2, 3 LIMIT 4 OFFSET 1"})});
  }

  const Clauses& clauses_;
  Dice& dice_;
  const std::function<Relation()>& table_;
  const std::function<Relation()>& any_;
  std::string from_;
  std::vector<std::string> tests_;
  std::vector<std::string> visible_{"i0"};
  std::vector<std::string> unique_;  // the visible inputs that are whole tables
  double rows_ = 0;
};

}  // namespace

Relation region(const Clauses& clauses, const std::function<Relation()>& table, const std::function<Relation()>& any) {
  return RegionWriter(clauses, table, any).write();
}

}  // namespace merganser::fuzz
