#include "tables/text_encoding.h"

#include <algorithm>
#include <bit>
#include <format>

#include "merganser/error.h"

namespace merganser {
namespace {

[[noreturn]] void refuse(std::string_view path, std::string_view cause) {
  throw IoError(std::format("\"{}\" {}. Save it as UTF-8.", path, cause));
}

std::string from_utf16(std::string_view bytes, std::string_view path) {
  std::string text;
  const auto put = [&](unsigned byte) { text += static_cast<char>(byte); };
  for (std::size_t i = 0; i + 1 < bytes.size(); i += 2) {
    const unsigned unit = static_cast<unsigned char>(bytes[i]) + (256U * static_cast<unsigned char>(bytes[i + 1]));
    if (unit >= 0xD800 && unit <= 0xDFFF) {
      refuse(path, "is UTF-16 with characters beyond U+FFFF, such as emoji");
    }
    if (unit < 0x80) {
      put(unit);
      continue;
    }
    if (unit < 0x800) {
      put(0xC0U | (unit >> 6U));
    } else {
      put(0xE0U | (unit >> 12U));
      put(0x80U | ((unit >> 6U) & 0x3FU));
    }
    put(0x80U | (unit & 0x3FU));
  }
  return text;
}

// Only the pattern of leading and continuation bytes, which no other encoding keeps. The scan checks the rest.
void check_utf8(std::string_view text, std::string_view path) {
  int awaited = 0;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const int ones = std::countl_one(static_cast<unsigned char>(text[i]));
    if ((awaited > 0) != (ones == 1) || ones > 4) {
      refuse(path, std::format("is not UTF-8 at line {}, and its encoding cannot be told from its bytes "
                               "(read_csv takes encoding = 'latin-1')",
                               std::ranges::count(text.substr(0, i), '\n') + 1));
    }
    awaited = ones > 1 ? ones - 1 : awaited - ones;
  }
}

// Without a byte-order mark, UTF-16 shows in the zero bytes of its first two ASCII characters.
bool has_zeros_at(std::string_view bytes, std::size_t first) {
  return bytes.size() >= 4 && bytes[first] == '\0' && bytes[first + 2] == '\0';
}

}  // namespace

DecodedText decode_text(std::string_view bytes, std::string_view path) {
  if (bytes.size() >= 4 && bytes[2] == '\0' && bytes[3] == '\0') {
    refuse(path, "is UTF-32 or not text");
  }
  if (bytes.starts_with("\xFE\xFF") || has_zeros_at(bytes, 0)) {
    refuse(path, "is big-endian UTF-16");
  }
  DecodedText decoded;
  decoded.was_utf16 = bytes.starts_with("\xFF\xFE") || has_zeros_at(bytes, 1);
  decoded.text = decoded.was_utf16 ? from_utf16(bytes, path) : std::string(bytes);
  check_utf8(decoded.text, path);
  if (constexpr std::string_view kMark = "\xEF\xBB\xBF"; decoded.text.starts_with(kMark)) {
    decoded.text.erase(0, kMark.size());
  }
  return decoded;
}

}  // namespace merganser
