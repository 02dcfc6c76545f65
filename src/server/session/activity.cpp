#include "server/session/activity.h"

#include "merganser/error.h"
#include "server/limits.h"
#include "utf8proc_wrapper.hpp"

namespace merganser::server {
namespace {

std::string shortened(std::string_view text) {
  std::string kept(text.substr(0, kRememberedSqlBytes));
  duckdb::Utf8Proc::MakeValid(kept.data(), kept.size());
  return kept;
}

}  // namespace

void Activity::set_limit(std::optional<std::size_t> most_running) {
  const std::scoped_lock lock(mutex_);
  limit_ = most_running.value_or(automatic_limit_);
  admit_waiting();
}

void Activity::admit_waiting() {
  while (!waiting_.empty() && admitted_.size() < limit_) {
    const auto next = waiting_.extract(waiting_.begin());
    admitted_.insert(next.key());
    next.mapped()->notify_one();
  }
}

std::vector<QueryRecord> Activity::list(const std::optional<std::string>& user) const {
  std::vector<QueryRecord> records;
  const auto add = [&](const QueryRecord& record) {
    if (!user || record.user == *user) {
      records.push_back(record);
    }
  };
  const std::scoped_lock lock(mutex_);
  std::ranges::for_each(ended_, add);
  for (const auto& [id, record] : open_) {
    add(record);
  }
  std::ranges::sort(records, {}, &QueryRecord::id);
  return records;
}

Activity::Ticket::Ticket(Activity& activity, QueryRecord record) : activity_(activity) {
  record.sql = shortened(record.sql);
  const std::scoped_lock lock(activity_.mutex_);
  id_ = record.id = ++activity_.last_id_;
  activity_.open_.emplace(id_, std::move(record));
}

void Activity::Ticket::start(const Session& session, bool skips_queue) {
  std::unique_lock lock(activity_.mutex_);
  if (!skips_queue) {
    std::condition_variable admitted;
    activity_.waiting_.emplace(id_, &admitted);
    activity_.admit_waiting();
    while (!activity_.admitted_.contains(id_)) {
      if (session.is_interrupted()) {
        activity_.waiting_.erase(id_);
        throw InterruptedError("Interrupted");
      }
      admitted.wait_for(lock, kWatchInterval);
    }
  }
  QueryRecord& record = activity_.open_.at(id_);
  record.state = "running";
  record.start = std::chrono::system_clock::now();
}

void Activity::Ticket::give_up_turn() {
  const std::scoped_lock lock(activity_.mutex_);
  activity_.admitted_.erase(id_);
  activity_.admit_waiting();
}

void Activity::Ticket::end(std::string_view state, std::optional<std::string> error,
                           std::shared_ptr<const Profile> profile) {
  give_up_turn();
  if (profile && profile->sql.size() > kRememberedSqlBytes) {
    auto smaller = std::make_shared<Profile>(*profile);
    shortened(profile->sql).swap(smaller->sql);
    profile = std::move(smaller);
  }
  const std::scoped_lock lock(activity_.mutex_);
  auto open = activity_.open_.extract(id_);
  if (!open) {
    return;
  }
  QueryRecord& record = activity_.ended_.emplace_back(std::move(open.mapped()));
  record.state = state;
  record.end = std::chrono::system_clock::now();
  record.error = error ? std::optional(shortened(*error)) : std::nullopt;
  record.profile = std::move(profile);
  if (activity_.ended_.size() > kRememberedQueries) {
    activity_.ended_.pop_front();
  }
}

}  // namespace merganser::server
