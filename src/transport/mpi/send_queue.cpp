#include "transport/mpi/send_queue.h"

#include <algorithm>
#include <utility>

#include "transport/mpi/session.h"

namespace merganser::transport::mpi {
namespace {

constexpr std::size_t kWindowFrames = 32;
constexpr std::size_t kWindowBytes = 4 * kPieceBytes;

}  // namespace

void SendQueue::push(Bytes message) {
  const std::size_t size = message.size();
  const Message& kept = messages_.emplace_back(size, std::move(message));
  if (size <= kPieceBytes) {
    frames_.push_back({.kind = FrameKind::kWhole, .data = kept.bytes.data(), .size = size});
  } else {
    frames_.push_back({.kind = FrameKind::kLength, .data = &kept.length, .size = sizeof kept.length});
    for (std::size_t at = 0; at < size; at += kPieceBytes) {
      frames_.push_back({.kind = FrameKind::kPiece, .data = &kept.bytes[at], .size = std::min(kPieceBytes, size - at)});
    }
  }
  frames_.back().ends_message = true;
}

void SendQueue::push_notice(FrameKind notice) { frames_.push_back({.kind = notice}); }

bool SendQueue::advance() {
  const bool finished = finish_frames();
  return start_frames() || finished;
}

bool SendQueue::finish_frames() {
  bool moved = false;
  while (frames_in_flight_ > 0) {
    Frame& frame = frames_.front();
    int done = 0;
    check(MPI_Test(&frame.request, &done, MPI_STATUS_IGNORE));
    if (done == 0) {
      break;
    }
    moved |= !is_notice(frame.kind);
    --frames_in_flight_;
    bytes_in_flight_ -= frame.size;
    if (frame.ends_message) {
      messages_.pop_front();
    }
    frames_.pop_front();
  }
  return moved;
}

bool SendQueue::start_frames() {
  bool moved = false;
  while (frames_in_flight_ < std::min(frames_.size(), kWindowFrames) && bytes_in_flight_ < kWindowBytes) {
    Frame& frame = frames_[frames_in_flight_++];
    bytes_in_flight_ += frame.size;
    moved |= !is_notice(frame.kind);
    check(MPI_Issend(frame.data, static_cast<int>(frame.size), MPI_BYTE, peer_, tag_of(frame.kind, lane_), world_,
                     &frame.request));
  }
  return moved;
}

}  // namespace merganser::transport::mpi
