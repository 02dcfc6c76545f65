#include "shell/profile_file.h"

#include <strings.h>

#include <filesystem>
#include <utility>

namespace merganser::shell {

ProfileFile::ProfileFile(std::string path) : path_(std::move(path)) {
  const std::string extension = std::filesystem::path(path_).extension();
  if (strcasecmp(extension.c_str(), ".html") != 0 && strcasecmp(extension.c_str(), ".htm") != 0) {
    json_lines_.emplace(path_);
  }
  save();
}

void ProfileFile::add(const StatementProfile& profile) {
  if (json_lines_) {
    json_lines_->put(profile.json() + '\n');
    json_lines_->flush();
  } else {
    page_.push_back(profile);
  }
}

void ProfileFile::save() {
  if (json_lines_) {
    return;
  }
  Output file(path_);
  file.put(StatementProfile::html(page_));
  file.flush();
}

}  // namespace merganser::shell
