// SQL and files beyond joins of plain Parquet tables: each must give DuckDB's rows, wherever it has to run.

#include <gtest/gtest.h>

#include "sql/scenario.h"

namespace merganser::testing {
namespace {

class AnyQuery : public ::testing::Test {
 protected:
  void define(const std::string& sql) {
    tables_.reference().define(sql);
    for (const int segments : kSegments) {
      tables_.session(segments).execute(sql);
    }
  }

  void check(const std::string& sql, Order order = Order::kAny) {
    ASSERT_FALSE(tables_.reference().run(sql).error) << sql;
    for (const int segments : kSegments) {
      tables_.check(segments, sql, adapt_by_cost(), order);
    }
  }

  // Returns the path as a literal.
  std::string write(const std::string& query, const std::string& name, const std::string& options = "") {
    tables_.reference().define("COPY (" + query + ") TO " + path(name) + options);
    return path(name);
  }
  [[nodiscard]] std::string path(const std::string& name) const { return sql_string(files_.path() / name); }

 private:
  static constexpr std::array kSegments{1, 3};
  TempFolder files_;
  Scenario tables_{
      {{"a", "SELECT i AS id, i % 50 AS k, 'v' || i % 7 AS v, [i, NULL, i % 3] AS l FROM range(5000) t(i)", 3},
       {"b", "SELECT i AS k, {'x': i, 'y': ['s' || i]} AS s, MAP {i: i / 2} AS m FROM range(40) t(i)", 2}}};
};

TEST_F(AnyQuery, KeepsTheOrderOfAScanAndOfASortedSubquery) {
  check("SELECT id, l FROM a WHERE k > 10", Order::kSame);
  check("SELECT id FROM a LIMIT 7 OFFSET 3333", Order::kSame);
  check("SELECT id, row_number() OVER () FROM a", Order::kSame);
  check("SELECT list(id) FROM (SELECT id FROM a JOIN b USING (k) ORDER BY v DESC, id)");
  check("SELECT id FROM a ORDER BY l[3] NULLS FIRST, v COLLATE NOCASE DESC, -id", Order::kSame);
}

TEST_F(AnyQuery, CarriesNestedValuesThroughJoins) {
  check("SELECT id, l, s, m, [id, k]::BIGINT[2], union_value(n := id) FROM a FULL JOIN b USING (k)");
  check("SELECT s, count(*), list_sort(list(id))[1] FROM a JOIN b ON a.k < b.s.x GROUP BY s");
  check("SELECT id, u, s.y FROM a, unnest(l) t(u) JOIN b ON u = b.k");
  check("SELECT id, r FROM a JOIN b USING (k), range(k % 3) t(r)");
  check("SELECT id, list_transform(l, lambda e: e + s.x) FROM a JOIN b USING (k)");
}

TEST_F(AnyQuery, RunsOperatorsWithNoDistributedForm) {
  check("SELECT a.id, b.k FROM a POSITIONAL JOIN b");
  check("SELECT count(*) FROM (FROM a USING SAMPLE 100 ROWS) JOIN (SELECT DISTINCT v FROM a) USING (v)");
  check("PIVOT (SELECT v, k FROM a JOIN b USING (k)) ON v IN ('v1', 'v2') USING count(*)");
  check("SELECT median(id), quantile_disc(id, 0.9), count(DISTINCT v), count(DISTINCT k) FROM a JOIN b USING (k)");
  check("SELECT id FROM a JOIN b USING (k) ORDER BY id LIMIT 1 PERCENT", Order::kSame);
  check("SELECT id, sum(id) OVER (PARTITION BY k), rank() OVER (PARTITION BY v ORDER BY id) FROM a");
  check("SELECT DISTINCT ON (k) k, id FROM a JOIN b USING (k) ORDER BY k, id DESC", Order::kSame);
  check("SELECT k, v, count(*), min(v) FROM a GROUP BY GROUPING SETS ((k), (k), (v), ())");
  check("SELECT count(*), sum(i) FROM generate_series(100, -7, -3) t(i) JOIN a ON k = i");
}

TEST_F(AnyQuery, JoinsWhatOnlyTheCoordinatorHas) {
  define("CREATE TEMP TABLE local AS SELECT i AS k, i::VARCHAR::ENUM('0', '1', '2') AS e FROM range(3) t(i)");
  define("CREATE SEQUENCE numbers");
  define("PREPARE matches AS SELECT count(*) FROM a JOIN local USING (k) WHERE id > $1");
  check("SELECT id, e FROM a JOIN local USING (k)");
  check("WITH c AS MATERIALIZED (FROM local) SELECT x.k, (SELECT count(*) FROM a WHERE a.k > y.k) FROM c x, c y");
  check("SELECT count(DISTINCT n) FROM (SELECT nextval('numbers') AS n, k FROM a) JOIN b USING (k)");
  check("EXECUTE matches(100)");
  check("EXECUTE matches(4000)");
}

TEST_F(AnyQuery, SharesOutFilesThatDiffer) {
  write("SELECT id, k::SMALLINT AS k FROM a WHERE id < 2000", "u1.parquet");
  write("SELECT v, k, id FROM a WHERE id >= 2000", "u2.parquet");
  write("SELECT 1 AS other", "g1.parquet");
  write("FROM a", "g[1].parquet");
  write("SELECT id, k, v FROM a", "hive", " (FORMAT parquet, PARTITION_BY v)");
  check("SELECT id, v FROM read_parquet(" + path("u*.parquet") + ", union_by_name = true) JOIN b USING (k)");
  check("SELECT id, filename, file_row_number FROM " + path("u*.parquet") + " JOIN b USING (k)");
  check("SELECT id FROM " + path("g[[]1].parquet") + " JOIN b USING (k)");
  check("SELECT id, v FROM " + path("hive/*/*.parquet") + " JOIN b USING (k) WHERE v > 'v2'");
  check("SELECT count(*) FROM " + path("hive/*/*.parquet") +
        " JOIN (SELECT 'v' || k AS v FROM b WHERE k = 4) USING (v)");

  for (const std::string part : {"0", "1", "2", "3"}) {
    write("SELECT id, k, v FROM a WHERE id % 4 = " + part, "c" + part + ".csv", part == "2" ? " (DELIMITER ';')" : "");
    write("SELECT id, k, l FROM a WHERE id % 4 = " + part, "j" + part + ".json");
  }
  check("SELECT id, v FROM " + path("c*.csv") + " JOIN b USING (k)");
  check("SELECT id, l FROM " + path("j*.json") + " JOIN b USING (k)");
  check("SELECT x.id FROM " + path("c1.csv") + " x JOIN a ON x.id = a.id + 1");
}

}  // namespace
}  // namespace merganser::testing
