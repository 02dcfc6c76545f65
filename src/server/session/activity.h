// The statements of all sessions: whose turn it is, which ones run, and how the recent ones ended.
#pragma once

#include <chrono>
#include <condition_variable>
#include <deque>
#include <map>
#include <memory>
#include <mutex>
#include <set>

#include "client/session.h"

namespace merganser::server {

struct QueryRecord {
  std::uint64_t id = 0;
  std::int32_t session = 0;
  std::string user{};
  std::string sql{};
  std::string_view state = "queued";
  std::chrono::system_clock::time_point arrival = std::chrono::system_clock::now();
  std::optional<std::chrono::system_clock::time_point> start{};
  std::optional<std::chrono::system_clock::time_point> end{};
  std::optional<std::string> error{};
  std::shared_ptr<const Profile> profile{};
};

// Any thread may call any member.
class Activity {
 public:
  explicit Activity(std::size_t automatic_limit) : automatic_limit_(automatic_limit), limit_(automatic_limit) {}

  void set_limit(std::optional<std::size_t> most_running);
  // All users' if `user` is empty.
  [[nodiscard]] std::vector<QueryRecord> list(const std::optional<std::string>& user) const;

  // Lists one statement. If it is destroyed before end(), the statement counts as cancelled.
  class Ticket {
   public:
    Ticket(Activity& activity, QueryRecord record);
    Ticket(const Ticket&) = delete;
    Ticket& operator=(const Ticket&) = delete;
    Ticket(Ticket&&) = delete;
    Ticket& operator=(Ticket&&) = delete;
    ~Ticket() { end("cancelled", std::nullopt, nullptr); }

    // Waits, first come first served, unless `skips_queue`. Throws InterruptedError if the session is interrupted.
    void start(const Session& session, bool skips_queue);
    // Lets the next statement start, so that a client that reads slowly holds nobody up.
    void give_up_turn();
    // Only the first call counts.
    void end(std::string_view state, std::optional<std::string> error, std::shared_ptr<const Profile> profile);

   private:
    Activity& activity_;
    std::uint64_t id_;
  };

 private:
  void admit_waiting();

  mutable std::mutex mutex_;
  std::size_t automatic_limit_;
  std::size_t limit_;
  std::uint64_t last_id_ = 0;
  std::map<std::uint64_t, QueryRecord> open_;
  std::map<std::uint64_t, std::condition_variable*> waiting_;
  std::set<std::uint64_t> admitted_;
  std::deque<QueryRecord> ended_;
};

// Adds merganser_queries() to the session, with the statements of `user`, or of all.
void install_query_listing(const Activity& activity, std::optional<std::string> user, Session& session);

}  // namespace merganser::server
