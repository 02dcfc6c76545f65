#include "shell/files.h"

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdio>
#include <memory>
#include <system_error>
#include <utility>

#include "merganser/error.h"
#include "shell/interrupt.h"

namespace merganser::shell {
namespace {

std::string cannot(const char* action, const std::string& name) {
  const std::string cause = std::generic_category().message(errno);
  return std::string("Cannot ") + action + " " + name + ": " + cause;
}

std::string read_all(int descriptor, const std::string& name) {
  std::string text;
  std::array<char, 65'536> piece{};
  while (const ssize_t size = read(descriptor, piece.data(), piece.size())) {
    if (size < 0 && errno != EINTR) {
      throw UsageError(cannot("read", name));
    }
    throw_if_interrupted();
    const std::string_view got(piece.data(), size < 0 ? 0 : static_cast<std::size_t>(size));
    if (got.find('\0') != std::string_view::npos) {
      throw UsageError("Cannot read " + name + ": it is binary or UTF-16, and SQL must be UTF-8");
    }
    text += got;
  }
  constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
  if (text.starts_with(kByteOrderMark)) {
    text.erase(0, kByteOrderMark.size());
  }
  return text;
}

}  // namespace

Output::Output() : descriptor_(STDOUT_FILENO), name_("standard output") {}

Output::Output(const std::string& path)
    : descriptor_(open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666)), owned_(true), name_(path) {
  if (descriptor_ < 0) {
    throw UsageError(cannot("write", name_));
  }
}

Output::~Output() {
  if (owned_) {
    close(descriptor_);
  }
}

void Output::flush() {
  // The buffer is taken first, so that after a failure the rest of it is not written with the next statement's rows.
  std::string pending = std::exchange(buffer_, {});
  for (std::string_view rest = pending; !rest.empty();) {
    const ssize_t written = write(descriptor_, rest.data(), rest.size());
    if (written < 0 && errno == EPIPE) {
      throw OutputClosed();
    }
    if (written < 0 && errno != EINTR) {
      throw IoError(cannot("write", name_));
    }
    if (written > 0) {
      rest.remove_prefix(static_cast<std::size_t>(written));
    }
    if (!rest.empty()) {
      throw_if_interrupted();
    }
  }
  buffer_ = std::move(pending);
  buffer_.clear();
}

std::string read_script(const std::string& path) {
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(std::fopen(path.c_str(), "re"), std::fclose);
  if (!file) {
    throw UsageError(cannot("read", path));
  }
  return read_all(fileno(file.get()), path);
}

std::string read_standard_input() { return read_all(STDIN_FILENO, "standard input"); }

void tell(std::string_view text) { static_cast<void>(std::fwrite(text.data(), 1, text.size(), stderr)); }

}  // namespace merganser::shell
