// Both axes are logarithmic and cover the same range, so "K times dearer" is a line parallel to the diagonal.
#include "profile/profile_chart.h"

#include <algorithm>
#include <cmath>
#include <format>

#include "profile/profile_wording.h"

namespace merganser {
namespace {

constexpr double kLeft = 76;
constexpr double kTop = 12;
constexpr double kSide = 240;
constexpr double kRight = kLeft + kSide;
constexpr double kBottom = kTop + kSide;
constexpr int kMostTicks = 5;

// Whole powers of ten, in milliseconds, with room around the point for the zones' labels.
struct Axis {
  int low;
  int high;

  [[nodiscard]] double per_decade() const { return kSide / (high - low); }
  [[nodiscard]] double offset(double power) const { return (power - low) * per_decade(); }
};

std::string zones(const Axis& axis, double switch_factor) {
  const double gap = std::min(std::log10(switch_factor > 1 ? switch_factor : 1) * axis.per_decade(), kSide);
  return std::format(R"(<rect class="dead" x="{0}" y="{1}" width="{4}" height="{4}"/>)"
                     R"(<path class="redistribute" d="M{0} {1}h{5:.1f}L{0} {6:.1f}z"/>)"
                     R"(<path class="broadcast" d="M{2} {3}h-{5:.1f}L{2} {7:.1f}z"/>)"
                     R"(<path class="even" d="M{0} {3}L{2} {1}"/>)",
                     kLeft, kTop, kRight, kBottom, kSide, kSide - gap, kBottom - gap, kTop + gap);
}

std::string labels() {
  return std::format(R"svg(<text x="{}" y="{}">redistribute wins</text>)svg", kLeft + 6, kTop + 16) +
         std::format(R"svg(<text x="{}" y="{}" text-anchor="end">broadcast wins</text>)svg", kRight - 6, kBottom - 8) +
         std::format(R"svg(<text x="{}" y="{}" text-anchor="middle">cost to redistribute</text>)svg",
                     kLeft + (kSide / 2), kBottom + 36) +
         std::format(R"svg(<text transform="translate(14 {}) rotate(-90)" text-anchor="middle">)svg"
                     "cost to broadcast</text>",
                     kTop + (kSide / 2));
}

std::string ticks(const Axis& axis) {
  std::string svg;
  for (int power = axis.low; power <= axis.high; power += 1 + ((axis.high - axis.low) / kMostTicks)) {
    const std::string label =
        power < 3 ? std::format("{:g} ms", std::pow(10, power)) : std::format("{:g} s", std::pow(10, power - 3));
    svg += std::format(R"(<text x="{:.1f}" y="{}" text-anchor="middle">{}</text>)", kLeft + axis.offset(power),
                       kBottom + 16, label);
    svg += std::format(R"(<text x="{}" y="{:.1f}" text-anchor="end">{}</text>)", kLeft - 6,
                       kBottom - axis.offset(power) + 4, label);
  }
  return svg;
}

}  // namespace

std::string crossover_chart(const JoinProfile& join) {
  const double x = std::log10(join.redistribute_ms);
  const double y = std::log10(join.broadcast_ms);
  if (!std::isfinite(x) || !std::isfinite(y)) {
    return {};
  }
  const Axis axis{.low = static_cast<int>(std::floor(std::min(x, y) - 0.5)),
                  .high = static_cast<int>(std::ceil(std::max(x, y) + 0.5))};
  return std::format(R"(<svg role="img" width="{0}" height="{1}" viewBox="0 0 {0} {1}">)"
                     R"(<title>broadcast {2}, redistribute {3}</title>{4}{5}{6})"
                     R"(<circle cx="{7:.1f}" cy="{8:.1f}" r="6"/></svg>)",
                     kRight + 26, kBottom + 44, wording::duration(join.broadcast_ms / 1000),
                     wording::duration(join.redistribute_ms / 1000), zones(axis, join.switch_factor), labels(),
                     ticks(axis), kLeft + axis.offset(x), kBottom - axis.offset(y));
}

}  // namespace merganser
