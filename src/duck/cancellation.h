#pragma once

#include <atomic>

#include "duckdb/common/exception.hpp"

namespace merganser {

// One query's stop flag on one segment. DuckDB's own flag is not enough, because DuckDB clears it between two stages.
class Cancellation {
 public:
  void set() { is_set_ = true; }
  [[nodiscard]] bool is_set() const { return is_set_.load(std::memory_order_relaxed); }
  void check() const {
    if (is_set()) {
      throw duckdb::InterruptException();
    }
  }

 private:
  std::atomic<bool> is_set_{false};
};

}  // namespace merganser
