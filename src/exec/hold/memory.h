// One segment's memory. Holds and tables each have a share of memory_limit, and DuckDB's operators the rest.
// DuckDB cannot evict what we reserve, so past its share a hold spills and a join goes in passes.
#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>

#include "exec/hold/spill_space.h"

namespace duckdb {
class Allocator;
}

namespace merganser {

enum class MemoryUse : std::uint8_t { kHold, kTable, kBuffer };

class MemoryBudget;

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
  Reservation(MemoryBudget& budget, MemoryUse use, std::uint64_t bytes) : budget_(&budget), use_(use), bytes_(bytes) {}

  MemoryBudget* budget_ = nullptr;
  MemoryUse use_ = MemoryUse::kBuffer;
  std::uint64_t bytes_ = 0;
};

// Any thread may call any member.
class MemoryBudget {
 public:
  explicit MemoryBudget(duckdb::DatabaseInstance& database) : database_(database), spill_space_(database) {}

  // Nothing if that would exceed the share or the limit.
  [[nodiscard]] std::optional<Reservation> try_reserve(MemoryUse use, std::uint64_t bytes);
  // May exceed the share. Throws duckdb::OutOfMemoryException past the limit.
  [[nodiscard]] Reservation reserve(MemoryUse use, std::uint64_t bytes);

  // What it gives counts against the limit, and against no share.
  [[nodiscard]] duckdb::Allocator& allocator() const;

  [[nodiscard]] std::uint64_t limit() const;
  [[nodiscard]] std::uint64_t share(MemoryUse use) const;
  [[nodiscard]] std::uint64_t available(MemoryUse use) const;
  [[nodiscard]] std::uint64_t reserved() const;

  [[nodiscard]] std::string spill_folder() const;
  [[nodiscard]] SpillSpace& spill_space() { return spill_space_; }
  void count_spilled(std::uint64_t bytes) { spilled_ += bytes; }
  void sample_peak();

  struct Usage {
    std::uint64_t peak_bytes = 0;
    std::uint64_t spilled_bytes = 0;
  };
  // Since the last call.
  Usage take_usage();

  void force_spill(bool forced) { force_spill_ = forced; }
  [[nodiscard]] bool spill_is_forced() const { return force_spill_; }

 private:
  friend class Reservation;
  void release(MemoryUse use, std::uint64_t bytes);
  std::atomic<std::uint64_t>& used(MemoryUse use) { return used_[static_cast<std::size_t>(use)]; }

  duckdb::DatabaseInstance& database_;
  SpillSpace spill_space_;
  std::array<std::atomic<std::uint64_t>, 3> used_{};
  std::atomic<std::uint64_t> peak_{0};
  std::atomic<std::uint64_t> spilled_{0};
  std::atomic<std::uint64_t> peak_duckdb_spill_{0};
  std::atomic<bool> force_spill_{false};
};

// Uninitialised memory; on huge pages when large, since tables are read at random.
class Pages {
 public:
  Pages() = default;
  explicit Pages(std::size_t bytes);
  Pages(const Pages&) = delete;
  Pages& operator=(const Pages&) = delete;
  Pages(Pages&& other) noexcept;
  Pages& operator=(Pages&& other) noexcept;
  ~Pages();

  template <class T = std::uint8_t>
  [[nodiscard]] T* data() const {
    return static_cast<T*>(data_);
  }
  [[nodiscard]] std::size_t size() const { return size_; }

 private:
  void* data_ = nullptr;
  std::size_t size_ = 0;
};

}  // namespace merganser
