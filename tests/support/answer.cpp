#include "support/answer.h"

#include <algorithm>
#include <cmath>
#include <compare>
#include <cstdlib>

namespace merganser::testing {
namespace {

using Cell = Row::value_type;

// Without the sign of a zero or a NaN, which SQL does not see.
double number(const std::string& text) {
  const double value = std::strtod(text.c_str(), nullptr);
  return std::isnan(value) ? std::nan("") : value + 0.0;
}

class RowComparer {
 public:
  explicit RowComparer(const std::vector<std::string>& types) {
    for (std::size_t column = 0; column < types.size(); ++column) {
      if (types[column] == "DOUBLE" || types[column] == "FLOAT") {
        inexact_.push_back({.column = column, .tolerance = types[column] == "DOUBLE" ? 1e-9 : 1e-6});
      } else {
        exact_.push_back(column);
      }
    }
  }

  // Exact columns come first, so that rounding seldom changes the order.
  [[nodiscard]] bool before(const Row& one, const Row& other) const {
    for (const std::size_t column : exact_) {
      if (const auto order = one[column] <=> other[column]; std::is_neq(order)) {
        return std::is_lt(order);
      }
    }
    for (const auto& [column, tolerance] : inexact_) {
      const Cell& ours = one[column];
      const Cell& theirs = other[column];
      const auto order = ours && theirs ? std::weak_order(number(*ours), number(*theirs)) : ours <=> theirs;
      if (std::is_neq(order)) {
        return std::is_lt(order);
      }
    }
    return false;
  }

  [[nodiscard]] bool same(const Row& one, const Row& other) const {
    return std::ranges::all_of(exact_, [&](std::size_t column) { return one[column] == other[column]; }) &&
           std::ranges::all_of(inexact_,
                               [&](const Inexact& at) { return close(one[at.column], other[at.column], at); });
  }

 private:
  struct Inexact {
    std::size_t column;
    double tolerance;
  };

  static bool close(const Cell& one, const Cell& other, const Inexact& column) {
    if (!one || !other) {
      return one == other;
    }
    const double ours = number(*one);
    const double theirs = number(*other);
    if (!std::isfinite(ours) || !std::isfinite(theirs)) {
      return std::is_eq(std::weak_order(ours, theirs));
    }
    return std::abs(ours - theirs) <= column.tolerance * std::max({std::abs(ours), std::abs(theirs), 1e-3});
  }

  std::vector<std::size_t> exact_;
  std::vector<Inexact> inexact_;
};

std::string text_of(const Row& row) {
  std::string text;
  for (const Cell& cell : row) {
    text += (text.empty() ? "(" : ", ") + (cell ? "'" + *cell + "'" : "NULL");
  }
  return text + ")";
}

std::vector<const Row*> arranged(const Answer& answer, const RowComparer& comparer, Order order) {
  std::vector<const Row*> rows;
  rows.reserve(answer.rows.size());
  for (const Row& row : answer.rows) {
    rows.push_back(&row);
  }
  if (order == Order::kAny) {
    std::ranges::sort(rows, [&](const Row* one, const Row* other) { return comparer.before(*one, *other); });
  }
  return rows;
}

}  // namespace

std::optional<std::string> difference(const Answer& expected, const Answer& actual, Order order) {
  if (expected.error) {
    return "The reference failed: " + *expected.error;
  }
  if (actual.error) {
    return "The query failed: " + *actual.error;
  }
  if (!actual.types.empty() && actual.types != expected.types) {
    return "Expected the types " + text_of({expected.types.begin(), expected.types.end()}) + " and got " +
           text_of({actual.types.begin(), actual.types.end()});
  }
  if (std::ranges::any_of(actual.rows, [&](const Row& row) { return row.size() != expected.types.size(); })) {
    return "A row has the wrong number of columns";
  }
  const RowComparer comparer(expected.types);
  const auto wanted = arranged(expected, comparer, order);
  const auto got = arranged(actual, comparer, order);
  const auto [at_wanted, at_got] =
      std::ranges::mismatch(wanted, got, [&](const Row* one, const Row* other) { return comparer.same(*one, *other); });
  if (at_wanted == wanted.end() && at_got == got.end()) {
    return std::nullopt;
  }
  return "Expected " + std::to_string(wanted.size()) + " rows and got " + std::to_string(got.size()) + ". At " +
         (order == Order::kAny ? "sorted " : "") + "row " + std::to_string(at_wanted - wanted.begin()) + ", expected " +
         (at_wanted == wanted.end() ? "no more" : text_of(**at_wanted)) + " and got " +
         (at_got == got.end() ? "no more" : text_of(**at_got));
}

}  // namespace merganser::testing
