#include "duck/readers/local_files.h"

#include <sys/stat.h>

#include <atomic>
#include <chrono>
#include <format>
#include <optional>

#include "duckdb/common/local_file_system.hpp"

namespace merganser {
namespace {

using duckdb::FileHandle;
using Opener = duckdb::optional_ptr<duckdb::FileOpener>;
using std::chrono::nanoseconds;

nanoseconds since_epoch(const timespec& time) { return std::chrono::seconds(time.tv_sec) + nanoseconds(time.tv_nsec); }

// A file system's clock moves in ticks, and a second write within one tick leaves the file's times as they were.
bool changed_within_this_tick(const struct stat& status) {
  const nanoseconds tick = status.st_ctim.tv_nsec == 0 ? std::chrono::seconds(2) : std::chrono::milliseconds(20);
  const nanoseconds age = std::chrono::system_clock::now().time_since_epoch() - since_epoch(status.st_ctim);
  return std::chrono::abs(age) < tick;
}

class LocalFiles : public duckdb::LocalFileSystem {
 public:
  explicit LocalFiles(WriteCheck check) : check_(check) {}

  duckdb::timestamp_t GetLastModifiedTime(FileHandle& file) override {
    const std::optional<struct stat> status = status_of(file);
    if (!status) {
      return LocalFileSystem::GetLastModifiedTime(file);
    }
    return duckdb::timestamp_t(std::chrono::floor<std::chrono::microseconds>(since_epoch(status->st_mtim)).count());
  }

  std::string GetVersionTag(FileHandle& file) override {
    const std::optional<struct stat> status = status_of(file);
    const std::string tag = status ? settled_version_tag(*status) : "";
    // An "unsettled" tag equals no other tag, so nothing that is cached under it is used again.
    return tag.empty() ? std::format("unsettled {}", ++unsettled_tags_) : tag;
  }

  duckdb::unique_ptr<FileHandle> OpenFile(const std::string& path, duckdb::FileOpenFlags flags,
                                          Opener opener) override {
    if (flags.OpenForWriting()) {
      check(path, opener);
    }
    return LocalFileSystem::OpenFile(path, flags, opener);
  }

  void MoveFile(const std::string& source, const std::string& target, Opener opener) override {
    check(source, opener);
    check(target, opener);
    LocalFileSystem::MoveFile(source, target, opener);
  }

  void RemoveFile(const std::string& path, Opener opener) override {
    check(path, opener);
    LocalFileSystem::RemoveFile(path, opener);
  }

  // All the files are checked first, so none is removed if any of them must stay.
  void RemoveFiles(const duckdb::vector<std::string>& paths, Opener opener) override {
    for (const std::string& path : paths) {
      check(path, opener);
    }
    LocalFileSystem::RemoveFiles(paths, opener);
  }

 private:
  void check(const std::string& path, Opener opener) {
    if (check_ != nullptr) {
      check_(ExpandPath(path, opener));
    }
  }

  // DuckDB hides a file's descriptor, so the status is read by path. Returns nothing if the path no longer leads to the
  // open file.
  std::optional<struct stat> status_of(FileHandle& file) {
    // DuckDB's own tag starts with the open file's device and inode.
    const std::string opened = LocalFileSystem::GetVersionTag(file);
    struct stat status{};
    if (::stat(file.path.c_str(), &status) != 0) {
      return std::nullopt;
    }
    const std::array<std::uint64_t, 2> named{status.st_dev, status.st_ino};
    return std::memcmp(opened.data(), named.data(), sizeof named) == 0 ? std::optional(status) : std::nullopt;
  }

  WriteCheck check_;
  std::atomic<std::uint64_t> unsettled_tags_{0};
};

}  // namespace

std::string settled_version_tag(const struct stat& status) {
  if (changed_within_this_tick(status)) {
    return "";
  }
  return std::format("{} {} {} {} {}", status.st_dev, status.st_ino, status.st_size,
                     since_epoch(status.st_mtim).count(), since_epoch(status.st_ctim).count());
}

duckdb::unique_ptr<duckdb::FileSystem> make_local_file_system(WriteCheck check) {
  return duckdb::make_uniq<LocalFiles>(check);
}

}  // namespace merganser
