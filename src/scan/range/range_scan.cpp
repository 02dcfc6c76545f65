#include "scan/range/range_scan.h"

#include "scan/shares/scan_names.h"

namespace merganser {
namespace {

using duckdb::LogicalGet;

constexpr std::uint64_t kFewestRowsToSample = 100'000;
constexpr std::int64_t kSampleStride = 61;  // a prime, so as not to fall in step with a filter on a remainder

struct Range {
  std::int64_t start = 0;
  std::int64_t increment = 1;
  std::uint64_t count = 0;

  void fields(auto& io) { io(start, increment, count); }
};

std::optional<Range> range_of(const LogicalGet& get) {
  std::vector<duckdb::hugeint_t> values;
  for (const duckdb::Value& value : get.parameters) {
    if (value.IsNull() || value.type() != LogicalType::BIGINT) {
      return std::nullopt;
    }
    values.emplace_back(value.GetValue<std::int64_t>());
  }
  if (values.size() == 1) {
    values.insert(values.begin(), 0);
  }
  if (values.size() == 2) {
    values.emplace_back(1);
  }
  if (values.size() != 3 || values[2] == 0) {
    return std::nullopt;
  }
  const duckdb::hugeint_t sign = values[2] > 0 ? 1 : -1;
  const duckdb::hugeint_t length = ((values[1] - values[0]) * sign) + (get.function.name == "range" ? 0 : 1);
  const duckdb::hugeint_t count = length <= 0 ? 0 : (length + (values[2] * sign) - 1) / (values[2] * sign);
  // Each share ends one step past its last value, which must not overflow.
  std::int64_t past_end = 0;
  if (count > INT64_MAX || !duckdb::Hugeint::TryCast(values[0] + (count * values[2]), past_end)) {
    return std::nullopt;
  }
  return Range{.start = static_cast<std::int64_t>(values[0]),
               .increment = static_cast<std::int64_t>(values[2]),
               .count = static_cast<std::uint64_t>(count)};
}

bool can_share_range(const LogicalGet& get) { return calls_one_of(get, {"range", "generate_series"}) && range_of(get); }

ScanStep step_for(const Range& range) { return {.scan = wire::encode(range), .rows = range.count}; }

SharedScan share_range(const ScanSharing& /*sharing*/, LogicalGet& get) {
  const Range range = range_of(get).value_or(Range{});
  ScanStep step = step_for(range);
  if (range.count >= kFewestRowsToSample) {
    step.sample = std::make_shared<ScanStep>(step_for(
        {.start = range.start, .increment = range.increment * kSampleStride, .count = range.count / kSampleStride}));
  }
  return {.step = std::move(step), .count = {.least = range.count, .most = range.count}, .ships_operator = true};
}

OpenScan open_range(const ScanStep& step, ScanOpening opening) {
  const auto range = wire::decode<Range>(step.scan);
  const auto first_value_of = [&](int segment) {
    const duckdb::hugeint_t position = duckdb::hugeint_t(0, range.count) * segment / opening.segments;
    return static_cast<std::int64_t>((position * range.increment) + range.start);
  };
  const std::int64_t begin = first_value_of(opening.segment);
  const std::int64_t end = first_value_of(opening.segment + 1);
  if (begin == end) {
    return {};
  }
  auto& get = opening.shipped_operator->Cast<LogicalGet>();
  const std::int64_t stop = get.function.name == "range" ? end : end - range.increment;
  get.parameters = {duckdb::Value::BIGINT(begin), duckdb::Value::BIGINT(stop), duckdb::Value::BIGINT(range.increment)};
  return {.plan = std::move(opening.shipped_operator)};
}

}  // namespace

ScanKind range_scan_kind() { return {.can_share = can_share_range, .share = share_range, .open = open_range}; }

}  // namespace merganser
