// Reading and writing that Ctrl-C can end, and whose every failure is reported.
#pragma once

#include <cstddef>
#include <exception>
#include <string>
#include <string_view>

namespace merganser::shell {

// The reader of a pipe has gone, as `head` does.
class OutputClosed : public std::exception {};

// A buffered file. Writing throws IoError, InterruptedError or OutputClosed; what is not flushed is dropped.
class Output {
 public:
  // Standard output.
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

// Both drop a UTF-8 byte order mark, and throw UsageError for what cannot be read or is not text.
[[nodiscard]] std::string read_script(const std::string& path);
[[nodiscard]] std::string read_standard_input();

// To standard error, where a failure has nowhere to be reported.
void tell(std::string_view text);

}  // namespace merganser::shell
