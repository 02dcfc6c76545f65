// The types that the column `k` can have.
#pragma once

#include <string>
#include <vector>

namespace merganser::fuzz {

// In each pattern, $0 is the value that it is applied to.
struct KeyType {
  std::string name;
  // From a small integer to the stored value. Tables choose independently, so widths and scales mix.
  std::vector<std::string> stored;
  // From the stored value to the key, for what Parquet cannot hold.
  std::string read = "$0";
  // Applied only to the two sides of a join's equality. Equal values that look different must not reach a grouping,
  // which may show any one of them.
  std::string left = "$0";
  std::string right = "$0";
};

[[nodiscard]] const std::vector<KeyType>& key_types();

}  // namespace merganser::fuzz
