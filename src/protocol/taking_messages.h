// How rows of a scan pass from a segment that is behind to one that is nearly done. They pass through the coordinator:
//
//   taker ── WantRows ──► coordinator ── YieldRows ──► owner
//   taker ◄── GrantedRows ── coordinator ◄── YieldedRows ── owner
#pragma once

#include "protocol/file_share.h"

namespace merganser {

using QueryId = std::uint64_t;

struct ScanName {
  std::uint64_t command = 0;  // the number of the command that runs its stage
  std::uint32_t scan = 0;
  void fields(auto& io) { io(command, scan); }
};

struct WantRows {
  QueryId query = 0;
  ScanName name{};
  std::uint64_t rows_left = 0;  // that the taker has not begun
  void fields(auto& io) { io(query, name, rows_left); }
};

struct YieldRows {
  QueryId query = 0;
  ScanName name{};
  std::uint64_t takers_rows = 0;
  double takers_part = 0;  // of the rows that the two have left
  // Fewer rows than this, or rows that the owner would read sooner than this, are not worth moving.
  std::uint64_t fewest_rows = 1;
  double least_seconds = 0;
  void fields(auto& io) { io(query, name, takers_rows, takers_part, fewest_rows, least_seconds); }
};

struct YieldedRows {
  QueryId query = 0;
  ScanName name{};
  std::vector<FileShare> files{};  // The owner will never read these.
  std::uint64_t rows_left = 0;
  void fields(auto& io) { io(query, name, files, rows_left); }
};

// Every WantRows gets one, which may have no files.
struct GrantedRows {
  QueryId query = 0;
  ScanName name{};
  std::vector<FileShare> files{};
  void fields(auto& io) { io(query, name, files); }
};

}  // namespace merganser
