#include "transport/mpi/link.h"

#include <cstddef>
#include <format>
#include <utility>

#include "transport/mpi/session.h"

namespace merganser::transport::mpi {
namespace {

constexpr int kHeartbeatsPerTimeout = 8;

}  // namespace

Link::Link(MPI_Comm world, int peer, Clock::duration timeout, Mailbox& mailbox)
    : peer_(peer),
      timeout_(timeout),
      mailbox_(&mailbox),
      control_{.lane = Lane::kControl, .out = {world, peer, Lane::kControl}, .in = {}},
      bulk_{.lane = Lane::kBulk, .out = {world, peer, Lane::kBulk}, .in = {}},
      // The first heartbeat goes at once, so that MPI has connected the pair before a query needs it.
      since_heartbeat_(timeout) {}

void Link::send(Lane lane, Bytes message) { queues(lane).out.push(std::move(message)); }

bool Link::accept(MPI_Message frame, const MPI_Status& status) {
  since_heard_ = {};
  const FrameKind kind = kind_of(status.MPI_TAG);
  if (is_notice(kind)) {
    check(MPI_Mrecv(nullptr, 0, MPI_BYTE, &frame, MPI_STATUS_IGNORE));
    if (kind == FrameKind::kLeaving) {
      peer_phase_ = Phase::kLeaving;
    }
    if (kind == FrameKind::kLast) {
      peer_phase_ = Phase::kDone;
    }
    return false;
  }
  int size = 0;
  check(MPI_Get_count(&status, MPI_BYTE, &size));
  queues(lane_of(status.MPI_TAG)).in.accept(frame, kind, static_cast<std::size_t>(size));
  return true;
}

bool Link::advance() {
  const bool control_moved = advance(control_);
  return advance(bulk_) || control_moved;
}

bool Link::advance(Queues& queues) {
  const bool sent = queues.out.advance();
  const bool received =
      queues.in.advance([&](Bytes message) { mailbox_->deliver(peer_, queues.lane, std::move(message)); });
  if (received) {
    since_heard_ = {};
  }
  return sent || received;
}

std::optional<std::string> Link::pass_time(Clock::duration elapsed) {
  if (is_closed()) {
    return std::nullopt;
  }
  since_heard_ += elapsed;
  since_heartbeat_ += elapsed;
  send_due_notices();
  report_desertion(elapsed);
  if (since_heard_ <= timeout_) {
    return std::nullopt;
  }
  return std::format("nothing was heard from it for {:g} s: it is frozen, or its link is down",
                     std::chrono::duration<double>(timeout_).count());
}

void Link::send_due_notices() {
  if (own_phase_ == Phase::kFlushing && !control_.out.has_messages() && !bulk_.out.has_messages()) {
    control_.out.push_notice(FrameKind::kLeaving);
    own_phase_ = Phase::kLeaving;
  }
  if (own_phase_ == Phase::kLeaving && peer_phase_ != Phase::kOpen) {
    control_.out.push_notice(FrameKind::kLast);
    own_phase_ = Phase::kDone;
  }
  if (own_phase_ != Phase::kDone && control_.out.empty() && since_heartbeat_ >= timeout_ / kHeartbeatsPerTimeout) {
    control_.out.push_notice(FrameKind::kHeartbeat);
    since_heartbeat_ = {};
  }
}

// Reports a peer that left over a timeout ago while this rank is still working. Ranks normally stop at about the same
// time, and a rank that stops alone would leave the others waiting for its answers.
void Link::report_desertion(Clock::duration elapsed) {
  if (own_phase_ != Phase::kOpen || peer_phase_ == Phase::kOpen || since_peer_left_ > timeout_) {
    return;
  }
  since_peer_left_ += elapsed;
  if (since_peer_left_ > timeout_) {
    mailbox_->report_failure(peer_, "it has left the job");
  }
}

void Link::leave() {
  if (own_phase_ == Phase::kOpen) {
    own_phase_ = Phase::kFlushing;
  }
}

bool Link::is_transferring() const {
  return control_.out.has_messages() || bulk_.out.has_messages() || !control_.in.empty() || !bulk_.in.empty();
}

bool Link::is_closed() const {
  return own_phase_ == Phase::kDone && peer_phase_ == Phase::kDone && control_.out.empty() && !is_transferring();
}

}  // namespace merganser::transport::mpi
