// The machine-dependent figures of the cost model.
#pragma once

namespace merganser::adapt {

// Times are one thread's nanoseconds. `merganser --calibrate` measures them, and docs/study.md gives the defaults' run.
struct CostConstants {
  double hold_ns_per_row = 2;  // hashing a row and sorting it into a block
  double hold_ns_per_byte = 0.25;
  double receive_ns_per_byte = 0.2;  // cutting a block for another segment, and taking it in
  double build_ns_per_row = 9;       // placing a row in the table
  double build_ns_per_byte = 0.3;
  double cached_probe_ns = 5;     // a lookup that stays in the cache
  double uncached_probe_ns = 14;  // one that goes to memory
  double spill_ns_per_byte = 2;   // writing a byte out and reading it back
  double pair_ns = 5;             // testing one pair of a join that has no key
};

}  // namespace merganser::adapt
