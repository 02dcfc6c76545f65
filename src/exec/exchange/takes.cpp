#include "exec/exchange/takes.h"

#include <algorithm>

namespace merganser {
namespace {

BucketRange overlap(BucketRange a, BucketRange b) {
  return {.begin = std::max(a.begin, b.begin), .end = std::min(a.end, b.end)};
}

// The last column also has the buckets that follow the hashed ones.
BucketRange buckets_in_column(int column, const adapt::RelayGrid& grid) {
  const BucketRange hashed = adapt::buckets_of(column, grid.columns, adapt::kBuckets);
  return {.begin = hashed.begin, .end = column + 1 == grid.columns ? kBucketsInBlock : hashed.end};
}

void add_takes(const Route& route, const HoldRead& read, int reader, int owner, const adapt::Weights& weights,
               std::vector<Take>& takes) {
  switch (route.motion) {
    case Motion::kLocal:
    case Motion::kGather:
      if (reader == (route.motion == Motion::kLocal ? owner : 0)) {
        takes.push_back({.buckets = route.buckets});
      }
      break;
    case Motion::kBroadcast:
      takes.push_back({.buckets = route.buckets, .copied = true});
      break;
    case Motion::kRoundRobin:
      for (std::uint32_t part = weights.before(reader); part < weights.before(reader + 1); ++part) {
        takes.push_back({.buckets = route.buckets, .part = part, .parts = weights.total()});
      }
      break;
    case Motion::kRedistribute:
      takes.push_back({.buckets = overlap(adapt::buckets_of(reader, weights, read.bucket_count), route.buckets)});
      break;
  }
}

}  // namespace

std::vector<Take> takes_of(const HoldRead& read, int reader, int owner, const adapt::Weights& weights) {
  BucketRange held = kAllBuckets;
  if (read.relays) {
    const auto cell = read.relays->cell_of(read.fills_relays ? reader : owner, weights.segments());
    if (!cell || (read.fills_relays && cell->group != read.relays->group_of(owner, weights.segments()))) {
      return {};
    }
    held = buckets_in_column(cell->column, *read.relays);
  }
  if (read.fills_relays) {
    return {{.buckets = held}};
  }
  std::vector<Take> takes;
  for (const Route& route : read.routes) {
    add_takes({.motion = route.motion, .buckets = overlap(route.buckets, held)}, read, reader, owner, weights, takes);
  }
  std::erase_if(takes, [](const Take& take) { return take.buckets.begin >= take.buckets.end; });
  return takes;
}

}  // namespace merganser
