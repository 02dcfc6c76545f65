#include "scan/shares/kept_pages.h"

#include <algorithm>

namespace merganser {
namespace {

constexpr std::size_t kKeptSlabBytes = std::size_t{16} << 20;

}  // namespace

bool KeptPages::copy_to(const Key& key, std::span<std::uint8_t> out) {
  std::unique_lock lock(mutex_);
  const auto found = pages_.find(key);
  if (found == pages_.end() || found->second.size() != out.size()) {
    return false;
  }
  const std::span<const std::uint8_t> page = found->second;
  lock.unlock();
  std::ranges::copy(page, out.begin());
  return true;
}

std::uint8_t* KeptPages::allocate(std::size_t bytes) {
  const std::scoped_lock lock(mutex_);
  if (slabs_.empty() || slabs_.back().used + bytes > kKeptSlabBytes) {
    // Half of the buffers' share stays for grouping tables and for blocks on their way.
    const bool has_room = bytes <= kKeptSlabBytes && memory_.available(MemoryUse::kBuffer) >=
                                                         kKeptSlabBytes + (memory_.share(MemoryUse::kBuffer) / 2);
    std::optional<Reservation> reservation =
        has_room ? memory_.try_reserve(MemoryUse::kBuffer, kKeptSlabBytes) : std::nullopt;
    if (!reservation) {
      return nullptr;
    }
    slabs_.push_back({.reservation = *std::move(reservation), .pages = Pages(kKeptSlabBytes)});
  }
  Slab& slab = slabs_.back();
  return slab.pages.data() + std::exchange(slab.used, slab.used + bytes);
}

void KeptPages::keep(Key key, std::span<const std::uint8_t> page) {
  if (std::uint8_t* copy = allocate(page.size())) {
    std::ranges::copy(page, copy);
    const std::scoped_lock lock(mutex_);
    pages_.emplace(std::move(key), std::span(copy, page.size()));
  }
}

}  // namespace merganser
