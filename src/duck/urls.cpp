#include "duck/urls.h"

#include <algorithm>

namespace merganser {
namespace {

// `url` starts after the scheme's slashes.
std::string without_keys(std::string url) {
  if (const std::size_t at = url.rfind('@', url.find_first_of("/?")); at != std::string::npos && url.find(':') < at) {
    url.replace(0, at, "***");
  }
  // A question mark that no name and value follow is a pattern's, and stays.
  for (std::size_t mark = url.find('?'); mark != std::string::npos; mark = url.find('?', mark + 1)) {
    const std::size_t end = url.find_first_of("=/?", mark + 1);
    if (end != std::string::npos && url[end] == '=') {
      return url.substr(0, mark + 1) + "***";
    }
  }
  return url;
}

}  // namespace

std::string without_url_keys(const std::string& text) {
  constexpr std::string_view kSlashes = "://";
  std::string shown;
  std::size_t done = 0;
  for (std::size_t found = text.find(kSlashes); found != std::string::npos; found = text.find(kSlashes, done)) {
    const std::size_t start = found + kSlashes.size();
    const std::size_t end = std::min(text.find_first_of(" \t\r\n'\"", start), text.size());
    shown.append(text, done, start - done).append(without_keys(text.substr(start, end - start)));
    done = end;
  }
  return shown.append(text, done);
}

}  // namespace merganser
