#include "adapt/placement.h"

#include <algorithm>

namespace merganser::adapt {
namespace {

bool contains(std::span<const std::uint32_t> columns, std::optional<std::uint32_t> column) {
  return column && std::ranges::find(columns, *column) != columns.end();
}

}  // namespace

BucketRange buckets_of(int segment, const Weights& weights, std::uint32_t bucket_count) {
  const auto first_bucket = [&](int of) {
    const std::uint32_t coarse = ((weights.before(of) * bucket_count) + weights.total() - 1) / weights.total();
    return coarse * (kBuckets / bucket_count);
  };
  return {.begin = first_bucket(segment), .end = first_bucket(segment + 1)};
}

int segment_of(std::uint32_t bucket, const Weights& weights, std::uint32_t bucket_count) {
  const std::uint32_t coarse = bucket * bucket_count / kBuckets;
  return weights.owner_of(coarse * weights.total() / bucket_count);
}

Placement remap(const Placement& input, std::span<const std::optional<std::uint32_t>> sources) {
  Placement output = input;
  for (std::vector<std::uint32_t>& key : output.keys) {
    std::vector<std::uint32_t> copies;
    for (std::uint32_t column = 0; column < sources.size(); ++column) {
      if (contains(key, sources[column])) {
        copies.push_back(column);
      }
    }
    if (copies.empty()) {
      return {};
    }
    key = std::move(copies);
  }
  return output;
}

std::optional<std::vector<std::uint32_t>> hashed_on(const Placement& placement, std::span<const JoinKey> join_keys) {
  if (placement.kind != Placement::Kind::kHashed || placement.keys.empty()) {
    return std::nullopt;
  }
  std::vector<std::uint32_t> indexes;
  for (const std::vector<std::uint32_t>& key : placement.keys) {
    const auto found = std::ranges::find_if(join_keys, [&](const JoinKey& join_key) {
      return contains(key, join_key.column) && !(join_key.null_safe && placement.nulls_unmoved);
    });
    if (found == join_keys.end()) {
      return std::nullopt;
    }
    indexes.push_back(static_cast<std::uint32_t>(found - join_keys.begin()));
  }
  return indexes;
}

bool serves_grouping(const Placement& placement, std::span<const std::uint32_t> columns) {
  if (placement.kind == Placement::Kind::kSingle) {
    return true;
  }
  // Grouping treats NULLs as equal, exactly as a null-safe join does.
  std::vector<JoinKey> keys;
  for (const std::uint32_t column : columns) {
    keys.push_back({.column = column, .null_safe = true});
  }
  return hashed_on(placement, keys).has_value();
}

}  // namespace merganser::adapt
