// The messages and notices that one lane has yet to send to one peer.
#pragma once

#include <mpi.h>

#include <cstddef>
#include <cstdint>
#include <deque>

#include "transport/mpi/frame.h"

namespace merganser::transport::mpi {

// Frames go out by MPI_Issend, which completes only once the receiver has taken the frame, and only a limited window of
// frames is in flight. So nothing piles up at a stalled receiver, and the other lane waits behind one window at most.
class SendQueue {
 public:
  SendQueue(MPI_Comm world, int peer, Lane lane) : world_(world), peer_(peer), lane_(lane) {}

  void push(Bytes message);
  void push_notice(FrameKind notice);
  // Returns whether a frame of a message was started or finished.
  bool advance();

  [[nodiscard]] bool empty() const { return frames_.empty(); }
  [[nodiscard]] bool has_messages() const { return !messages_.empty(); }

 private:
  struct Message {
    std::uint64_t length;  // a kLength frame sends this field
    Bytes bytes;
  };
  struct Frame {
    FrameKind kind;
    const void* data = nullptr;
    std::size_t size = 0;
    bool ends_message = false;
    MPI_Request request = MPI_REQUEST_NULL;
  };

  bool finish_frames();
  bool start_frames();

  MPI_Comm world_;
  int peer_;
  Lane lane_;
  std::deque<Message> messages_;
  std::deque<Frame> frames_;  // the frames in flight come first
  std::size_t frames_in_flight_ = 0;
  std::size_t bytes_in_flight_ = 0;
};

}  // namespace merganser::transport::mpi
