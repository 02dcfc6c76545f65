#include "planner/region/safe_expressions.h"

#include <cmath>

#include "duckdb/planner/expression/list.hpp"
#include "duckdb/planner/expression_iterator.hpp"

namespace merganser {
namespace {

using duckdb::ExpressionClass;
using duckdb::ExpressionType;
using Id = duckdb::LogicalTypeId;

constexpr auto kTextFunctions =
    std::to_array<std::string_view>({"~~", "!~~", "contains", "prefix", "suffix", "lower", "upper", "length"});
constexpr auto kArithmetic = std::to_array<std::string_view>({"+", "-", "*", "/"});

bool is_exact_number(const LogicalType& type) { return type.IsIntegral() || type.id() == Id::DECIMAL; }

bool always_converts(const LogicalType& from, const LogicalType& to) {
  if (from == to || widens(from, to)) {
    return true;
  }
  if (to.id() == Id::DOUBLE) {
    return from.IsNumeric();
  }
  if (to.id() == Id::VARCHAR) {
    return from.id() == Id::ENUM;
  }
  if (to.id() == Id::HUGEINT) {
    return from.IsIntegral() && from.id() != Id::UHUGEINT;
  }
  if (to.id() != Id::DECIMAL || !is_exact_number(from) || from.id() == Id::HUGEINT || from.id() == Id::UHUGEINT) {
    return false;
  }
  std::uint8_t width = 0;
  std::uint8_t scale = 0;
  const int to_scale = duckdb::DecimalType::GetScale(to);
  return from.GetDecimalProperties(width, scale) && scale <= to_scale &&
         width - scale <= duckdb::DecimalType::GetWidth(to) - to_scale;
}

bool is_positive_constant(const Expression& expression) {
  if (expression.GetExpressionClass() != ExpressionClass::BOUND_CONSTANT) {
    return false;
  }
  const duckdb::Value& value = expression.Cast<duckdb::BoundConstantExpression>().value;
  return !value.IsNull() && value.GetValue<double>() > 0;
}

double largest_value_of(const LogicalType& type) {
  if (type.id() != Id::DECIMAL) {
    return duckdb::Value::MaximumValue(type).GetValue<double>() + 1;
  }
  return std::pow(10.0, duckdb::DecimalType::GetWidth(type) - duckdb::DecimalType::GetScale(type));
}

bool is_exact_arithmetic(const duckdb::BoundFunctionExpression& call) {
  const std::string& name = call.function.name;
  return (name == "+" || name == "-" || name == "*") && is_exact_number(call.return_type) &&
         !call.return_type.IsUnsigned() && std::ranges::all_of(call.children, [](const ExpressionPtr& operand) {
           return is_exact_number(operand->return_type);
         });
}

// No value of this exact number is larger in magnitude, whatever the rows hold.
double magnitude_of(const Expression& number) {
  if (number.GetExpressionClass() == ExpressionClass::BOUND_CONSTANT) {
    const duckdb::Value& value = number.Cast<duckdb::BoundConstantExpression>().value;
    return value.IsNull() ? 0 : std::abs(value.GetValue<double>());
  }
  if (number.GetExpressionClass() == ExpressionClass::BOUND_CAST) {
    const Expression& source = *number.Cast<duckdb::BoundCastExpression>().child;
    if (is_exact_number(source.return_type) && always_converts(source.return_type, number.return_type)) {
      return magnitude_of(source);
    }
  }
  const auto* call = dynamic_cast<const duckdb::BoundFunctionExpression*>(&number);
  if (call == nullptr || !is_exact_arithmetic(*call)) {
    return largest_value_of(number.return_type);
  }
  const double first = magnitude_of(*call->children[0]);
  if (call->children.size() == 1) {
    return first;
  }
  const double second = magnitude_of(*call->children[1]);
  return call->function.name == "*" ? first * second : first + second;
}

bool call_can_fail(const duckdb::BoundFunctionExpression& call) {
  const std::string& name = call.function.name;
  if (is_exact_arithmetic(call)) {
    constexpr double kRoundingMargin = 1.001;
    return magnitude_of(call) * kRoundingMargin >= largest_value_of(call.return_type);
  }
  if (std::ranges::count(kTextFunctions, name) != 0) {
    return call.children[0]->return_type.id() != Id::VARCHAR;
  }
  if (std::ranges::count(kArithmetic, name) != 0) {
    return call.return_type.id() != Id::DOUBLE;
  }
  return name != "%" || !call.return_type.IsIntegral() || !is_positive_constant(*call.children[1]);
}

bool own_step_can_fail(const Expression& expression) {
  switch (expression.GetExpressionClass()) {
    case ExpressionClass::BOUND_REF:
    case ExpressionClass::BOUND_CONSTANT:
    case ExpressionClass::BOUND_COMPARISON:
    case ExpressionClass::BOUND_CONJUNCTION:
    case ExpressionClass::BOUND_BETWEEN:
    case ExpressionClass::BOUND_CASE:
      return false;
    case ExpressionClass::BOUND_OPERATOR:
      return expression.GetExpressionType() == ExpressionType::OPERATOR_TRY;
    case ExpressionClass::BOUND_CAST:
      return !always_converts(expression.Cast<duckdb::BoundCastExpression>().child->return_type,
                              expression.return_type);
    case ExpressionClass::BOUND_FUNCTION:
      return call_can_fail(expression.Cast<duckdb::BoundFunctionExpression>());
    default:
      return true;
  }
}

}  // namespace

bool can_fail(const Expression& expression) {
  bool fails = own_step_can_fail(expression);
  duckdb::ExpressionIterator::EnumerateChildren(expression,
                                                [&](const Expression& child) { fails = fails || can_fail(child); });
  return fails;
}

bool is_converted_column(const Expression& expression) {
  if (expression.GetExpressionClass() != ExpressionClass::BOUND_CAST) {
    return plain_column(expression).has_value();
  }
  return !own_step_can_fail(expression) && is_converted_column(*expression.Cast<duckdb::BoundCastExpression>().child);
}

bool groups_exactly(const LogicalType& type) {
  constexpr std::array kOthers{Id::BOOLEAN,      Id::DATE,          Id::TIME,         Id::TIMESTAMP,
                               Id::TIMESTAMP_TZ, Id::TIMESTAMP_SEC, Id::TIMESTAMP_MS, Id::TIMESTAMP_NS,
                               Id::UUID,         Id::ENUM,          Id::VARCHAR,      Id::BLOB};
  return is_exact_number(type) || std::ranges::count(kOthers, type.id()) != 0;
}

}  // namespace merganser
