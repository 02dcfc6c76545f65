// One segment's end of a network whose messages Python carries.
#pragma once

#include <condition_variable>
#include <deque>
#include <map>
#include <memory>
#include <mutex>
#include <utility>
#include <vector>

#include "transport/mailbox.h"
#include "transport/transport.h"

namespace merganser::python {

// Thread-safe, and never needs the GIL. The engine fills the outboxes through transport(), and Python empties them.
class Link : public std::enable_shared_from_this<Link> {
 public:
  Link(int segment, int segment_count, int segments_on_machine, MachineShare resources)
      : segment_(segment),
        segment_count_(segment_count),
        segments_on_machine_(segments_on_machine),
        resources_(resources) {}

  [[nodiscard]] std::unique_ptr<Transport> transport();
  [[nodiscard]] transport::Mailbox& inbox() { return inbox_; }

  struct Address {
    int to = 0;
    Lane lane = Lane::kControl;
    auto operator<=>(const Address&) const = default;
  };
  // Waits until some peer has messages on a lane that is free, and takes all of them. That lane is then busy until
  // delivered() is called, which keeps its messages in order. No messages means that the link has stopped.
  [[nodiscard]] std::pair<Address, std::vector<Bytes>> take();
  void delivered(Address address);
  void stop();

 private:
  class End;
  struct Outbox {
    std::vector<Bytes> messages;
    bool is_busy = false;
  };

  void send(int to, Lane lane, Bytes message);

  const int segment_;
  const int segment_count_;
  const int segments_on_machine_;
  const MachineShare resources_;
  transport::Mailbox inbox_;

  std::mutex mutex_;  // guards all below
  std::map<Address, Outbox> outboxes_;
  std::deque<Address> ready_;  // the free lanes that have messages
  std::condition_variable changed_;
  bool stopped_ = false;
};

}  // namespace merganser::python
