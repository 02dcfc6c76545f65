#include "client/parameters/parameter_values.h"

#include <algorithm>
#include <format>
#include <map>

#include "duckdb/common/exception/conversion_exception.hpp"
#include "duckdb/common/types/decimal.hpp"
#include "duckdb/main/client_context.hpp"
#include "merganser/error.h"

namespace merganser {
namespace {

struct PlainToDuckDb {
  duckdb::Value operator()(Null /*null*/) const { return duckdb::Value(); }
  duckdb::Value operator()(bool value) const { return duckdb::Value::BOOLEAN(value); }
  duckdb::Value operator()(std::int64_t value) const { return duckdb::Value::BIGINT(value); }
  duckdb::Value operator()(std::uint64_t value) const { return duckdb::Value::UBIGINT(value); }
  duckdb::Value operator()(double value) const { return duckdb::Value::DOUBLE(value); }
  duckdb::Value operator()(const std::string& value) const { return {value}; }
  duckdb::Value operator()(const Blob& value) const {
    return duckdb::Value::BLOB(duckdb::const_data_ptr_cast(value.data()), value.size());
  }
};

// NOLINTBEGIN(misc-no-recursion): as deep as the parameter.
class ParameterEvaluator {
 public:
  explicit ParameterEvaluator(duckdb::ClientContext& context) : context_(&context) {}

  duckdb::Value operator()(const Value& value) const { return std::visit(PlainToDuckDb(), value); }

  duckdb::Value operator()(const Parameter::Typed& typed) {
    auto type = types_.find(typed.type);
    if (type == types_.end()) {
      type = types_.emplace(typed.type, duckdb::TransformStringToLogicalType(typed.type, *context_)).first;
    }
    return duckdb::Value(typed.text).CastAs(*context_, type->second);
  }

  duckdb::Value operator()(const Parameter::List& list) {
    auto [type, items] = of_one_type(list.items);
    return duckdb::Value::LIST(type, std::move(items));
  }

  duckdb::Value operator()(const Parameter::Struct& given) {
    duckdb::child_list_t<duckdb::Value> fields;
    duckdb::case_insensitive_set_t names;
    for (const auto& [name, field] : given.fields) {
      if (name.empty() || !names.insert(name).second) {
        throw duckdb::InvalidInputException("A struct parameter has an empty or repeated field name: \"%s\"", name);
      }
      fields.emplace_back(name, std::visit(*this, field.form()));
    }
    if (fields.empty()) {
      throw duckdb::InvalidInputException("A struct parameter needs at least one field");
    }
    return duckdb::Value::STRUCT(std::move(fields));
  }

  duckdb::Value operator()(const Parameter::Map& map) {
    if (map.keys.size() != map.values.size()) {
      throw duckdb::InvalidInputException("A map parameter needs as many values as keys");
    }
    auto [key_type, keys] = of_one_type(map.keys);
    auto [value_type, values] = of_one_type(map.values);
    return duckdb::Value::MAP(key_type, value_type, std::move(keys), std::move(values));
  }

 private:
  std::pair<duckdb::LogicalType, duckdb::vector<duckdb::Value>> of_one_type(const std::vector<Parameter>& items) {
    duckdb::LogicalType common = duckdb::LogicalType::SQLNULL;
    duckdb::vector<duckdb::Value> values;
    for (const Parameter& item : items) {
      const duckdb::LogicalType& type = values.emplace_back(std::visit(*this, item.form())).type();
      duckdb::LogicalType wider;
      if (!duckdb::LogicalType::TryGetMaxLogicalType(*context_, common, type, wider)) {
        throw duckdb::ConversionException("A list or map parameter mixes values of types %s and %s", common.ToString(),
                                          type.ToString());
      }
      common = wider;
    }
    for (duckdb::Value& value : values) {
      value = value.CastAs(*context_, common);
    }
    return {common, std::move(values)};
  }

  duckdb::ClientContext* context_;
  std::map<std::string, duckdb::LogicalType> types_;  // cached by type name, which is slow to parse
};

std::optional<duckdb::Value> given_text(const Parameter& parameter) {
  if (const auto* typed = std::get_if<Parameter::Typed>(&parameter.form())) {
    return duckdb::Value(typed->text);
  }
  const auto* list = std::get_if<Parameter::List>(&parameter.form());
  if (list == nullptr || list->items.empty()) {
    return std::nullopt;
  }
  duckdb::vector<duckdb::Value> texts;
  for (const Parameter& item : list->items) {
    const auto* plain = std::get_if<Value>(&item.form());
    if (const auto* typed = std::get_if<Parameter::Typed>(&item.form())) {
      texts.emplace_back(typed->text);
    } else if (plain != nullptr && std::holds_alternative<Null>(*plain)) {
      texts.emplace_back(duckdb::LogicalType::VARCHAR);
    } else {
      return std::nullopt;
    }
  }
  return duckdb::Value::LIST(duckdb::LogicalType::VARCHAR, std::move(texts));
}
// NOLINTEND(misc-no-recursion)

}  // namespace

Parameter Parameter::decimal(std::string_view digits) {
  const std::string_view unsigned_digits = digits.substr(digits.starts_with('-') || digits.starts_with('+') ? 1 : 0);
  std::string_view whole = unsigned_digits.substr(0, unsigned_digits.find('.'));
  std::string_view fraction = unsigned_digits.substr(std::min(whole.size() + 1, unsigned_digits.size()));
  const auto is_digit = [](char c) { return c >= '0' && c <= '9'; };
  if (whole.size() + fraction.size() == 0 || !std::ranges::all_of(whole, is_digit) ||
      !std::ranges::all_of(fraction, is_digit)) {
    throw UsageError(std::format("\"{}\" is not a decimal number, such as -12.50", digits));
  }
  constexpr std::size_t kWidest = duckdb::Decimal::MAX_WIDTH_DECIMAL;
  whole.remove_prefix(std::min(whole.find_first_not_of('0'), whole.size()));
  while (whole.size() + fraction.size() > kWidest && fraction.ends_with('0')) {
    fraction.remove_suffix(1);
  }
  const std::size_t width = std::max<std::size_t>(whole.size() + fraction.size(), 1);
  if (width > kWidest) {
    return Typed{std::string(digits), fraction.empty() ? "BIGNUM" : "DOUBLE"};
  }
  return Typed{std::string(digits), std::format("DECIMAL({}, {})", width, fraction.size())};
}

ParameterValue parameter_of(const duckdb::Value& typed) {
  ParameterValue value{.typed = duckdb::BoundParameterData(typed), .literal = std::nullopt};
  if (typed.type().IsIntegral() && !typed.IsNull()) {
    value.literal.emplace(typed, duckdb::LogicalType::INTEGER_LITERAL(typed));
  }
  return value;
}

ParameterValue evaluate_parameter(const Parameter& parameter, duckdb::ClientContext& context) {
  ParameterEvaluator evaluator(context);
  ParameterValue value = parameter_of(std::visit(evaluator, parameter.form()));
  if (const std::optional<duckdb::Value> text = given_text(parameter)) {
    value.literal.emplace(*text);
  }
  return value;
}

}  // namespace merganser
