// Counts the paths that the queries took, to show what a run has covered.
#pragma once

#include <cstdint>
#include <iosfwd>
#include <map>
#include <string>

#include "fuzz/round.h"

namespace merganser::fuzz {

class Tally {
 public:
  void add(const Finding& finding);
  void print(std::ostream& out) const;

  [[nodiscard]] std::uint64_t count(Finding::Kind kind) const;

 private:
  void add(const JoinProfile& join);

  std::map<Finding::Kind, std::uint64_t> findings_;
  std::map<std::string, std::map<std::string, std::uint64_t>> counts_;  // by heading, then by name
};

}  // namespace merganser::fuzz
