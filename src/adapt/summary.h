// What one segment saw in one hold: a list of payloads, marked with its origin.
//
// A payload is a type with a unique kTag, a kVersion, kKeptPerSegment (see FoldedSummary), fields() for the wire, and
// an associative, commutative fold() that throws DecodeError if the two do not fit together. To add one, write its file
// and name it in `Payload`.
#pragma once

#include <cstdint>
#include <utility>
#include <variant>
#include <vector>

#include "adapt/bloom_filters.h"
#include "adapt/bucket_rows.h"
#include "adapt/count_min.h"
#include "adapt/key_bounds.h"
#include "adapt/key_sketches.h"
#include "adapt/sizes.h"
#include "adapt/space_saving.h"
#include "base/wire.h"

namespace merganser::adapt {

using Payload = std::variant<Sizes, KeyBounds, BloomFilters, BucketRows, CountMin, SpaceSaving, KeySketches>;

struct Summary {
  std::uint64_t query = 0;
  std::uint32_t stage = 0;
  std::uint32_t segment = 0;
  std::vector<Payload> payloads{};  // at most one of each type

  template <class T>
  void add(T payload) {
    if constexpr (requires { payload.trim(); }) {
      payload.trim();
    }
    payloads.emplace_back(std::move(payload));
  }

  template <class T>
  [[nodiscard]] const T* find() const {
    for (const Payload& payload : payloads) {
      if (const T* found = std::get_if<T>(&payload)) {
        return found;
      }
    }
    return nullptr;
  }

  // Keeps only the payloads that both have: a part must never pass for the whole.
  void fold(const Summary& other);
};

[[nodiscard]] Bytes encode(const Summary& summary);

// Throws DecodeError if the checksum or any length is wrong. Skips payloads of an unknown tag or version.
[[nodiscard]] Summary decode_summary(ByteSpan bytes);

// The summaries that all segments sent of one hold, folded into one.
struct FoldedSummary {
  Summary total;
  std::vector<Summary> segments;  // by segment; only the payloads that are kKeptPerSegment
};
using Picture = FoldedSummary;  // Released programs know it by this name.

}  // namespace merganser::adapt
