// Runs each file of tests/cases. See docs/testing.md for their form.
#include <gmock/gmock.h>

#include <algorithm>
#include <map>
#include <sstream>

#include "sql/mpi_batch.h"
#include "sql/strategies.h"
#include "support/files.h"
#include "support/reference.h"
#include "support/session.h"

namespace merganser::testing {
namespace {

namespace fs = std::filesystem;

fs::path cases_folder() { return fs::path(MERGANSER_SOURCE_DIR) / "tests" / "cases"; }

std::vector<std::string> case_names() {
  std::vector<std::string> names;
  for (const fs::path& file : sorted_files(cases_folder())) {
    names.push_back(file.stem());
  }
  return names;
}

struct Case {
  std::vector<TableSpec> tables;
  std::string query;
  Order order = Order::kAny;
  bool must_fail = false;

  std::vector<std::string> views;
  Answer expected;

  [[nodiscard]] std::optional<std::string> fault_in(const Answer& actual) const {
    if (!must_fail) {
      return difference(expected, actual, order);
    }
    if (!expected.error || !actual.error) {
      return "The query did not fail";
    }
    // The start of DuckDB's own words, past the kind of error.
    const std::string cause = expected.error->substr(expected.error->find(": ") + 2, 30);
    if (actual.error->find(cause) != std::string::npos) {
      return std::nullopt;
    }
    return "The query failed for another cause: " + *actual.error;
  }
};

Case parse_case(const std::string& name) {
  constexpr std::string_view kTable = "-- table: ";
  Case parsed;
  std::string preamble;
  std::string* section = &preamble;
  std::istringstream lines(read_file(cases_folder() / (name + ".sql")));
  for (std::string line; std::getline(lines, line);) {
    if (line.starts_with(kTable)) {
      parsed.tables.push_back({.name = line.substr(kTable.size()), .select = {}, .files = 5});
      section = &parsed.tables.back().select;
    } else if (line.starts_with("-- query")) {
      parsed.order = line.ends_with("ordered") ? Order::kSame : Order::kAny;
      parsed.must_fail = line.ends_with("error");
      section = &parsed.query;
    } else {
      *section += line + "\n";
    }
  }
  return parsed;
}

class Cases : public ::testing::TestWithParam<std::string> {
 protected:
  static void TearDownTestSuite() { sessions().clear(); }

  static Session& session(int segments) {
    return sessions().try_emplace(segments, segments, threads_for(segments)).first->second;
  }

 private:
  static std::map<int, Session>& sessions() {
    static std::map<int, Session> open;
    return open;
  }
};

// Writes the case's tables and finds its answer, once.
const Case& prepared(const std::string& name) {
  static const TempFolder data;
  static std::map<std::string, Case> cases;
  if (const auto found = cases.find(name); found != cases.end()) {
    return found->second;
  }
  Case made = parse_case(name);
  Reference reference;
  for (const TableSpec& table : made.tables) {
    reference.write(table, data.path() / name);
    made.views.push_back(parquet_view(table.name, data.path() / name / table.name));
  }
  made.expected = reference.run(made.query);
  return cases[name] = std::move(made);
}

TEST_P(Cases, MatchDuckDBUnderEveryStrategy) {
  const Case& tested = prepared(GetParam());
  for (const int segments : {1, 3, 8}) {
    for (const std::string& view : tested.views) {
      session(segments).execute(view);
    }
    for (const SettingValues& settings : every_strategy(segments)) {
      const auto fault = tested.fault_in(session(segments).run(tested.query, settings));
      ASSERT_FALSE(fault) << *fault << "\non " << segments << " segments, after " << settings.text() << "\n"
                          << session(segments).profile_text();
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Sql, Cases, ::testing::ValuesIn(case_names()), [](const auto& instance) {
  std::string name = instance.param;
  std::ranges::replace(name, '-', '_');
  return name;
});

using Runs = std::vector<std::pair<std::string, SettingValues>>;

void expect_right_on_mpi(const Runs& runs) {
  constexpr int kRanks = 3;
  MpiBatch batch;
  for (std::size_t i = 0; i < runs.size(); ++i) {
    const auto& [name, settings] = runs[i];
    if (i == 0 || name != runs[i - 1].first) {
      for (const std::string& view : prepared(name).views) {
        batch.add_statement(view);
      }
    }
    batch.add_query(prepared(name).query, settings);
  }
  const auto outcomes = batch.run(kRanks);
  for (std::size_t i = 0; i < outcomes.size(); ++i) {
    const auto& [name, settings] = runs[i];
    const auto fault = prepared(name).fault_in(outcomes[i].answer);
    EXPECT_FALSE(fault) << name << ": " << *fault << "\nafter " << settings.text();
  }
  if (!outcomes.back().answer.error) {
    EXPECT_EQ(outcomes.back().profile.segments, kRanks);
  }
}

TEST(CasesOnMpi, MatchDuckDBWithEachMotionAndEachPolicy) {
  Runs succeeding;
  for (const std::string& name : case_names()) {
    for (const SettingValues& settings : motion_strategies()) {
      // An error ends the program, so it needs a launch of its own.
      if (prepared(name).must_fail) {
        expect_right_on_mpi({{name, settings}});
      } else {
        succeeding.emplace_back(name, settings);
      }
    }
  }
  expect_right_on_mpi(succeeding);
}

}  // namespace
}  // namespace merganser::testing
