// One set of tables on one cluster, which many queries share.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "fuzz/queries.h"
#include "support/files.h"
#include "support/reference.h"
#include "support/session.h"

namespace merganser::fuzz {

struct Trial {
  Query query;
  testing::SettingValues settings;
};

struct Finding {
  enum class Kind : std::uint8_t { kSame, kRefusedByDuckDB, kDifferent };
  Kind kind = Kind::kSame;
  std::string detail{};
  std::size_t rows = 0;
  Profile profile{};
};

class Round {
 public:
  Round(Dice dice, std::optional<int> segments);

  [[nodiscard]] Trial random_trial(Dice& dice) const;
  [[nodiscard]] Finding run(const Trial& trial);
  // The cluster and the tables, as SQL.
  [[nodiscard]] std::string description() const;

 private:
  void start();

  Schema schema_;
  int segments_;
  int threads_;
  bool sides_as_written_;
  testing::TempFolder data_;
  testing::Reference reference_;
  std::optional<testing::Session> session_;  // started by the first trial, which is then blamed for a failure
};

}  // namespace merganser::fuzz
