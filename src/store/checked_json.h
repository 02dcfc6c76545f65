// JSON files that carry a version and a checksum, so that damage and newer formats are noticed.
#pragma once

#include <cstdint>
#include <functional>
#include <nlohmann/json.hpp>
#include <string>
#include <string_view>

namespace merganser {

using Json = nlohmann::json;

inline constexpr std::size_t kMaxCheckedJsonBytes = std::size_t{256} << 20;

struct CheckedFile {
  std::string_view kind;  // such as "manifest"
  std::string_view path;
  std::string_view remedy;  // a sentence that says what to do if the file is damaged
  // The highest known value of each field that is a version.
  std::vector<std::pair<const char*, std::uint32_t>> versions;
};

[[nodiscard]] std::string encode_checked(Json content);
// Gives the content to `read`, which may call require_of_file(). Throws an IoError that names the file and the cause.
void decode_checked(std::string_view text, const CheckedFile& file, const std::function<void(const Json&)>& read);
void require_of_file(bool condition, const char* complaint);

}  // namespace merganser
