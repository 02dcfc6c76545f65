// This rank's traffic with one peer, and what it knows of that peer's health.
//
// Closing takes two notices each way. kLeaving follows an end's last message. Heartbeats go on until both ends are
// leaving, so a rank that waits for a slow peer still notices a dead one. kLast then follows the last heartbeat,
// and so MPI is finalised with no frame unmatched.
#pragma once

#include <mpi.h>

#include <chrono>
#include <optional>
#include <string>

#include "transport/mailbox.h"
#include "transport/mpi/receive_queue.h"
#include "transport/mpi/send_queue.h"

namespace merganser::transport::mpi {

using Clock = std::chrono::steady_clock;

// For the progress thread alone.
class Link {
 public:
  Link(MPI_Comm world, int peer, Clock::duration timeout, Mailbox& mailbox);

  void send(Lane lane, Bytes message);
  // Takes a frame that a probe has matched. Returns whether it belongs to a message.
  bool accept(MPI_Message frame, const MPI_Status& status);
  // Returns whether any message moved.
  bool advance();
  // Sends the notices that are due. Returns the cause if the peer is lost.
  [[nodiscard]] std::optional<std::string> pass_time(Clock::duration elapsed);
  // Starts to close. Nothing may be sent afterwards.
  void leave();

  [[nodiscard]] bool is_transferring() const;
  [[nodiscard]] bool is_closed() const;

 private:
  // How far one end has got with closing.
  enum class Phase : std::uint8_t { kOpen, kFlushing, kLeaving, kDone };
  struct Queues {
    Lane lane;
    SendQueue out;
    ReceiveQueue in;
  };

  Queues& queues(Lane lane) { return lane == Lane::kControl ? control_ : bulk_; }
  bool advance(Queues& queues);
  void send_due_notices();
  void report_desertion(Clock::duration elapsed);

  int peer_;
  Clock::duration timeout_;
  Mailbox* mailbox_;
  Queues control_;
  Queues bulk_;
  Phase own_phase_ = Phase::kOpen;
  Phase peer_phase_ = Phase::kOpen;
  Clock::duration since_heard_{};
  Clock::duration since_heartbeat_{};
  Clock::duration since_peer_left_{};
};

}  // namespace merganser::transport::mpi
