// This rank's traffic with one peer, and what this rank knows of the peer's health.
//
// To close a link, each end sends two notices. An end sends kLeaving after its last message. Heartbeats go on until
// both ends are leaving, so that a rank that waits for a slow peer still notices a dead one. Each end then sends kLast
// after its last heartbeat, so that no frame is left unmatched when MPI is finalised.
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

// Only the progress thread may use a link.
class Link {
 public:
  Link(MPI_Comm world, int peer, Clock::duration timeout, Mailbox& mailbox);

  void send(Lane lane, Bytes message);
  // Takes a frame that an MPI probe has matched. Returns true if the frame is part of a message, and false for a
  // notice.
  bool accept(MPI_Message frame, const MPI_Status& status);
  // Advances the sends and receives of both lanes. Returns whether any part of a message moved.
  bool advance();
  // Sends the notices that are due. Returns the cause if the peer is lost.
  [[nodiscard]] std::optional<std::string> pass_time(Clock::duration elapsed);
  // Starts to close the link. Nothing may be sent afterwards.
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
