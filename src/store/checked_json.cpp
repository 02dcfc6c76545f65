#include "store/checked_json.h"

#include <xxhash.h>

#include <format>

#include "merganser/error.h"

namespace merganser {
namespace {

// The checksum covers the compact JSON with sorted keys, so the file's white space and line ends may change.
std::string checksum_of(const Json& content) {
  const std::string text = content.dump();
  return std::format("{:016x}", XXH3_64bits(text.data(), text.size()));
}

Json parse_object(std::string_view text) {
  constexpr int kMaxDepth = 8;
  require_of_file(text.size() < kMaxCheckedJsonBytes, "it is too large");
  const auto limit_depth = [](int depth, Json::parse_event_t /*event*/, const Json& /*value*/) {
    require_of_file(depth <= kMaxDepth, "it is nested too deeply");
    return true;
  };
  Json content = Json::parse(text, limit_depth, /*allow_exceptions=*/false);
  require_of_file(content.is_object(), "it is not a whole JSON object");
  return content;
}

void check_versions(const Json& content, const CheckedFile& file) {
  for (const auto& [field, known] : file.versions) {
    const Json& version = content.at(field);
    require_of_file(version.is_number_unsigned() && version != 0, "a version is not a positive number");
    if (version > known) {
      throw IoError(std::format("The {} \"{}\" has {} {}, and this Merganser reads up to {}. Use a newer Merganser.",
                                file.kind, file.path, field, version.dump(), known));
    }
  }
}

}  // namespace

void require_of_file(bool condition, const char* complaint) {
  if (!condition) {
    throw std::invalid_argument(complaint);
  }
}

std::string encode_checked(Json content) {
  content["checksum"] = checksum_of(content);
  return content.dump(1) + '\n';
}

void decode_checked(std::string_view text, const CheckedFile& file, const std::function<void(const Json&)>& read) {
  const auto damaged = [&](std::string_view cause) {
    return IoError(std::format("The {} \"{}\" is damaged: {}. {}", file.kind, file.path, cause, file.remedy));
  };
  try {
    Json content = parse_object(text);
    check_versions(content, file);
    const Json checksum = content.at("checksum");
    content.erase("checksum");
    require_of_file(checksum == checksum_of(content), "its checksum does not match");
    read(content);
  } catch (const Json::exception&) {
    throw damaged("a field is missing or has the wrong type");
  } catch (const std::invalid_argument& complaint) {
    throw damaged(complaint.what());
  }
}

}  // namespace merganser
