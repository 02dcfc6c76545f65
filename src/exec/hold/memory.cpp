#include "exec/hold/memory.h"

#include <utility>

#include "duckdb/main/database.hpp"
#include "duckdb/storage/buffer_manager.hpp"

namespace merganser {
namespace {

constexpr std::array<double, 3> kShares{0.25, 0.35, 0.1};
constexpr std::uint64_t kLimitPerSpareByte = 16;

void raise_to(std::atomic<std::uint64_t>& peak, std::uint64_t value) {
  std::uint64_t seen = peak.load(std::memory_order_relaxed);
  while (seen < value && !peak.compare_exchange_weak(seen, value)) {
  }
}

}  // namespace

SegmentMemory::~SegmentMemory() { allow_spare_pages(0); }

void SegmentMemory::allow_spare_pages(std::int64_t bytes) {
  if (const std::int64_t before = spare_allowance_.exchange(bytes); before != bytes) {
    Pages::add_spare_allowance(bytes - before);
  }
}

Reservation::Reservation(Reservation&& other) noexcept
    : memory_(std::exchange(other.memory_, nullptr)), use_(other.use_), bytes_(std::exchange(other.bytes_, 0)) {}

Reservation& Reservation::operator=(Reservation&& other) noexcept {
  std::swap(memory_, other.memory_);
  std::swap(use_, other.use_);
  std::swap(bytes_, other.bytes_);
  return *this;
}

Reservation::~Reservation() {
  if (memory_ == nullptr) {
    return;
  }
  memory_->database_.GetBufferManager().FreeReservedMemory(bytes_);
  memory_->used(use_) -= bytes_;
}

std::optional<Reservation> MemoryBudget::try_reserve(MemoryUse use, std::uint64_t bytes) {
  if (bytes > available(use)) {
    return std::nullopt;
  }
  try {
    return reserve(use, bytes);
  } catch (const duckdb::OutOfMemoryException&) {
    return std::nullopt;
  }
}

Reservation MemoryBudget::reserve(MemoryUse use, std::uint64_t bytes) {
  database_.GetBufferManager().ReserveMemory(bytes);
  segment_.used(use) += bytes;
  segment_.allow_spare_pages(static_cast<std::int64_t>(limit() / kLimitPerSpareByte));
  sample_peak();
  return {segment_, use, bytes};
}

duckdb::Allocator& MemoryBudget::allocator() const { return duckdb::BufferAllocator::Get(database_); }

std::uint64_t MemoryBudget::limit() const { return database_.GetBufferManager().GetMaxMemory(); }

std::uint64_t MemoryBudget::share(MemoryUse use) const {
  return static_cast<std::uint64_t>(static_cast<double>(limit()) * kShares[static_cast<std::size_t>(use)]);
}

std::uint64_t MemoryBudget::available(MemoryUse use) const {
  const std::uint64_t whole = share(use);
  return whole - std::min(whole, segment_.used(use).load());
}

std::uint64_t MemoryBudget::reserved() const { return segment_.used_[0] + segment_.used_[1] + segment_.used_[2]; }

std::string MemoryBudget::spill_folder() const { return database_.GetBufferManager().GetTemporaryDirectory(); }

void MemoryBudget::sample_peak() {
  raise_to(peak_, database_.GetBufferManager().GetUsedMemory());
  raise_to(peak_duckdb_spill_, database_.GetBufferManager().GetUsedSwap());
}

MemoryBudget::Usage MemoryBudget::usage() const {
  return {.peak_bytes = peak_, .spilled_bytes = spilled_ + peak_duckdb_spill_};
}

}  // namespace merganser
