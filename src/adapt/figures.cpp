#include "adapt/figures.h"

#include <array>
#include <format>

namespace merganser::adapt {

std::string time_text(double ms) {
  if (ms >= 1000) {
    return std::format("{:.1f} s", ms / 1000);
  }
  return ms >= 10 ? std::format("{:.0f} ms", ms) : std::format("{:.2g} ms", ms);
}

std::string bytes_text(double bytes) {
  constexpr std::array kUnits{"B", "KiB", "MiB", "GiB", "TiB"};
  std::size_t unit = 0;
  for (; bytes >= 1024 && unit + 1 < kUnits.size(); ++unit) {
    bytes /= 1024;
  }
  return std::format("{:.{}f} {}", bytes, unit == 0 ? 0 : 1, kUnits.at(unit));
}

std::string rows_text(double rows) {
  std::string text = std::format("{:.0f}", rows);
  for (std::size_t end = text.size(); end > 3; end -= 3) {
    text.insert(end - 3, ",");
  }
  return text;
}

std::string ratio_text(double ratio) { return std::format("{:.2f}x", ratio); }

}  // namespace merganser::adapt
