#pragma once

#include <atomic>

#include "duckdb/common/exception.hpp"

namespace merganser {

// A segment's own stop flag: DuckDB forgets an interrupt that arrives between two of its queries.
class Cancellation {
 public:
  void set(bool cancelled) { cancelled_ = cancelled; }
  [[nodiscard]] bool is_set() const { return cancelled_.load(std::memory_order_relaxed); }
  void check() const {
    if (is_set()) throw duckdb::InterruptException();
  }

 private:
  std::atomic<bool> cancelled_{false};
};

}  // namespace merganser
