#include "adapt/pictures.h"

#include <xxhash.h>

#include <algorithm>
#include <random>
#include <string>

#include "adapt/summary_collector.h"

namespace merganser::adapt {
namespace {

constexpr std::uint64_t kRowBytes = 12;

struct Share {
  Sizes sizes;
  BucketRows buckets;
  std::vector<std::uint64_t> sample;
};

Summary summarise(Share share, std::uint32_t segment, std::uint64_t weight, std::mt19937_64& random) {
  std::ranges::shuffle(share.sample, random);
  SpaceSaving list;
  CountMin counts;
  for (const std::uint64_t key : share.sample) {
    if (list.add(hash_of(key), weight)) {
      list.set_label(hash_of(key), std::to_string(key));
    }
    counts.add(hash_of(key), weight);
  }
  share.sizes.wire_bytes = share.sizes.rows * kRowBytes;
  Summary summary{.segment = segment};
  summary.add(share.sizes);
  summary.add(share.buckets);
  summary.add(list);
  summary.add(counts);
  return summary;
}

}  // namespace

std::uint64_t hash_of(std::uint64_t key) { return XXH3_64bits(&key, sizeof key); }

FoldedSummary sized(std::uint64_t rows, std::uint64_t bytes, int segments) {
  const auto count = static_cast<std::uint64_t>(segments);
  FoldedSummary picture;
  picture.total.add(Sizes{.rows = rows, .wire_bytes = bytes});
  picture.segments.resize(count);
  for (Summary& segment : picture.segments) {
    segment.add(Sizes{.rows = rows / count, .wire_bytes = bytes / count});
  }
  return picture;
}

FoldedSummary sketched(const KeyedSide& side, int segments, std::uint64_t seed) {
  std::mt19937_64 random(seed);
  std::vector<Share> shares(static_cast<std::size_t>(segments));
  std::geometric_distribution<std::uint64_t> gap(std::min(1.0 / static_cast<double>(side.sample_weight), 1 - 1e-12));
  std::uint64_t next_sampled = gap(random);
  std::uint64_t row = 0;
  for (std::uint64_t key = 0; key < side.rows_by_key.size(); ++key) {
    const auto share_of = [&](std::uint64_t at) -> Share& {
      return shares[key == 0 && side.key_0_on_one_segment ? 0 : at % shares.size()];
    };
    const std::uint64_t rows = side.rows_by_key[key];
    for (std::uint64_t i = 0; i < std::min(rows, shares.size()); ++i) {
      const std::uint64_t here = (rows - i + shares.size() - 1) / shares.size();
      share_of(row + i).sizes.rows += here;
      share_of(row + i).buckets.rows[bucket_of(hash_of(key))] += here;
    }
    for (row += rows; next_sampled < row; next_sampled += 1 + gap(random)) {
      share_of(next_sampled).sample.push_back(key);
    }
  }
  SummaryCollector collector(0, 0, segments);
  for (std::uint32_t segment = 0; segment < shares.size(); ++segment) {
    Sizes& sizes = shares[segment].sizes;
    sizes.null_key_rows = segment < side.null_rows_by_segment.size() ? side.null_rows_by_segment[segment] : 0;
    sizes.rows += sizes.null_key_rows;
    collector.accept(encode(summarise(shares[segment], segment, side.sample_weight, random)));
  }
  return collector.take().value();
}

JoinStats stats_of(const FoldedSummary& build, const FoldedSummary& probe, Cluster cluster) {
  return {.cluster = cluster,
          .planned_sides = Sides{.build = observe(&build).value(), .probe = observe(&probe).value()}};
}

}  // namespace merganser::adapt
