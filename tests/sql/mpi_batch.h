// Runs many queries in one launch of the merganser program under mpiexec.
#pragma once

#include <string>
#include <vector>

#include "profile/profile.h"
#include "support/answer.h"
#include "support/setting_values.h"

namespace merganser::testing {

class MpiBatch {
 public:
  struct Outcome {
    Answer answer;
    Profile profile;
  };

  void add_statement(const std::string& sql);
  void add_query(const std::string& sql, const SettingValues& settings);

  // An outcome for each query, up to the first that fails. That one's error is what the program said.
  [[nodiscard]] std::vector<Outcome> run(int ranks) const;

 private:
  std::vector<std::string> statements_;
  std::vector<std::size_t> queries_;  // their places among the statements
  SettingValues current_;
};

}  // namespace merganser::testing
