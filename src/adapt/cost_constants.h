// The machine-dependent figures of the cost model.
#pragma once

namespace merganser::adapt {

// Times are one thread's nanoseconds. `merganser --calibrate` measures them;
// docs/rules.md says where the defaults come from.
struct CostConstants {
  double hold_ns_per_row = 6;  // hashing a row and sorting it into a block
  double hold_ns_per_byte = 0.2;
  double receive_ns_per_byte = 0.7;  // cutting a block for another segment, and taking it in
  double build_ns_per_row = 14;      // placing a row in the table
  double build_ns_per_byte = 0.8;
  double cached_probe_ns = 9;     // a lookup that stays in the cache
  double uncached_probe_ns = 25;  // one that goes to memory
  double spill_ns_per_byte = 2;   // writing a byte out and reading it back
  double pair_ns = 4;             // testing one pair of a join that has no key
};

}  // namespace merganser::adapt
