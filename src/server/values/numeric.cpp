#include "server/values/numeric.h"

#include <format>
#include <vector>

namespace merganser::server {
namespace {

constexpr int kGroup = 4;  // decimal digits in one of base 10,000
constexpr std::uint16_t kNegative = 0x4000;
constexpr std::uint16_t kNotANumber = 0xC000;
constexpr std::uint16_t kInfinite = 0xD000;
constexpr std::uint16_t kNegativeInfinite = 0xF000;
constexpr std::uint16_t kLargestScale = 0x3FFF;

}  // namespace

void put_numeric(std::string& out, std::string_view text) {
  const bool is_negative = text.starts_with('-');
  text.remove_prefix(is_negative ? 1 : 0);
  const auto point = static_cast<int>(std::min(text.find('.'), text.size()));
  const int scale = std::max(static_cast<int>(text.size()) - point - 1, 0);
  if (point > INT16_MAX * kGroup) {
    throw PgError(kLimitExceeded, "A number has more digits than NUMERIC holds");
  }
  // The group of weight 0 ends at the point.
  const auto group = [&](int weight) {
    int value = 0;
    for (int power = (weight * kGroup) + kGroup - 1; power >= weight * kGroup; --power) {
      const int place = power >= 0 ? point - 1 - power : point - power;
      value = (value * 10) + (place >= 0 && std::cmp_less(place, text.size()) ? text[place] - '0' : 0);
    }
    return static_cast<std::int16_t>(value);
  };
  int first = (point - 1) / kGroup;
  int last = -((scale + kGroup - 1) / kGroup);
  while (first >= last && group(first) == 0) {
    --first;
  }
  while (last <= first && group(last) == 0) {
    ++last;
  }
  put(out, static_cast<std::int16_t>(first - last + 1));
  put(out, static_cast<std::int16_t>(first >= last ? first : 0));
  put(out, is_negative ? kNegative : std::uint16_t{0});
  put(out, static_cast<std::uint16_t>(scale));
  for (int weight = first; weight >= last; --weight) {
    put(out, group(weight));
  }
}

std::string read_numeric(ByteReader& in) {
  const auto count = in.number<std::uint16_t>();
  const int first = in.number<std::int16_t>();
  const auto sign = in.number<std::uint16_t>();
  const auto scale = in.number<std::uint16_t>();
  if (sign == kNotANumber || sign == kInfinite || sign == kNegativeInfinite) {
    return sign == kNotANumber ? "NaN" : std::string(sign == kInfinite ? "" : "-") + "Infinity";
  }
  in.require((sign == 0 || sign == kNegative) && scale <= kLargestScale, "A NUMERIC has a wrong sign or scale");
  std::vector<std::uint16_t> groups;
  while (groups.size() < count) {
    in.require(groups.emplace_back(in.number<std::uint16_t>()) < 10'000, "A NUMERIC has a wrong digit");
  }
  const auto group = [&](int weight) { return weight <= first && first - weight < count ? groups[first - weight] : 0; };
  std::string text = std::format("{}{}", sign == kNegative ? "-" : "", group(std::max(first, 0)));
  for (int weight = first - 1; weight >= 0; --weight) {
    text += std::format("{:04}", group(weight));
  }
  const std::size_t size = text.size() + (scale > 0 ? 1 + scale : 0);
  text += '.';
  for (int weight = -1; text.size() < size; --weight) {
    text += std::format("{:04}", group(weight));
  }
  text.resize(size);
  return text;
}

}  // namespace merganser::server
