// One query's holds on one segment, and that segment's end of every motion of the query.
//
// Readers pull: nothing is sent that was not asked for, so nothing piles up. The segment serves sealed holds on threads
// that do nothing else, so no reader can wait for ever.
#pragma once

#include <map>
#include <memory>
#include <mutex>

#include "duck/cancellation.h"
#include "exec/hold/hold.h"
#include "protocol/messages.h"
#include "transport/transport.h"

namespace merganser {

class FetchWindow;

// Any thread may call any member.
class Exchange {
 public:
  Exchange(Transport& transport, QueryId query, const Cancellation& cancellation);

  [[nodiscard]] int segment() const { return transport_.segment(); }
  [[nodiscard]] int segment_count() const { return transport_.segment_count(); }

  void put(HoldId id, std::shared_ptr<Hold> hold);
  [[nodiscard]] std::shared_ptr<Hold> hold(HoldId id) const;
  void drop(HoldId id);
  void drop_all();

  // Opens the rows that `read` gives this segment. `moved`, if given, counts the bytes that come from other segments.
  [[nodiscard]] std::unique_ptr<SliceSource> open(const HoldRead& read, std::atomic<std::uint64_t>* moved = nullptr);
  // Opens only those of the rows that one segment holds, in their order.
  [[nodiscard]] std::unique_ptr<SliceSource> open_owner(const HoldRead& read, int owner,
                                                        std::atomic<std::uint64_t>* moved = nullptr);
  // How motions divide rows among the segments. They are even until this is called.
  void set_weights(adapt::Weights weights);
  [[nodiscard]] adapt::Weights weights() const;

  void compress_replies(bool compresses) { compresses_ = compresses; }
  [[nodiscard]] std::uint64_t bytes_received() const { return bytes_received_; }

  // Cuts the blocks that another segment has asked for, and sends them. This may read from disk.
  void serve(int reader, const Fetch& fetch) const;
  // This does not block, so a transport's handler may call it.
  void on_reply(FetchReply reply, Bytes blocks);
  // Makes waiting readers look at the cancellation.
  void wake_readers();

 private:
  friend class HoldReader;
  std::shared_ptr<FetchWindow> add_reader(std::vector<std::pair<int, Fetch>> lanes, std::size_t window);

  Transport& transport_;
  QueryId query_;
  const Cancellation& cancellation_;
  std::atomic<std::uint64_t> bytes_received_{0};
  std::atomic<bool> compresses_{false};

  mutable std::mutex mutex_;  // guards the members below
  std::map<HoldId, std::shared_ptr<Hold>> holds_;
  std::map<std::uint64_t, std::weak_ptr<FetchWindow>> readers_;
  std::uint64_t last_reader_ = 0;
  adapt::Weights weights_;
};

}  // namespace merganser
