// A frame is one MPI message. All frames share one communicator, so a peer's frames are matched in the order sent.
//
// A short message is one kWhole frame. A long message is a kLength frame followed by kPiece frames: a message of 1.25
// MiB, for example, has pieces of 512, 512 and 256 KiB. Pieces are sent from the sender's buffer straight into the
// receiver's. They keep every count within MPI's int, let control frames slip in between them, and show on a slow link
// that the sender is alive.
#pragma once

#include <cstddef>
#include <cstdint>

#include "transport/transport.h"

namespace merganser::transport::mpi {

inline constexpr std::size_t kPieceBytes = std::size_t{512} << 10;

enum class FrameKind : std::uint8_t {
  kWhole,
  kLength,
  kPiece,
  // The remaining kinds are notices, which are empty and use the control lane.
  kHeartbeat,
  kLeaving,  // the sender has no more messages
  kLast,     // both ends are leaving, and the sender has no more frames
};

constexpr bool is_notice(FrameKind kind) { return kind >= FrameKind::kHeartbeat; }

constexpr int tag_of(FrameKind kind, Lane lane) { return (static_cast<int>(kind) * 2) + static_cast<int>(lane); }
constexpr FrameKind kind_of(int tag) { return static_cast<FrameKind>(tag / 2); }
constexpr Lane lane_of(int tag) { return static_cast<Lane>(tag % 2); }

}  // namespace merganser::transport::mpi
