// A statement's whole result as text, and how two of them are compared.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace merganser::testing {

using Row = std::vector<std::optional<std::string>>;

struct Answer {
  std::vector<std::string> types{};  // as SQL spells them; empty where they are not known
  std::vector<Row> rows{};
  std::optional<std::string> error{};
};

enum class Order : std::uint8_t { kAny, kSame };

// What differs, or nothing. Floating-point columns may differ by rounding, as sums depend on their order.
// An error on either side is a difference.
[[nodiscard]] std::optional<std::string> difference(const Answer& expected, const Answer& actual, Order order);

}  // namespace merganser::testing
