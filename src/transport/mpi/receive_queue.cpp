#include "transport/mpi/receive_queue.h"

#include <cstdint>
#include <stdexcept>
#include <utility>

#include "transport/mpi/session.h"

namespace merganser::transport::mpi {

void ReceiveQueue::accept(MPI_Message frame, FrameKind kind, std::size_t size) {
  if (kind == FrameKind::kLength) {
    std::uint64_t length = 0;
    // A frame this small arrives with its envelope, so the call does not wait.
    check(MPI_Mrecv(&length, sizeof length, MPI_BYTE, &frame, MPI_STATUS_IGNORE));
    begin_message(length);
    return;
  }
  if (kind == FrameKind::kWhole) {
    begin_message(size);
  }
  if (messages_.empty() || size > missing_bytes_) {
    throw std::runtime_error("a piece does not fit its message");
  }

  Bytes& message = messages_.back();
  std::uint8_t* destination = message.data() + (message.size() - missing_bytes_);
  missing_bytes_ -= size;
  frames_.push_back({.ends_message = missing_bytes_ == 0});
  check(MPI_Imrecv(destination, static_cast<int>(size), MPI_BYTE, &frame, &frames_.back().request));
}

void ReceiveQueue::begin_message(std::size_t length) {
  if (missing_bytes_ != 0) {
    throw std::runtime_error("a message began before the last one ended");
  }
  messages_.emplace_back(length);
  missing_bytes_ = length;
}

bool ReceiveQueue::advance(const std::function<void(Bytes)>& deliver) {
  bool moved = false;
  while (!frames_.empty()) {
    int done = 0;
    check(MPI_Test(&frames_.front().request, &done, MPI_STATUS_IGNORE));
    if (done == 0) {
      break;
    }
    moved = true;
    if (frames_.front().ends_message) {
      deliver(std::move(messages_.front()));
      messages_.pop_front();
    }
    frames_.pop_front();
  }
  return moved;
}

}  // namespace merganser::transport::mpi
