// The messages between the coordinator and the segments, and between a reader and a hold's owner.
// Every message but Shutdown carries the id of its query, so any number of queries can use one transport.
#pragma once

#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "adapt/segment_speeds.h"
#include "base/wire.h"
#include "protocol/debug_fault.h"
#include "protocol/hold_spec.h"
#include "protocol/join_spec.h"
#include "protocol/key_filter_spec.h"
#include "protocol/session_change.h"
#include "protocol/taking_messages.h"
#include "protocol/write_request.h"

namespace merganser {

using JoinId = std::uint32_t;  // from 1; work that belongs to no join of the profile has 0
using CounterId = std::uint32_t;

// The OR of every segment's matches for one join.
struct FoldedMatches {
  JoinId join = 0;
  std::vector<MatchWord> words{};

  void fields(auto& io) { io(join, words); }
};

// Only starts the query on the segment, which applies the session's settings.
struct StartOnly {
  void fields(auto& /*io*/) {}
};

struct RunStage {
  Bytes plan{};
  std::vector<KeyFilterSpec> filters{};
  HoldId output = 0;
  HoldSpec spec{};
  // Run the plan again into the same hold, with this join replaced by the outcomes of its copied rows.
  std::optional<FoldedMatches> settle{};
  StageShare share{};

  void fields(auto& io) { io(plan, filters, output, spec, settle, share); }
};

struct FilterRequest {
  std::uint32_t column = 0;
  KeyFilterSpec filter{};  // with no words yet
  std::uint64_t word_count = 0;

  void fields(auto& io) { io(column, filter, word_count); }
};

struct FillFilters {
  HoldId hold = 0;
  std::vector<FilterRequest> requests{};

  void fields(auto& io) { io(hold, requests); }
};

struct WriteFiles {
  HoldId hold = 0;
  WriteRequest request{};
  std::uint64_t rows = 0;  // on all segments

  void fields(auto& io) { io(hold, request, rows); }
};

// A hold, and the start of the paths of its files in the exchange folder. Each segment has one.
struct SavedHold {
  HoldId hold = 0;
  std::string path{};
  [[nodiscard]] std::string path_on(int segment) const { return path + '-' + std::to_string(segment) + ".hold"; }
  void fields(auto& io) { io(hold, path); }
};

struct LoadHolds {
  std::vector<SavedHold> holds{};
  void fields(auto& io) { io(holds); }
};

// What a segment must have done to its DuckDB before it works for a query.
struct SessionChanges {
  // Changes to the whole database, such as memory_limit or a secret, form one list that all sessions share.
  std::uint64_t first_shared = 0;  // the place of `shared` in that list
  std::vector<SessionChange> shared{};
  std::vector<SettingChange> own{};  // all settings of the query's own session. Only its first command has them.

  void fields(auto& io) { io(first_shared, shared, own); }
};

// The coordinator sends this to every segment. Each answers with a summary, if one is wanted, and then with Done.
struct Command {
  QueryId query = 0;
  std::uint64_t number = 0;  // from 1, within the query
  std::uint32_t stage = 0;
  SessionChanges changes{};
  adapt::Weights weights{};
  std::vector<SavedHold> to_save{};  // in the background, even if they are released meanwhile
  std::vector<HoldId> released{};
  bool force_spill = false;
  bool compress_replies = false;
  bool wants_summary = false;
  DebugFault fault = DebugFault::kNone;
  std::variant<StartOnly, RunStage, FillFilters, WriteFiles, LoadHolds> work{};

  void fields(auto& io) {
    io(query, number, stage, changes, weights, to_save, released, force_spill, compress_replies, wants_summary, fault,
       work);
  }
};

struct JoinReport {
  JoinId join = 0;
  JoinCounts counts{};
  std::uint64_t build_bytes_moved = 0;
  std::uint64_t probe_bytes_moved = 0;
  std::vector<MatchWord> matches{};

  void fields(auto& io) { io(join, counts, build_bytes_moved, probe_bytes_moved, matches); }
};

struct FilterReport {
  std::uint32_t use = 0;
  FilterCounts counts{};

  void fields(auto& io) { io(use, counts); }
};

struct CounterReport {
  CounterId counter = 0;
  std::uint64_t rows = 0;

  void fields(auto& io) { io(counter, rows); }
};

struct LostPeer {
  std::int32_t segment = 0;
  std::string cause{};

