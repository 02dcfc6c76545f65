// Payload: a Space-Saving list (Metwally, Agrawal and El Abbadi, 2005), which names the heavy keys.
//
// It evicts in batches instead of keeping a heap: when 2 × kCapacity keys are listed, the lighter half goes, and the
// floor rises to the heaviest of those. Whatever the order of adds and folds, with each part trimmed at most once:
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
    std::uint64_t missed = 0;  // the most that it may have had while it was not
    std::uint32_t label = 0;   // 0 for none; see SpaceSaving::label

    [[nodiscard]] std::uint64_t most() const { return seen + missed; }
    void fields(auto& io) { io(hash, seen, missed, label); }
  };

  // `weight` is the number of rows that this sampled row stands for.
  // Returns true if the key is heavy and has no label yet:  if (list.add(hash, w)) list.set_label(hash, text);
  bool add(std::uint64_t hash, std::uint64_t weight);
  // Cuts the text to kMaxLabelBytes. Does nothing for an unlisted key.
  void set_label(std::uint64_t hash, std::string_view text);

  [[nodiscard]] std::span<const Entry> entries() const { return entries_; }
  [[nodiscard]] const Entry* find(std::uint64_t hash) const;
  [[nodiscard]] std::string_view label(const Entry& entry) const;
  [[nodiscard]] std::uint64_t total() const { return total_; }
  [[nodiscard]] std::uint64_t floor() const { return floor_; }
  // The largest weight added: 1 when every row was counted, and otherwise a measure of the sampling error.
  [[nodiscard]] std::uint64_t sample_weight() const { return sample_weight_; }
  [[nodiscard]] bool exact() const { return sample_weight_ == 1 && floor_ == 0; }

  // Drops the keys of at most total / kCapacity, which on even data is all of them. Summary::add calls it.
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
  // Open addressing, at most a quarter full: an entry's index plus one, or 0.
  std::vector<std::uint16_t> slots_ = std::vector<std::uint16_t>(64);
  std::uint64_t total_ = 0;
  std::uint64_t floor_ = 0;
  std::uint64_t sample_weight_ = 1;
};

}  // namespace merganser::adapt
