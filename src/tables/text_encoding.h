// Telling a text file's encoding from its first bytes.
#pragma once

#include <string>
#include <string_view>

namespace merganser {

struct DecodedText {
  std::string text;  // UTF-8, without a byte-order mark
  bool was_utf16 = false;
};

// `bytes` may end inside a character. Anything but UTF-8 and the UTF-16 that DuckDB reads is an IoError
// that names `path`: single-byte encodings cannot be told apart.
[[nodiscard]] DecodedText decode_text(std::string_view bytes, std::string_view path);

}  // namespace merganser
