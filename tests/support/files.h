// Files that tests read, and folders that they fill.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace merganser::testing {

// A new private folder, removed with its contents.
class TempFolder {
 public:
  TempFolder();
  TempFolder(const TempFolder&) = delete;
  TempFolder& operator=(const TempFolder&) = delete;
  TempFolder(TempFolder&&) = delete;
  TempFolder& operator=(TempFolder&&) = delete;
  ~TempFolder();

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
};

[[nodiscard]] std::string read_file(const std::filesystem::path& file);
[[nodiscard]] std::vector<std::filesystem::path> sorted_files(const std::filesystem::path& folder);

}  // namespace merganser::testing
