#include "store/own_files.h"

#include <format>

#include "merganser/error.h"
#include "store/data_folder.h"
#include "store/definitions.h"

namespace merganser {

bool is_marker_name(std::string_view name) {
  return name == kDroppedName || name == kReadLockName || name == kUnsweptName || name.starts_with(kRetiredPrefix);
}

bool is_own_file(const Path& file) {
  const std::string name = file.filename();
  return name == kDefinitionsName || ((name == kManifestName || is_marker_name(name) || is_data_file_name(name)) &&
                                      (is_stored(file.parent_path()) || is_dropped(file.parent_path())));
}

void refuse_own_file(const Path& file) {
  std::error_code ignored;
  const Path target = std::filesystem::weakly_canonical(std::filesystem::absolute(file), ignored);
  if (is_own_file(target)) {
    const bool is_table = target.filename() != kDefinitionsName;
    throw SqlError(std::format("\"{}\" {}. Change it with SQL.", target.string(),
                               is_table ? "is part of a stored table" : "lists the stored definitions"));
  }
}

}  // namespace merganser
