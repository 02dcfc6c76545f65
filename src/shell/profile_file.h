// The file that --profile names.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "merganser/statement_profile.h"
#include "shell/files.h"

namespace merganser::shell {

class ProfileFile {
 public:
  // Creates the file at once, so that a wrong path is refused before any statement runs.
  explicit ProfileFile(std::string path);

  void add(const StatementProfile& profile);
  // Writes the whole HTML page. A file of JSON lines needs no saving, as add() has already written each line.
  void save();

 private:
  std::string path_;
  std::optional<Output> json_lines_;
  std::vector<StatementProfile> page_;
};

}  // namespace merganser::shell
