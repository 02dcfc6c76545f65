// Which expressions get our kernels. tests/sql/kernels_test.cpp checks their values.
#include "segment/fast_kernels.h"

#include <gmock/gmock.h>

namespace merganser {
namespace {

using testing::HasSubstr;
using testing::Not;

std::string with_fast_kernels(const std::string& sql) {
  duckdb::DBConfig config{{{"threads", 1}}, /*read_only=*/false};
  duckdb::DuckDB database(nullptr, &config);
  duckdb::Connection connection(database);
  connection.Query(
      "SET disabled_optimizers = 'statistics_propagation,filter_pushdown'; CREATE TABLE t (a BOOLEAN, b BOOLEAN, n "
      "INTEGER, s VARCHAR)");
  const OperatorPtr plan = connection.ExtractPlan(sql);
  use_fast_kernels(*plan);
  std::string terms;
  for (Operator* op = plan.get(); !op->children.empty(); op = op->children[0].get()) {
    for (const ExpressionPtr& term : op->expressions) {
      terms += term->ToString();
    }
  }
  return terms;
}

TEST(FastKernels, TestTruthOnlyWhereNullCountsAsFalse) {
  EXPECT_THAT(with_fast_kernels("SELECT n FROM t WHERE a OR NOT b"),
              testing::AllOf(HasSubstr("merganser_is_true(a)"), HasSubstr("merganser_is_false(b)")));
  EXPECT_THAT(with_fast_kernels("SELECT NOT a FROM t WHERE NOT (a AND b)"), Not(HasSubstr("merganser")));
}

TEST(FastKernels, CoalesceOnlyAFixedSizeWithAConstant) {
  EXPECT_THAT(with_fast_kernels("SELECT coalesce(n, 0) FROM t"), HasSubstr("merganser_coalesce(n, 0)"));
  EXPECT_THAT(with_fast_kernels("SELECT coalesce(s, 'x'), coalesce(a, b) FROM t"), Not(HasSubstr("merganser")));
}

}  // namespace
}  // namespace merganser
