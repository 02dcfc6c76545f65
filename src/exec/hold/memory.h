// One segment's memory. Holds and tables each have a share of memory_limit, and DuckDB's operators the rest.
// DuckDB cannot evict what we reserve, so past its share a hold spills and a join goes in passes.
#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>

#include "exec/hold/pages.h"
#include "exec/hold/spill_space.h"

namespace duckdb {
class Allocator;
}

namespace merganser {

enum class MemoryUse : std::uint8_t { kHold, kTable, kBuffer };

// The memory and the disk space that all queries on one segment draw from. Any thread may call any member.
class SegmentMemory {
 public:
  explicit SegmentMemory(duckdb::DatabaseInstance& database) : database_(database), spill_space_(database) {}
  SegmentMemory(const SegmentMemory&) = delete;
  SegmentMemory& operator=(const SegmentMemory&) = delete;
  SegmentMemory(SegmentMemory&&) = delete;
  SegmentMemory& operator=(SegmentMemory&&) = delete;
  ~SegmentMemory();

 private:
  friend class MemoryBudget;
  friend class Reservation;
  std::atomic<std::uint64_t>& used(MemoryUse use) { return used_[static_cast<std::size_t>(use)]; }
  void allow_spare_pages(std::int64_t bytes);

  duckdb::DatabaseInstance& database_;
  SpillSpace spill_space_;
  std::array<std::atomic<std::uint64_t>, 3> used_{};
  std::atomic<std::int64_t> spare_allowance_{0};
};

// A reservation may outlive its query, as the blocks of a result do.
class Reservation {
 public:
  Reservation() = default;
  Reservation(const Reservation&) = delete;
  Reservation& operator=(const Reservation&) = delete;
  Reservation(Reservation&& other) noexcept;
  Reservation& operator=(Reservation&& other) noexcept;
  ~Reservation();

  [[nodiscard]] std::uint64_t bytes() const { return bytes_; }

 private:
  friend class MemoryBudget;
  Reservation(SegmentMemory& memory, MemoryUse use, std::uint64_t bytes) : memory_(&memory), use_(use), bytes_(bytes) {}

  SegmentMemory* memory_ = nullptr;
  MemoryUse use_ = MemoryUse::kBuffer;
  std::uint64_t bytes_ = 0;
};

// One query's way to its segment's memory, which records what the query has used. Any thread may call any member.
class MemoryBudget {
 public:
  explicit MemoryBudget(SegmentMemory& segment) : segment_(segment), database_(segment.database_) {}

  // Returns nothing if the reservation would exceed the share or the limit.
  [[nodiscard]] std::optional<Reservation> try_reserve(MemoryUse use, std::uint64_t bytes);
  // This may exceed the share. It throws duckdb::OutOfMemoryException past the limit.
  [[nodiscard]] Reservation reserve(MemoryUse use, std::uint64_t bytes);

  // Memory from this allocator counts against the limit, and against no share.
  [[nodiscard]] duckdb::Allocator& allocator() const;

  [[nodiscard]] std::uint64_t limit() const;
  [[nodiscard]] std::uint64_t share(MemoryUse use) const;
  // These two count the reservations of every query on the segment.
  [[nodiscard]] std::uint64_t available(MemoryUse use) const;
  [[nodiscard]] std::uint64_t reserved() const;

  [[nodiscard]] std::string spill_folder() const;
  [[nodiscard]] SpillSpace& spill_space() { return segment_.spill_space_; }
  void count_spilled(std::uint64_t bytes) { spilled_ += bytes; }
  void sample_peak();

  struct Usage {
    std::uint64_t peak_bytes = 0;
    std::uint64_t spilled_bytes = 0;
  };
  // The peak is that of the whole segment while the query ran.
  [[nodiscard]] Usage usage() const;

  void force_spill(bool forced) { force_spill_ = forced; }
  [[nodiscard]] bool spill_is_forced() const { return force_spill_; }

 private:
  SegmentMemory& segment_;
  duckdb::DatabaseInstance& database_;
  std::atomic<std::uint64_t> peak_{0};
  std::atomic<std::uint64_t> spilled_{0};
  std::atomic<std::uint64_t> peak_duckdb_spill_{0};
  std::atomic<bool> force_spill_{false};
};

}  // namespace merganser
