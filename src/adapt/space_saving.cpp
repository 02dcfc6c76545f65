#include "adapt/space_saving.h"

#include <algorithm>
#include <bit>
#include <functional>

namespace merganser::adapt {
namespace {

constexpr std::size_t kMaxEntries = 2 * SpaceSaving::kCapacity;
constexpr std::size_t kSlotsPerEntry = 4;

// Shortens the text to at most `most` bytes, without cutting a UTF-8 sequence in two.
std::string_view cut(std::string_view text, std::size_t most) {
  if (text.size() <= most) {
    return text;
  }
  while (most > 0 && (static_cast<unsigned char>(text[most]) & 0xC0U) == 0x80U) {
    --most;
  }
  return text.substr(0, most);
}

}  // namespace

// Returns the slot that lists the key, or else the empty slot where the key belongs.
std::size_t SpaceSaving::slot_of(std::uint64_t hash) const {
  const std::size_t mask = slots_.size() - 1;
  std::size_t slot = ((hash * 0x9E3779B97F4A7C15) >> 40) & mask;
  while (slots_[slot] != 0 && entries_[slots_[slot] - 1].hash != hash) {
    slot = (slot + 1) & mask;
  }
  return slot;
}

bool SpaceSaving::add(std::uint64_t hash, std::uint64_t weight) {
  total_ += weight;
  sample_weight_ = std::max(sample_weight_, weight);
  std::uint16_t& slot = slots_[slot_of(hash)];
  if (slot != 0) {
    Entry& entry = entries_[slot - 1];
    entry.seen += weight;
    return entry.label == 0 && entry.seen > total_ / (kCapacity / 2);
  }
  entries_.push_back({.hash = hash, .seen = weight, .missed = floor_});
  slot = static_cast<std::uint16_t>(entries_.size());
  if (entries_.size() >= kMaxEntries) {
    keep_heaviest();
  } else if (entries_.size() * kSlotsPerEntry > slots_.size()) {
    reindex(slots_.size() * 2);
  }
  return false;
}

void SpaceSaving::set_label(std::uint64_t hash, std::string_view text) {
  const std::uint16_t slot = slots_[slot_of(hash)];
  if (slot == 0 || entries_[slot - 1].label != 0) {
    return;
  }
  labels_.emplace_back(cut(text, kMaxLabelBytes));
  entries_[slot - 1].label = static_cast<std::uint32_t>(labels_.size());
}

const SpaceSaving::Entry* SpaceSaving::find(std::uint64_t hash) const {
  const std::uint16_t slot = slots_[slot_of(hash)];
  return slot == 0 ? nullptr : &entries_[slot - 1];
}

std::string_view SpaceSaving::label(const Entry& entry) const {
  return entry.label == 0 ? std::string_view{} : labels_[entry.label - 1];
}

void SpaceSaving::trim() { raise_floor(total_ / kCapacity); }

void SpaceSaving::fold(const SpaceSaving& other) {
  for (Entry& entry : entries_) {
    const Entry* theirs = other.find(entry.hash);
    entry.seen += theirs != nullptr ? theirs->seen : 0;
    entry.missed += theirs != nullptr ? theirs->missed : other.floor_;
  }
  for (const Entry& theirs : other.entries_) {
    if (find(theirs.hash) != nullptr) {
      continue;
    }
    entries_.push_back({.hash = theirs.hash, .seen = theirs.seen, .missed = theirs.missed + floor_});
  }
  total_ += other.total_;
  floor_ += other.floor_;
  sample_weight_ = std::max(sample_weight_, other.sample_weight_);
  if (entries_.size() >= kMaxEntries) {
    keep_heaviest();
  } else {
    reindex(slots_.size());
  }
  for (const Entry& theirs : other.entries_) {
    if (theirs.label != 0) {
      set_label(theirs.hash, other.label(theirs));
    }
  }
}

// Keeps at most the kCapacity heaviest keys. This cannot raise the floor by more than total / kCapacity in all: raising
// the floor by d takes d from the excess over the floor of more than kCapacity keys, and all those excesses add up to
// at most the total.
void SpaceSaving::keep_heaviest() {
  std::vector<std::uint64_t> weights(entries_.size());
  std::ranges::transform(entries_, weights.begin(), &Entry::most);
  std::ranges::nth_element(weights, weights.begin() + kCapacity, std::greater{});
  raise_floor(weights[kCapacity]);
}

void SpaceSaving::raise_floor(std::uint64_t floor) {
  floor_ = std::max(floor_, floor);
  std::erase_if(entries_, [this](const Entry& entry) { return entry.most() <= floor_; });
  std::vector<std::string> kept;
  for (Entry& entry : entries_) {
    if (entry.label == 0) {
      continue;
    }
    kept.emplace_back(label(entry));
    entry.label = static_cast<std::uint32_t>(kept.size());
  }
  labels_ = std::move(kept);
  reindex(slots_.size());
}

void SpaceSaving::reindex(std::size_t slot_count) {
  slots_.assign(std::max(slot_count, std::bit_ceil(entries_.size() * kSlotsPerEntry)), 0);
  for (std::size_t i = 0; i < entries_.size(); ++i) {
    slots_[slot_of(entries_[i].hash)] = static_cast<std::uint16_t>(i + 1);
  }
}

void SpaceSaving::fields(wire::Writer& out) const { out(total_, floor_, sample_weight_, entries_, labels_); }

void SpaceSaving::fields(wire::Reader& in) {
  in(total_, floor_, sample_weight_, entries_, labels_);
  const auto dangling = [this](const Entry& entry) { return entry.label > labels_.size(); };
  if (entries_.size() >= kMaxEntries || sample_weight_ == 0 || std::ranges::any_of(entries_, dangling)) {
    throw DecodeError("A list of heavy keys is malformed");
  }
  reindex(slots_.size());
}

}  // namespace merganser::adapt
