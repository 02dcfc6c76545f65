// A value of any SQL type, for a statement's ?, $1 or $name.
#pragma once

#include <chrono>
#include <concepts>
#include <format>
#include <map>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "merganser/value.h"

namespace merganser {

// NOLINTBEGIN(misc-no-recursion): a parameter holds parameters.
class Parameter {
 public:
  // `text` cast to the SQL type `type`. Where a statement wants text, as beside a VARCHAR column, it gets `text`.
  struct Typed {
    std::string text;
    std::string type;
  };
  // The items of a list take the one type that holds them all. So do a map's keys, and its values.
  struct List {
    std::vector<Parameter> items;
  };
  struct Struct {
    std::vector<std::pair<std::string, Parameter>> fields;
  };
  struct Map {
    std::vector<Parameter> keys;
    std::vector<Parameter> values;
  };
  using Form = std::variant<Value, Typed, List, Struct, Map>;

  // NOLINTBEGIN(google-explicit-constructor): a call lists its parameters as plain values.
  template <std::convertible_to<Value> Plain>
  Parameter(Plain value) : form_(std::in_place_type<Value>, std::move(value)) {}
  Parameter(Typed typed) : form_(std::move(typed)) {}
  Parameter(List list) : form_(std::move(list)) {}
  Parameter(Struct fields) : form_(std::move(fields)) {}
  Parameter(Map map) : form_(std::move(map)) {}

  Parameter(std::chrono::year_month_day day) : Parameter(Typed{std::format("{:%F}", day), "DATE"}) {}
  Parameter(std::chrono::sys_days day) : Parameter(std::chrono::year_month_day(day)) {}
  template <class Duration>
  Parameter(std::chrono::local_time<Duration> time) : Parameter(Typed{std::format("{:%F %T}", time), "TIMESTAMP"}) {}
  template <class Duration>
  Parameter(std::chrono::sys_time<Duration> time) : Parameter(Typed{std::format("{:%F %T}+00", time), "TIMESTAMPTZ"}) {}
  template <class Count, class Period>
  Parameter(std::chrono::duration<Count, Period> span)
      : Parameter(Typed{std::format("{} microseconds", std::chrono::round<std::chrono::microseconds>(span).count()),
                        "INTERVAL"}) {}
  // NOLINTEND(google-explicit-constructor)

  // The narrowest DECIMAL that holds a number such as "-12.50". Past 38 digits, it is a BIGNUM if the number is whole
  // and a DOUBLE if not. Throws UsageError for any other text.
  [[nodiscard]] static Parameter decimal(std::string_view digits);

  [[nodiscard]] const Form& form() const { return form_; }

 private:
  Form form_;
};
// NOLINTEND(misc-no-recursion)

// By name, without the dollar sign.
using NamedParameters = std::map<std::string, Parameter>;

}  // namespace merganser
