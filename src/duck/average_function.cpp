#include "duck/average_function.h"

#include "duckdb/common/vector_operations/ternary_executor.hpp"

namespace merganser {
namespace {

using duckdb::hugeint_t;
using duckdb::LogicalType;

// DuckDB divides a sum of 16-bit values as a double, and any other as a long double.
constexpr const char* kNarrowAverage = "merganser_narrow_average";
constexpr const char* kWideAverage = "merganser_wide_average";

template <class Real>
void divide(duckdb::DataChunk& arguments, duckdb::ExpressionState& /*state*/, duckdb::Vector& result) {
  if (arguments.data[0].GetType().InternalType() != duckdb::PhysicalType::INT128) {
    throw duckdb::InvalidInputException("An average needs a sum of 128 bits");
  }
  duckdb::TernaryExecutor::Execute<hugeint_t, std::int64_t, double, double>(
      arguments.data[0], arguments.data[1], arguments.data[2], result, arguments.size(),
      [](hugeint_t sum, std::int64_t count, double scale) {
        return static_cast<double>(duckdb::Hugeint::Cast<Real>(sum) / (static_cast<Real>(count) * scale));
      });
}

}  // namespace

void register_average_function(duckdb::ExtensionLoader& catalog) {
  const duckdb::vector<LogicalType> arguments{LogicalType::ANY, LogicalType::BIGINT, LogicalType::DOUBLE};
  catalog.RegisterFunction(duckdb::ScalarFunction(kNarrowAverage, arguments, LogicalType::DOUBLE, divide<double>));
  catalog.RegisterFunction(duckdb::ScalarFunction(kWideAverage, arguments, LogicalType::DOUBLE, divide<long double>));
}

ExpressionPtr average_of(duckdb::ClientContext& client, const LogicalType& type, ExpressionPtr sum,
                         ExpressionPtr count) {
  if (type == LogicalType::DOUBLE) {
    return bind_call(client, "/", expression_list(std::move(sum), std::move(count)));
  }
  const int digits = type.IsIntegral() ? 0 : duckdb::DecimalType::GetScale(type);
  const auto scale = duckdb::Hugeint::Cast<double>(duckdb::Hugeint::POWERS_OF_TEN[digits]);
  return bind_call(client, type.InternalType() == duckdb::PhysicalType::INT16 ? kNarrowAverage : kWideAverage,
                   expression_list(std::move(sum), std::move(count), constant(duckdb::Value::DOUBLE(scale))));
}

}  // namespace merganser
