#include "sql/scenario.h"

#include <gtest/gtest.h>

#include <stdexcept>

namespace merganser::testing {

Scenario::Scenario(const std::vector<TableSpec>& tables) {
  for (const TableSpec& table : tables) {
    reference_.write(table, data_.path());
  }
}

Session& Scenario::session(int segments) {
  return sessions_.try_emplace(segments, segments, 1, data_.path()).first->second;
}

Profile Scenario::check(int segments, const std::string& sql, const SettingValues& settings, Order order) {
  if (!answers_.contains(sql)) {
    answers_[sql] = reference_.run(sql);
  }
  const auto fault = difference(answers_[sql], session(segments).run(sql, balancing("off") | settings), order);
  EXPECT_FALSE(fault) << *fault << "\n" << settings.text() << sql << "\n" << session(segments).profile_text();
  return session(segments).profile();
}

JoinProfile Scenario::check_join(int segments, const std::string& sql, const SettingValues& settings) {
  const Profile profile = check(segments, sql, settings);
  if (profile.joins.size() != 1) {
    throw std::runtime_error("Expected one join in " + sql + "\n" + session(segments).profile_text());
  }
  return profile.joins.front();
}

std::string checksum_of(const std::string& l, const std::string& type, const std::string& r,
                        const std::string& condition) {
  const bool emits_pairs = type != "SEMI" && type != "ANTI";
  return std::string("SELECT count(*), sum(hash(l.id") + (emits_pairs ? ", r.id" : "") + ")) FROM " + l + " l " + type +
         " JOIN " + r + " r ON " + condition;
}

}  // namespace merganser::testing
