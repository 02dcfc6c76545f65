// The types that the column `k` can have.
#pragma once

#include <string>
#include <vector>

namespace merganser::fuzz {

// In each pattern, $0 is the value that it is applied to. In `stored` and `read`, $1 is the row's id.
struct KeyType {
  std::string name;
  // From a small integer to the stored value. Tables and files choose independently, so widths and scales mix.
  std::vector<std::string> stored;
  // From the stored value to the key, for what Parquet cannot hold.
  std::string read = "$0";
  // Applied to the two sides of a join's equality.
  std::string left = "$0";
  std::string right = "$0";
  // Makes equal values look alike in the result, as a grouping may give any one of them.
  std::string shown = "$0";
  // Of a column in a stored table. No other file can have one.
  std::string collation{};
};

[[nodiscard]] const std::vector<KeyType>& key_types();

}  // namespace merganser::fuzz
