// The list of the rules on one join, and how they are run.
//
// A rule is a struct that is made from a Policy, and has the members apply() and explain(), as SwapSides does. It may
// also have why_count_probe() and explain_uncounted(), which are asked while the probe side's size is in doubt.
#pragma once

#include <cstdint>
#include <string>

#include "adapt/decide.h"
#include "adapt/join_stats.h"

namespace merganser::adapt {

// What a rule decides. The steps are taken in this order.
enum class RuleStep : std::uint8_t {
  kShape,   // which joins run, and which side is built on
  kMotion,  // broadcast or redistribution
  kSkew,    // the routing of single keys
  kRouting  // details that change no strategy. They apply even while adaptive_join is off, and are not listed as rules.
};

// Runs the step's rules, each on the plan that the one before has left.
void run_rules(RuleStep step, const Policy& policy, const JoinStats& stats, Verdict& verdict);
// Asks the step's rules whether the probe side should be counted first.
void ask_rules_about_count(RuleStep step, const Policy& policy, const ProbeRange& range, Verdict& verdict);

void add_reason(Verdict& verdict, const std::string& text);
void count_probe_first(Verdict& verdict, const std::string& why);

}  // namespace merganser::adapt
