// merganser-fuzz: random queries on random clusters, compared whole with one DuckDB. See docs/testing.md.
#include <CLI/CLI.hpp>
#include <chrono>
#include <exception>
#include <iostream>
#include <optional>
#include <random>

#include "fuzz/fill.h"
#include "fuzz/last_words.h"
#include "fuzz/round.h"
#include "fuzz/tally.h"

namespace merganser::fuzz {
namespace {

using Kind = Finding::Kind;

constexpr std::uint64_t kQueriesPerRound = 80;

struct Arguments {
  std::uint64_t seed = std::random_device{}();
  std::uint64_t first = 0;
  std::optional<std::uint64_t> queries;
  std::optional<double> seconds;
  std::optional<int> segments;
  std::uint64_t failures = 1;
  bool verbose = false;
};

Finding attempt(Round& round, const Trial& trial) {
  try {
    return round.run(trial);
  } catch (const std::exception& error) {
    return {.kind = Kind::kDifferent, .detail = error.what()};
  }
}

// Query n depends only on the seed and n, so it can be repeated without those before it.
Finding run_query(Round& round, const Arguments& arguments, std::uint64_t number) {
  Dice dice(arguments.seed, (2 * number) + 1);
  const Trial trial = round.random_trial(dice);
  const std::string account =
      fill("Repeat with: ./dev fuzz --seed $0 --first $1 --queries 1$5\n$2$3\n$4;\n",
           {std::to_string(arguments.seed), std::to_string(number), round.description(), trial.settings.text(),
            trial.query.sql, arguments.segments ? " --segments " + std::to_string(*arguments.segments) : ""});
  set_last_words(account);
  Finding finding = attempt(round, trial);
  if (finding.kind == Kind::kDifferent || arguments.verbose) {
    std::cout << '\n'
              << account << (finding.kind == Kind::kDifferent ? "DIFFERENT: " : "") << finding.detail << '\n'
              << std::flush;
  }
  return finding;
}

int fuzz(const Arguments& arguments) {
  const auto start = std::chrono::steady_clock::now();
  const auto elapsed = [&] { return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count(); };
  std::cout << "Seed " << arguments.seed << '\n' << std::flush;
  Tally tally;
  std::optional<Round> round;
  std::uint64_t done = 0;
  while (done != arguments.queries && !(arguments.seconds && elapsed() >= *arguments.seconds) &&
         tally.count(Kind::kDifferent) < arguments.failures) {
    const std::uint64_t number = arguments.first + done++;
    if (!round || number % kQueriesPerRound == 0) {
      round.emplace(Dice(arguments.seed, 2 * (number / kQueriesPerRound)), arguments.segments);
    }
    const Finding finding = run_query(*round, arguments, number);
    tally.add(finding);
    // One failure must not spoil the connection for the queries after it.
    if (finding.kind == Kind::kDifferent) {
      round.reset();
    }
  }
  std::cout << done << " queries in " << static_cast<int>(elapsed()) << " s: ";
  tally.print(std::cout);
  if (done >= kQueriesPerRound && tally.count(Kind::kRefusedByDuckDB) * 10 > done) {
    std::cout << "DuckDB refused over a tenth of the queries. Run with --verbose to see why.\n";
    return 1;
  }
  return tally.count(Kind::kDifferent) == 0 ? 0 : 1;
}

}  // namespace
}  // namespace merganser::fuzz

int main(int argc, char** argv) try {
  merganser::fuzz::Arguments arguments;
  CLI::App app("Runs random queries on random clusters, and compares each answer with DuckDB's.", "merganser-fuzz");
  app.add_option("--seed", arguments.seed, "Fixes every table, query and setting; random by default");
  app.add_option("--first", arguments.first, "The number of the first query");
  app.add_option("--queries", arguments.queries, "Stops after this many");
  app.add_option("--seconds", arguments.seconds, "Stops after this long; 60 if --queries is not given")
      ->check(CLI::PositiveNumber);
  app.add_option("--segments", arguments.segments, "The size of every cluster; 1 to 8 at random by default")
      ->check(CLI::PositiveNumber);
  app.add_option("--failures", arguments.failures, "Stops after this many differences; 1 by default")
      ->check(CLI::PositiveNumber);
  app.add_flag("--verbose", arguments.verbose, "Prints every query");
  CLI11_PARSE(app, argc, argv);
  if (!arguments.queries && !arguments.seconds) {
    arguments.seconds = 60;
  }
  return merganser::fuzz::fuzz(arguments);
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
