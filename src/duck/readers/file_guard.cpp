#include "duck/readers/file_guard.h"

#include <algorithm>

#include "duck/readers/object_store.h"
#include "duck/urls.h"
#include "duckdb/common/multi_file/multi_file_list.hpp"

namespace merganser {
namespace {

namespace fs = std::filesystem;

// The error is the same whether or not the file exists.
[[noreturn]] void refuse_path(const char* action, const std::string& path) {
  throw duckdb::PermissionException("Only an admin may %s \"%s\"", action, without_url_keys(path));
}

// DuckDB gives a path to another file system by its scheme, and takes "file:" off a local one.
bool has_scheme(const std::string& path) {
  const std::size_t colon = path.find(':');
  return colon != std::string::npos && colon < path.find('/');
}

bool lies_in(const std::string& path, const fs::path& folder) {
  std::error_code error;
  const fs::path real = fs::weakly_canonical(fs::absolute(path, error), error);
  // Past a missing folder, ".." is resolved by its text, and could hide a link that follows it.
  return !error && !folder.empty() && !has_scheme(path) && path.find('\0') == std::string::npos &&
         std::ranges::mismatch(folder, real).in1 == folder.end() && real == fs::weakly_canonical(real, error);
}

// A URL's query may name another endpoint, and a server may resolve dots and escapes.
bool lies_under_url(const std::string& path, const std::string& url) {
  return has_scheme(url) && (path + '/').starts_with(url + '/') && path.find('?') == std::string::npos &&
         path.find("/..") == std::string::npos;
}

class GuardedFiles : public PatientFiles {
 public:
  using FileOpener = duckdb::optional_ptr<duckdb::FileOpener>;

  GuardedFiles(duckdb::unique_ptr<FileSystem> local, const FileGuard& guard)
      : PatientFiles(std::move(local)), guard_(guard) {}

  bool DirectoryExists(const std::string& path, FileOpener opener) override {
    return PatientFiles::DirectoryExists(to_read(path, opener), opener);
  }
  bool FileExists(const std::string& path, FileOpener opener) override {
    return PatientFiles::FileExists(to_read(path, opener), opener);
  }
  bool IsPipe(const std::string& path, FileOpener opener) override {
    return PatientFiles::IsPipe(to_read(path, opener), opener);
  }
  void CreateDirectory(const std::string& path, FileOpener opener) override {
    PatientFiles::CreateDirectory(to_write(path, opener), opener);
  }
  void RemoveDirectory(const std::string& path, FileOpener opener) override {
    PatientFiles::RemoveDirectory(to_write(path, opener), opener);
  }
  void MoveFile(const std::string& source, const std::string& target, FileOpener opener) override {
    PatientFiles::MoveFile(to_write(source, opener), to_write(target, opener), opener);
  }
  void RemoveFile(const std::string& path, FileOpener opener) override {
    PatientFiles::RemoveFile(to_write(path, opener), opener);
  }
  bool TryRemoveFile(const std::string& path, FileOpener opener) override {
    return PatientFiles::TryRemoveFile(to_write(path, opener), opener);
  }
  void RemoveFiles(const duckdb::vector<std::string>& paths, FileOpener opener) override {
    for (const std::string& path : paths) {
      guard_.check_write(ExpandPath(path, opener));
    }
    PatientFiles::RemoveFiles(paths, opener);
  }

 protected:
  duckdb::unique_ptr<duckdb::FileHandle> OpenFileExtended(const duckdb::OpenFileInfo& file, duckdb::FileOpenFlags flags,
                                                          FileOpener opener) override {
    flags.OpenForWriting() ? to_write(file.path, opener) : to_read(file.path, opener);
    return PatientFiles::OpenFileExtended(file, flags, opener);
  }

  bool ListFilesExtended(const std::string& folder, const std::function<void(duckdb::OpenFileInfo&)>& callback,
                         FileOpener opener) override {
    return PatientFiles::ListFilesExtended(to_read(folder, opener), callback, opener);
  }

  // A wildcard may match a link that leads out. What lies behind it is left out, so that not even its name shows.
  duckdb::unique_ptr<duckdb::MultiFileList> GlobFilesExtended(const std::string& pattern,
                                                              const duckdb::FileGlobInput& input,
                                                              FileOpener opener) override {
    auto found = PatientFiles::GlobFilesExtended(to_read(pattern, opener), input, opener);
    if (!guard_.is_on()) {
      return found;
    }
    duckdb::vector<duckdb::OpenFileInfo> files = found->GetAllFiles();
    std::erase_if(files, [&](const duckdb::OpenFileInfo& file) {
      try {
        guard_.check_read(file.path);
        return false;
      } catch (const duckdb::PermissionException&) {
        return true;
      }
    });
    return duckdb::make_uniq<duckdb::SimpleMultiFileList>(std::move(files));
  }

 private:
  std::string to_read(const std::string& path, FileOpener opener) {
    guard_.check_read(ExpandPath(path, opener));
    return path;
  }
  std::string to_write(const std::string& path, FileOpener opener) {
    guard_.check_write(ExpandPath(path, opener));
    return path;
  }

  const FileGuard& guard_;
};

}  // namespace

void FileGuard::set_rules(std::optional<Rules> rules) {
  const std::scoped_lock lock(mutex_);
  rules_ = std::move(rules);
}

bool FileGuard::is_on() const {
  const std::scoped_lock lock(mutex_);
  return rules_.has_value();
}

void FileGuard::check_read(const std::string& path) const {
  const std::scoped_lock lock(mutex_);
  if (!rules_) {
    return;
  }
  const auto is_this_file = [&](const fs::path& hidden) {
    std::error_code missing;
    return fs::equivalent(path, hidden, missing);
  };
  const bool is_inside = lies_in(path, rules_->readable) || lies_under_url(path, rules_->readable) ||
                         std::ranges::any_of(rules_->writable, [&](const auto& own) { return lies_in(path, own); });
  if (!is_inside || std::ranges::any_of(rules_->hidden, is_this_file)) {
    refuse_path("read", path);
  }
}

void FileGuard::check_write(const std::string& path) const {
  const std::scoped_lock lock(mutex_);
  if (rules_ && std::ranges::none_of(rules_->writable, [&](const auto& own) { return lies_in(path, own); })) {
    refuse_path("write", path);
  }
}

duckdb::unique_ptr<duckdb::FileSystem> make_guarded_file_system(duckdb::unique_ptr<duckdb::FileSystem> local,
                                                                const FileGuard& guard) {
  return duckdb::make_uniq<GuardedFiles>(std::move(local), guard);
}

}  // namespace merganser
