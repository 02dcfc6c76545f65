// Confines a database to reading one folder. Every path that SQL can name passes through here, whichever function,
// view or macro names it.
#pragma once

#include <filesystem>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "duckdb/common/file_system.hpp"

namespace merganser {

// Any thread may call any member.
class FileGuard {
 public:
  struct Rules {
    std::string readable{};                         // a canonical folder or a URL; empty if nothing may be read
    std::vector<std::filesystem::path> hidden{};    // files that stay unreadable under any name
    std::vector<std::filesystem::path> writable{};  // the folders that the database spills to
  };

  // With no rules, everything is allowed.
  void set_rules(std::optional<Rules> rules);
  [[nodiscard]] bool is_on() const;
  // These throw a PermissionException. A local path must have no "~" left to expand.
  void check_read(const std::string& path) const;
  void check_write(const std::string& path) const;

 private:
  mutable std::mutex mutex_;
  std::optional<Rules> rules_;
};

// `guard` must outlive the file system.
[[nodiscard]] duckdb::unique_ptr<duckdb::FileSystem> make_guarded_file_system(
    duckdb::unique_ptr<duckdb::FileSystem> local, const FileGuard& guard);

}  // namespace merganser
