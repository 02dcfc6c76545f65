#include "base/attempt.h"

#include <unistd.h>

#include <csignal>
#include <format>
#include <fstream>
#include <regex>

#include "base/durable_files.h"

namespace merganser {
namespace {

std::string read_mark_of_machine() {
  std::string boot;
  std::getline(std::ifstream("/proc/sys/kernel/random/boot_id"), boot);
  std::error_code ignored;
  const Path process_ids = std::filesystem::read_symlink("/proc/self/ns/pid", ignored);
  return std::format("{:016x}", std::hash<std::string>()(boot + process_ids.native()));
}

// Processes with the same mark can see each other's ids.
const std::string& mark_of_machine() {
  static const std::string kMark = read_mark_of_machine();
  return kMark;
}

}  // namespace

std::string make_attempt_key() { return std::format("{}-{}-{}", mark_of_machine(), ::getpid(), make_unique_id()); }

bool is_attempt_key(std::string_view text) {
  static const std::regex kKey("[0-9a-f]{16}-[1-9][0-9]{0,8}-[0-9a-f]{16}");
  return std::regex_match(text.begin(), text.end(), kKey);
}

bool client_has_ended(std::string_view key) {
  const std::string mark = mark_of_machine() + '-';
  return key.starts_with(mark) && ::kill(std::stoi(std::string(key.substr(mark.size()))), 0) != 0 && errno == ESRCH;
}

}  // namespace merganser
