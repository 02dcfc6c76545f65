// A summary payload with a Space-Saving list (Metwally, Agrawal and El Abbadi, 2005), which names the heavy keys.
//
// Suppose that kCapacity is 2, and the list has reached the weights a: 9, b: 5, c: 2, d: 1. The keys c and d are
// evicted, and the floor becomes 2, the most that an unlisted key can weigh. If c then comes again with a weight of 1,
// it is listed with `seen` = 1 and `missed` = 2, so its true weight is known to be from 1 to 3.
//
// In general, the list evicts in batches instead of keeping a heap. When 2 × kCapacity keys are listed, the lighter
// half is evicted, and the floor rises to the weight of the heaviest evicted key. As long as each part of a fold was
// trimmed at most once, these bounds hold whatever the order of adds and folds:
//   a listed key's weight is from `seen` to `seen + missed`, and missed <= floor;
//   an unlisted key's weight is at most the floor;
//   floor <= 2 × total / kCapacity, which is less than 1/16 of a fair share on 48 segments.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/wire.h"

namespace merganser::adapt {

class SpaceSaving {
 public:
  static constexpr std::uint16_t kTag = 6, kVersion = 1;
  static constexpr bool kKeptPerSegment = true;
  static constexpr std::size_t kCapacity = 2048, kMaxLabelBytes = 64;

  struct Entry {
    std::uint64_t hash = 0;
    std::uint64_t seen = 0;    // the weight counted while the key was listed
    std::uint64_t missed = 0;  // the most weight that the key may have had while it was not listed
    std::uint32_t label = 0;   // 0 if the key has no label; SpaceSaving::label() gives the text

    [[nodiscard]] std::uint64_t most() const { return seen + missed; }
    void fields(auto& io) { io(hash, seen, missed, label); }
  };

  // `weight` is the number of rows that this sampled row stands for. Returns true if the key is heavy and has no label
  // yet, so that a caller can write:
  //   if (list.add(hash, weight)) list.set_label(hash, text);
  bool add(std::uint64_t hash, std::uint64_t weight);
  // Cuts the text to kMaxLabelBytes. Does nothing for an unlisted key.
  void set_label(std::uint64_t hash, std::string_view text);

  [[nodiscard]] std::span<const Entry> entries() const { return entries_; }
  [[nodiscard]] const Entry* find(std::uint64_t hash) const;
  [[nodiscard]] std::string_view label(const Entry& entry) const;
  [[nodiscard]] std::uint64_t total() const { return total_; }
  [[nodiscard]] std::uint64_t floor() const { return floor_; }
  // Returns the largest weight that was added. That is 1 if every row was counted, and otherwise a measure of the
  // sampling error.
  [[nodiscard]] std::uint64_t sample_weight() const { return sample_weight_; }
  [[nodiscard]] bool exact() const { return sample_weight_ == 1 && floor_ == 0; }

  // Drops the keys that weigh at most total / kCapacity, which on evenly spread data is all of them. Summary::add()
  // calls this function.
  void trim();
  void fold(const SpaceSaving& other);
  void fields(wire::Writer& out) const;
  void fields(wire::Reader& in);

 private:
  [[nodiscard]] std::size_t slot_of(std::uint64_t hash) const;
  void keep_heaviest();
  void raise_floor(std::uint64_t floor);
  void reindex(std::size_t slot_count);

  std::vector<Entry> entries_;
  std::vector<std::string> labels_;
  // A hash index over `entries_`, with open addressing, and at most a quarter full. A slot holds an entry's index plus
  // one, or 0 if the slot is free.
  std::vector<std::uint16_t> slots_ = std::vector<std::uint16_t>(64);
  std::uint64_t total_ = 0;
  std::uint64_t floor_ = 0;
  std::uint64_t sample_weight_ = 1;
};

}  // namespace merganser::adapt