  void fields(auto& io) { io(segment, cause); }
};

struct Failure {
  std::uint8_t type = 0;  // DuckDB's ExceptionType
  std::string message{};
  std::optional<LostPeer> lost_peer{};  // The segment may know of a loss before the coordinator does.

  void fields(auto& io) { io(type, message, lost_peer); }
};

// The facts of a command. Unlike a summary it is never given up on.
struct Done {
  QueryId query = 0;
  std::optional<Failure> failure{};
  std::uint64_t rows = 0;
  std::uint64_t null_key_rows = 0;
  std::uint64_t bytes = 0;
  std::vector<JoinReport> joins{};
  std::vector<FilterReport> filters{};
  std::vector<CounterReport> counters{};
  std::vector<WrittenFile> written{};
  std::uint32_t threads = 1;
  std::uint64_t table_memory = 0;
  std::uint64_t shared_changes_made = 0;
  double cpu_seconds = 0;     // since the query's last command ended, so that serving other segments counts too
  double serial_seconds = 0;  // the part of cpu_seconds that only one thread could work on
  adapt::Pace pace{};

  void fields(auto& io) {
    io(query, failure, rows, null_key_rows, bytes, joins, filters, counters, written, threads, table_memory,
       shared_changes_made, cpu_seconds, serial_seconds, pace);
  }
};

struct SummaryMessage {
  QueryId query = 0;
  Bytes summary{};
  std::vector<Bytes> members{};  // if the summary is folded from several segments', the part that is kept of each

  void fields(auto& io) { io(query, summary, members); }
};

// On many segments, a summary goes to the first segment of its group, which folds it with the others.
struct MemberSummary {
  QueryId query = 0;
  std::uint64_t command = 0;
  std::uint32_t stage = 0;
  Bytes summary{};

  void fields(auto& io) { io(query, command, stage, summary); }
};

struct Cancel {
  QueryId query = 0;

  void fields(auto& io) { io(query); }
};

// Drops all that the query has on a segment. The segment answers with Usage.
struct EndQuery {
  QueryId query = 0;

  void fields(auto& io) { io(query); }
};

struct Usage {
  QueryId query = 0;
  double cpu_seconds = 0;
  std::uint64_t peak_memory_bytes = 0;
  std::uint64_t spilled_bytes = 0;
  std::uint64_t bytes_received = 0;

  void fields(auto& io) { io(query, cpu_seconds, peak_memory_bytes, spilled_bytes, bytes_received); }
};

struct Shutdown {
  void fields(auto& /*io*/) {}
};

// Times a link. The segment answers with so many bytes on the bulk lane.
struct Ping {
  QueryId query = 0;
  std::uint32_t bytes = 0;

  void fields(auto& io) { io(query, bytes); }
};

// A reader asks an owner for the takes of blocks `cursor`, `cursor + stride` and so on. The owner stops when its
// reply is about a block's size.
struct Fetch {
  QueryId query = 0;
  std::uint64_t reader = 0;
  std::uint32_t lane = 0;
  HoldId hold = 0;
  std::vector<Take> takes{};
  std::uint64_t cursor = 0;
  std::uint32_t stride = 1;

  void fields(auto& io) { io(query, reader, lane, hold, takes, cursor, stride); }
};

// All that travels on the control lane.
using Message = std::variant<Command, Done, SummaryMessage, Cancel, EndQuery, Usage, Shutdown, Ping, Fetch,
                             MemberSummary, WantRows, YieldRows, YieldedRows, GrantedRows>;

[[nodiscard]] Bytes encode_message(const Message& message);
[[nodiscard]] Message decode_message(ByteSpan bytes);

// A message on the bulk lane is blocks, then this, then its length. Blocks go first so that they are aligned.
struct FetchReply {
  QueryId query = 0;
  std::uint64_t reader = 0;  // 0 in the answer to a Ping
  std::uint32_t lane = 0;
  std::optional<std::uint64_t> next_cursor{};
  std::vector<RowId> first_ids{};  // one for each block
  std::string error{};
  std::uint64_t unpacked_bytes = 0;  // 0 unless the blocks are compressed

  void fields(auto& io) { io(query, reader, lane, next_cursor, first_ids, error, unpacked_bytes); }
};

void append_reply(const FetchReply& reply, Bytes& blocks);
// Leaves only the blocks in `message`.
[[nodiscard]] FetchReply take_reply(Bytes& message);

}  // namespace merganser
