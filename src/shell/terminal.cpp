#include "shell/terminal.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <clocale>
#include <cwchar>
#include <cwctype>
#include <format>

namespace merganser::shell {
namespace {

constexpr std::size_t kUsualColumns = 80;

bool is_plain(char c) { return c >= ' ' && c <= '~'; }

// Removes the first character of `text`, and returns that character as it is displayed.
DisplayText take_character(std::string_view& text) {
  wchar_t code = 0;
  std::mbstate_t state{};
  const std::size_t length = std::mbrtowc(&code, text.data(), text.size(), &state);
  const bool printable = length <= text.size() && std::iswcntrl(static_cast<std::wint_t>(code)) == 0;
  const std::string_view taken = text.substr(0, printable ? length : 1);
  text.remove_prefix(taken.size());
  if (printable) {
    return {.text = std::string(taken), .columns = wcwidth(code) < 0 ? 1U : unsigned(wcwidth(code))};
  }
  if (taken == "\n") {
    return {.text = "\\n", .columns = 2};
  }
  if (taken == "\t") {
    return {.text = "\\t", .columns = 2};
  }
  return {.text = std::format("\\x{:02X}", static_cast<unsigned char>(taken.front())), .columns = 4};
}

}  // namespace

void use_utf8() {
  if (std::setlocale(LC_CTYPE, "C.UTF-8") == nullptr) {
    static_cast<void>(std::setlocale(LC_CTYPE, ""));
  }
}

std::optional<std::size_t> terminal_columns(int descriptor) {
  winsize size{};
  if (ioctl(descriptor, TIOCGWINSZ, &size) != 0) {
    return std::nullopt;
  }
  return size.ws_col == 0 ? kUsualColumns : size.ws_col;
}

DisplayText displayed(std::string_view text, std::size_t most_columns) {
  if (text.size() <= most_columns && std::ranges::all_of(text, is_plain)) {
    return {.text = std::string(text), .columns = text.size()};
  }
  DisplayText shown;
  while (!text.empty()) {
    const DisplayText next = take_character(text);
    if (shown.columns + next.columns + (text.empty() ? 0 : 1) > most_columns) {
      return {.text = shown.text + "…", .columns = shown.columns + 1};
    }
    shown.text += next.text;
    shown.columns += next.columns;
  }
  return shown;
}

}  // namespace merganser::shell
