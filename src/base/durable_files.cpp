#include "base/durable_files.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <format>
#include <random>
#include <thread>
#include <utility>

#include "merganser/error.h"

namespace merganser {
namespace {

constexpr std::chrono::seconds kLockPatience{10};
constexpr std::size_t kIdDigits = 16;

int open_descriptor(const Path& path, OpenFile::Mode mode) {
  const int flags = mode == OpenFile::Mode::kRead ? O_RDONLY : O_RDWR | O_CREAT | O_NOFOLLOW;
  // O_NONBLOCK keeps a stray named pipe from hanging us.
  return ::open(path.c_str(), flags | O_CLOEXEC | O_NONBLOCK, 0666);
}

// A lock on a range belongs to the open file and not to the process, so the sessions of one process see each other's.
std::optional<struct flock> control_range(int descriptor, int command, short type, std::uint64_t begin,
                                          std::uint64_t end) {
  struct flock range{};
  range.l_type = type;
  range.l_start = static_cast<off_t>(begin);
  range.l_len = static_cast<off_t>(end - begin);
  return ::fcntl(descriptor, command, &range) == 0 ? std::optional(range) : std::nullopt;
}

}  // namespace

void throw_file_error(std::string_view action, const Path& path, int error_number) {
  throw IoError(
      std::format("Cannot {} \"{}\": {}", action, path.string(), std::generic_category().message(error_number)));
}

OpenFile::OpenFile(Path path, int descriptor) : path_(std::move(path)), descriptor_(descriptor) {}

OpenFile::OpenFile(const Path& path, Mode mode) : path_(path), descriptor_(open_descriptor(path, mode)) {
  if (descriptor_ < 0) {
    throw_file_error(mode == Mode::kRead ? "read" : "write", path, errno);
  }
}

std::optional<OpenFile> OpenFile::if_present(const Path& path, Mode mode) {
  const int descriptor = open_descriptor(path, mode);
  if (descriptor >= 0) {
    return OpenFile(path, descriptor);
  }
  if (errno != ENOENT && (errno != ENOTDIR || mode == Mode::kCreate)) {
    throw_file_error(mode == Mode::kRead ? "read" : "write", path, errno);
  }
  return std::nullopt;
}

OpenFile::OpenFile(OpenFile&& other) noexcept
    : path_(std::move(other.path_)), descriptor_(std::exchange(other.descriptor_, -1)) {}

OpenFile& OpenFile::operator=(OpenFile&& other) noexcept {
  std::swap(path_, other.path_);
  std::swap(descriptor_, other.descriptor_);
  return *this;
}

OpenFile::~OpenFile() {
  if (descriptor_ >= 0) {
    // The lock is released explicitly, because a child of fork() shares the lock and would keep it after this close.
    ::flock(descriptor_, LOCK_UN);
    ::close(descriptor_);
  }
}

std::string OpenFile::read(std::size_t max_bytes) const {
  constexpr std::size_t kStep = 16384;
  std::string bytes;
  while (bytes.size() < max_bytes) {
    const std::size_t offset = bytes.size();
    bytes.resize(std::min(max_bytes, offset + kStep));
    const ssize_t count = ::read(descriptor_, &bytes[offset], bytes.size() - offset);
    if (count < 0 && errno != EINTR) {
      throw_file_error("read", path_, errno);
    }
    bytes.resize(offset + static_cast<std::size_t>(std::max<ssize_t>(count, 0)));
    if (count == 0) {
      break;
    }
  }
  return bytes;
}

void OpenFile::write(std::string_view bytes) const {
  while (!bytes.empty()) {
    const ssize_t count = ::write(descriptor_, bytes.data(), bytes.size());
    if (count < 0 && errno != EINTR) {
      throw_file_error("write", path_, errno);
    }
    bytes.remove_prefix(static_cast<std::size_t>(std::max<ssize_t>(count, 0)));
  }
}

void OpenFile::sync() const {
  // Some network file systems have nothing to do for a folder, and say so with EINVAL.
  if (::fsync(descriptor_) != 0 && errno != EINVAL) {
    throw_file_error("sync", path_, errno);
  }
}

std::uint64_t OpenFile::size() const {
  struct stat status{};
  if (::fstat(descriptor_, &status) != 0) {
    throw_file_error("read", path_, errno);
  }
  return static_cast<std::uint64_t>(status.st_size);
}

void OpenFile::resize(std::uint64_t bytes) const {
  if (::ftruncate(descriptor_, static_cast<off_t>(bytes)) != 0) {
    throw_file_error("write", path_, errno);
  }
}

void OpenFile::share_byte(std::uint64_t offset) const {
  control_range(descriptor_, F_OFD_SETLK, F_RDLCK, offset, offset + 1);
}

void OpenFile::release_bytes(std::uint64_t begin, std::uint64_t end) const noexcept {
  control_range(descriptor_, F_OFD_SETLK, F_UNLCK, begin, end);
}

bool OpenFile::is_shared_by_others(std::uint64_t begin, std::uint64_t end) const {
  const std::optional<struct flock> rival = control_range(descriptor_, F_OFD_GETLK, F_WRLCK, begin, end);
  return !rival || rival->l_type != F_UNLCK;
}

bool OpenFile::try_lock() const { return ::flock(descriptor_, LOCK_EX | LOCK_NB) == 0; }

void OpenFile::lock() const { wait_for_lock(LOCK_EX); }

void OpenFile::lock_shared() const { wait_for_lock(LOCK_SH); }

void OpenFile::wait_for_lock(int operation) const {
  const auto deadline = std::chrono::steady_clock::now() + kLockPatience;
  while (::flock(descriptor_, operation | LOCK_NB) != 0) {
    if (errno != EWOULDBLOCK && errno != EINTR) {
      if (operation == LOCK_SH) {
        return;
      }
      throw_file_error("lock", path_, errno);
    }
    if (std::chrono::steady_clock::now() > deadline) {
      throw IoError(std::format("Another process has held the lock on \"{}\" for {} seconds", path_.string(),
                                kLockPatience.count()));
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
}

bool OpenFile::is_linked() const {
  struct stat opened{};
  struct stat named{};
  return ::fstat(descriptor_, &opened) == 0 && ::stat(path_.c_str(), &named) == 0 && opened.st_ino == named.st_ino &&
         opened.st_dev == named.st_dev;
}

void write_synced(const Path& path, std::string_view bytes) {
  const OpenFile file(path, OpenFile::Mode::kCreate);
  file.write(bytes);
  file.sync();
}

void touch(const Path& path) { const OpenFile file(path, OpenFile::Mode::kCreate); }

void sync_folder(const Path& folder) { OpenFile(folder, OpenFile::Mode::kRead).sync(); }

void rename_path(const Path& from, const Path& to) {
  if (::rename(from.c_str(), to.c_str()) != 0) {
    const int error_number = errno;
    throw_file_error(std::format("rename \"{}\" to", from.string()), to, error_number);
  }
}

std::uint64_t size_of_file(const Path& path) {
  std::error_code error;
  const std::uint64_t bytes = std::filesystem::file_size(path, error);
  if (error) {
    throw_file_error("find the file", path, error.value());
  }
  return bytes;
}

bool path_exists(const Path& path) { return ::access(path.c_str(), F_OK) == 0; }

std::vector<std::filesystem::directory_entry> list_folder(const Path& folder) {
  std::vector<std::filesystem::directory_entry> entries;
  std::error_code error;
  for (std::filesystem::directory_iterator it(folder, error), end; !error && it != end; it.increment(error)) {
    entries.push_back(*it);
  }
  if (error) {
    throw_file_error("list", folder, error.value());
  }
  std::ranges::sort(entries, {}, [](const auto& entry) -> const std::string& { return entry.path().native(); });
  return entries;
}

std::string make_unique_id() {
  std::random_device device;
  return std::format("{:016x}", std::uniform_int_distribution<std::uint64_t>()(device));
}

bool is_unique_id(std::string_view text) {
  return text.size() == kIdDigits && text.find_first_not_of("0123456789abcdef") == std::string_view::npos;
}

}  // namespace merganser
