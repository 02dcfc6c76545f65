// The machine-dependent figures of the cost model.
#pragma once

namespace merganser::adapt {

// Times are in nanoseconds on one thread. `merganser --calibrate` measures them, and docs/study.md, "The machine's
// constants", compares the defaults with such measurements.
struct CostConstants {
  double hold_ns_per_row = 6;  // hashing a row, sorting it into a block, and reading it back
  double hold_ns_per_byte = 0.15;
  double receive_ns_per_byte = 0.45;  // cutting a block for another segment, and taking it in
  double build_ns_per_row = 9;        // placing a row in the table
  double build_ns_per_byte = 0.95;
  double cached_probe_ns = 10;    // a lookup that stays in the cache
  double uncached_probe_ns = 15;  // a lookup that misses the cache
  double spill_ns_per_byte = 2;   // writing a byte out and reading it back, without the page cache's help
  double pair_ns = 3;             // testing one pair of a join that has no key
};

}  // namespace merganser::adapt
