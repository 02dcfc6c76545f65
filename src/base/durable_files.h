// The file operations that commits are made of. Failures are IoErrors that name the path.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace merganser {

using Path = std::filesystem::path;

[[noreturn]] void throw_file_error(std::string_view action, const Path& path, int error_number);

// An open file, which may hold an advisory lock. The kernel frees the lock when the process that holds it dies.
class OpenFile {
 public:
  enum class Mode : std::uint8_t { kRead, kCreate };

  OpenFile(const Path& path, Mode mode);
  // Returns nothing if there is no such file, or no folder to create the file in.
  [[nodiscard]] static std::optional<OpenFile> if_present(const Path& path, Mode mode = Mode::kRead);
  OpenFile(const OpenFile&) = delete;
  OpenFile& operator=(const OpenFile&) = delete;
  OpenFile(OpenFile&& other) noexcept;
  OpenFile& operator=(OpenFile&& other) noexcept;
  ~OpenFile();

  [[nodiscard]] const Path& path() const { return path_; }
  [[nodiscard]] std::string read(std::size_t max_bytes) const;
  void write(std::string_view bytes) const;
  void sync() const;
  [[nodiscard]] std::uint64_t size() const;
  void resize(std::uint64_t bytes) const;

  [[nodiscard]] bool try_lock() const;
  // Locks are normally held only for moments. So lock() and lock_shared() throw after waiting a while, as the holder
  // may be frozen.
  void lock() const;
  // Does nothing on a file system that has no locks. That is safe, because nobody can write a table there.
  void lock_shared() const;
  // These lock single bytes, which need not exist, and any number of holders may share one. They never wait, and do
  // nothing on a file system that has no locks.
  void share_byte(std::uint64_t offset) const;
  void release_bytes(std::uint64_t begin, std::uint64_t end) const noexcept;
  [[nodiscard]] bool is_shared_by_others(std::uint64_t begin, std::uint64_t end) const;
  // Whether the path still leads to this file.
  [[nodiscard]] bool is_linked() const;

 private:
  OpenFile(Path path, int descriptor);
  void wait_for_lock(int operation) const;

  Path path_;
  int descriptor_;
};

// Writes a new file, and syncs it.
void write_synced(const Path& path, std::string_view bytes);
void touch(const Path& path);
void sync_folder(const Path& folder);
void rename_path(const Path& from, const Path& to);
[[nodiscard]] std::uint64_t size_of_file(const Path& path);
[[nodiscard]] bool path_exists(const Path& path);
// Returns the folder's entries, sorted by name.
[[nodiscard]] std::vector<std::filesystem::directory_entry> list_folder(const Path& folder);

// Returns 16 random hexadecimal digits.
[[nodiscard]] std::string make_unique_id();
[[nodiscard]] bool is_unique_id(std::string_view text);

}  // namespace merganser
