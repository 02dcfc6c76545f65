#include "exec/hold/spill_file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <filesystem>
#include <system_error>

#include "duckdb/common/exception.hpp"

namespace merganser {

SpillFile::SpillFile(std::string folder, SpillSpace& space) : folder_(std::move(folder)), space_(space) {
  if (folder_.empty()) {
    throw duckdb::OutOfMemoryException(
        "The query needs to spill, and temp_directory is empty. Set temp_directory, or raise memory_limit.");
  }
  std::error_code ignored;  // if this fails, opening the file reports why
  std::filesystem::create_directories(std::filesystem::path(folder_).parent_path(), ignored);
  mkdir(folder_.c_str(), S_IRWXU);
  descriptor_ = open(folder_.c_str(), O_TMPFILE | O_RDWR | O_CLOEXEC, S_IRUSR | S_IWUSR);  // NOLINT(*-vararg)
  if (descriptor_ < 0 && (errno == EOPNOTSUPP || errno == EISDIR)) {
    std::string path = folder_ + "/spill-XXXXXX";
    descriptor_ = mkostemp(path.data(), O_CLOEXEC);
    if (descriptor_ >= 0) {
      unlink(path.c_str());
    }
  }
  if (descriptor_ < 0) {
    fail("create", errno);
  }
}

SpillFile::~SpillFile() {
  close(descriptor_);
  space_.give_back(size_);
}

std::uint64_t SpillFile::append(ByteSpan bytes) {
  space_.take(bytes.size(), folder_);
  const std::uint64_t offset = size_.fetch_add(bytes.size());
  for (std::size_t done = 0; done < bytes.size();) {
    const ssize_t written =
        pwrite(descriptor_, bytes.data() + done, bytes.size() - done, static_cast<off_t>(offset + done));
    if (written < 0 && errno != EINTR) {
      fail("write", errno);
    }
    done += std::max<ssize_t>(written, 0);
  }
  return offset;
}

void SpillFile::read(std::uint64_t offset, std::size_t size, std::uint8_t* out) const {
  for (std::size_t done = 0; done < size;) {
    const ssize_t got = pread(descriptor_, out + done, size - done, static_cast<off_t>(offset + done));
    if (got == 0) {
      fail("read", EIO);
    }
    if (got < 0 && errno != EINTR) {
      fail("read", errno);
    }
    done += std::max<ssize_t>(got, 0);
  }
}

void SpillFile::fail(const char* action, int error) const {
  throw duckdb::IOException("Cannot %s a spill file in \"%s\": %s. Set temp_directory, or raise memory_limit.", action,
                            folder_, std::generic_category().message(error));
}

}  // namespace merganser
