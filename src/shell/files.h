// Reading and writing that Ctrl-C can end, and whose every failure is reported.
#pragma once

#include <cstddef>
#include <exception>
#include <string>
#include <string_view>

namespace merganser::shell {

// Thrown when the reader of a pipe has gone away, as `head` does once it has enough lines.
class OutputClosed : public std::exception {};

// A buffered output file. Writing throws IoError, InterruptedError or OutputClosed. Text that is never flushed is lost.
class Output {
 public:
  // Writes to standard output.
  Output();
  // Creates or empties the file. Throws UsageError.
  explicit Output(const std::string& path);
  Output(const Output&) = delete;
  Output& operator=(const Output&) = delete;
  Output(Output&&) = delete;
  Output& operator=(Output&&) = delete;
  ~Output();

  void put(std::string_view text) { buffer_ += text; }
  void put(char c) { buffer_ += c; }
  void pad(std::size_t spaces) { buffer_.append(spaces, ' '); }
  void flush();

 private:
  int descriptor_;
  bool owned_ = false;
  std::string name_;
  std::string buffer_;
};

// Both functions drop a UTF-8 byte order mark, and throw UsageError if the input cannot be read or is not text.
[[nodiscard]] std::string read_script(const std::string& path);
[[nodiscard]] std::string read_standard_input();

// Writes to standard error. A failure is ignored, as there is nowhere to report it.
void tell(std::string_view text);

}  // namespace merganser::shell
