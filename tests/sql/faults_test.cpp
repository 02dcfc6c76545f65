// Runs each script of tests/sql/faults, which states its right rows. No DuckDB is asked, as it gets them wrong.
//
// A blank line ends a statement. Lines that start with "=> " are its rows, in any order, or "error: " and a part of
// its message. A statement with no such line must only succeed.
#include <gmock/gmock.h>

#include <sstream>

#include "support/files.h"
#include "support/session.h"

namespace merganser::testing {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kRowMark = "=> ";
constexpr std::string_view kErrorMark = "error: ";

struct Step {
  std::string sql;
  std::vector<std::string> rows;
};

std::vector<Step> steps_of(const fs::path& script) {
  std::vector<Step> steps(1);
  std::istringstream text(read_file(script));
  for (std::string line; std::getline(text, line);) {
    if (line.empty()) {
      steps.emplace_back();
    } else if (line.starts_with(kRowMark)) {
      steps.back().rows.push_back(line.substr(kRowMark.size()));
    } else {
      steps.back().sql += line + '\n';
    }
  }
  return steps;
}

std::vector<std::string> lines_of(const Answer& answer) {
  std::vector<std::string> lines;
  for (const Row& row : answer.rows) {
    std::string& line = lines.emplace_back();
    for (const auto& cell : row) {
      line += (&cell == row.data() ? "" : " | ") + cell.value_or("NULL");
    }
  }
  return lines;
}

void check(const Step& step, const Answer& answer) {
  SCOPED_TRACE(step.sql);
  if (!step.rows.empty() && step.rows[0].starts_with(kErrorMark)) {
    EXPECT_THAT(answer.error.value_or(""), ::testing::HasSubstr(step.rows[0].substr(kErrorMark.size())));
    return;
  }
  ASSERT_EQ(answer.error, std::nullopt);
  if (!step.rows.empty()) {
    EXPECT_THAT(lines_of(answer), ::testing::UnorderedElementsAreArray(step.rows));
  }
}

class Faults : public ::testing::TestWithParam<fs::path> {};

TEST_P(Faults, AreGuardedAgainst) {
  for (const int segments : {1, 3}) {
    for (const bool stores : {false, true}) {
      SCOPED_TRACE(std::to_string(segments) + " segments, with tables " + (stores ? "stored" : "in memory"));
      const TempFolder data;
      Session session(segments, segments == 1 ? 2 : 1, stores ? data.path() : fs::path());
      for (const Step& step : steps_of(GetParam())) {
        check(step, session.run(step.sql));
      }
    }
  }
}

std::string name_of_script(const ::testing::TestParamInfo<fs::path>& script) {
  std::string name = script.param.stem();
  std::ranges::replace(name, '-', '_');
  return name;
}

INSTANTIATE_TEST_SUITE_P(, Faults,
                         ::testing::ValuesIn(sorted_files(fs::path(MERGANSER_SOURCE_DIR) / "tests/sql/faults")),
                         name_of_script);

}  // namespace
}  // namespace merganser::testing
