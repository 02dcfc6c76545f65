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

// An open file, which may hold an advisory lock. The kernel frees the lock when its process dies.
class OpenFile {
 public:
  enum class Mode : std::uint8_t { kRead, kCreate };

  OpenFile(const Path& path, Mode mode);
  // Nothing if there is no such file, or no folder to create it in.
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

  [[nodiscard]] bool try_lock() const;
  // Locks are held for moments, so these give up after a while: the holder may be frozen.
  void lock() const;
  // Does nothing on a file system that has no locks, where nobody can write.
  void lock_shared() const;
  // Whether the path still leads to this file.
  [[nodiscard]] bool is_linked() const;

 private:
  OpenFile(Path path, int descriptor);
  void wait_for_lock(int operation) const;

  Path path_;
  int descriptor_;
};

void sync_folder(const Path& folder);
void rename_path(const Path& from, const Path& to);
[[nodiscard]] bool path_exists(const Path& path);
// Sorted by name.
[[nodiscard]] std::vector<std::filesystem::directory_entry> list_folder(const Path& folder);

// 16 random hexadecimal digits.
[[nodiscard]] std::string make_unique_id();
[[nodiscard]] bool is_unique_id(std::string_view text);

}  // namespace merganser
