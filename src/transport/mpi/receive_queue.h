// The messages that one lane is receiving from one peer.
#pragma once

#include <mpi.h>

#include <cstddef>
#include <deque>
#include <functional>

#include "transport/mpi/frame.h"

namespace merganser::transport::mpi {

class ReceiveQueue {
 public:
  // Starts to receive a frame that an MPI probe has matched. The frame must not be a notice.
  void accept(MPI_Message frame, FrameKind kind, std::size_t size);
  // Passes on finished messages in the order sent. Returns whether a frame was finished.
  bool advance(const std::function<void(Bytes)>& deliver);

  [[nodiscard]] bool empty() const { return messages_.empty(); }

 private:
  struct Frame {
    MPI_Request request = MPI_REQUEST_NULL;
    bool ends_message = false;
  };

  void begin_message(std::size_t length);

  std::deque<Bytes> messages_;
  std::deque<Frame> frames_;
  std::size_t missing_bytes_ = 0;  // the bytes of the newest message whose frames are not yet matched
};

}  // namespace merganser::transport::mpi
