// A piece of a random query. Every relation has the columns id, a, b and k, so any can stand anywhere.
#pragma once

#include <cmath>
#include <string>
#include <string_view>

#include "fuzz/fill.h"

namespace merganser::fuzz {

struct Relation {
  std::string sql;  // fit for a FROM clause
  double rows = 0;  // a generous guess
};

inline Relation make(double rows, std::string_view pattern, std::initializer_list<std::string> parts) {
  return {.sql = "(" + fill(pattern, parts) + ")", .rows = rows};
}

// A filter keeps the input's placement, as a LIMIT would not.
inline Relation thinned(Relation input, double most_rows) {
  if (input.rows <= most_rows) {
    return input;
  }
  const auto one_in = static_cast<int>(std::ceil(input.rows / most_rows));
  return make(input.rows / one_in, "FROM $0 WHERE hash(id::BIGINT, b::BIGINT) % $1 = 0",
              {input.sql, std::to_string(one_in)});
}

// Marks SQL that only the reference gets. Merganser gets `ours` in its place. Neither may hold such marks itself.
inline std::string reworded(const std::string& ours, const std::string& reference) {
  return '\x01' + ours + '\x02' + reference + '\x03';
}

inline std::string wording(std::string_view marked, bool for_reference) {
  std::string sql;
  bool is_wanted = true;
  for (const char c : marked) {
    if (c == '\x01' || c == '\x02' || c == '\x03') {
      is_wanted = c == '\x03' || (c == '\x02') == for_reference;
    } else if (is_wanted) {
      sql += c;
    }
  }
  return sql;
}

}  // namespace merganser::fuzz
