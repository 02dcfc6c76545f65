// A stage is a tree of DuckDB's logical operators, with columns already resolved to positions, and of our own steps.
#pragma once

#include <variant>

#include "duck/plan_edits.h"
#include "duckdb/planner/operator/logical_extension_operator.hpp"
#include "exec/exchange/hold_scan.h"
#include "protocol/file_share.h"
#include "protocol/messages.h"

namespace merganser {

enum class JoinSide : std::uint8_t { kBuild, kProbe };

struct ReadStep {
  HoldScanSpec scan{};
  std::uint64_t rows = 0;  // on all segments
  JoinId join = 0;         // whose side this is, to count the bytes moved
  JoinSide side = JoinSide::kProbe;

  void fields(auto& io) { io(scan, rows, join, side); }
};

// One use of one of the stage's run-time filters.
struct FilterUse {
  std::uint32_t filter = 0;  // its place in RunStage::filters, once the stage is cut
  std::uint32_t use = 0;
  std::uint32_t column = 0;

  void fields(auto& io) { io(filter, use, column); }
};

// What the coordinator knows of one column of a scan that takes run-time filters.
struct ScanColumnFacts {
  std::optional<std::string> name{};  // if it is a whole column of the table
  std::optional<WordRange> bounds{};  // if the files' statistics give them
};

// A run-time filter on a column of a scan's output.
struct ColumnFilter {
  std::shared_ptr<const KeyFilterSpec> spec;
  std::uint32_t column = 0;
};

// A scan of which each segment reads its share. Only its kind, in src/scan, knows what `scan` holds.
struct ScanStep {
  std::uint32_t kind = 0;  // its place in scan_kinds()
  Bytes scan{};
  std::uint32_t number = 0;  // among the stage's scans, once the stage is cut
  std::vector<FilterUse> filters{};
  std::uint64_t rows = 0;
  std::vector<std::uint32_t> unread_columns{};  // nobody needs their values, so they may be NULL
  std::vector<std::string> shared_columns{};    // another scan of the query reads these of the same files

  // The rest stays on the coordinator.
  std::vector<std::vector<FileShare>> shares{};  // by segment, if it reads files. Each is sent only its own.
  // If this is set, it settles `scan` and `shares` when the stage is cut.
  std::function<void(std::span<const ColumnFilter>, ScanStep&)> choose_files{};
  bool keeps_shares = true;                  // no segment may take rows from another, whatever is done with them
  std::uint64_t files_in_table = 0;          // before any was skipped
  std::shared_ptr<const ScanStep> sample{};  // the same scan of a small part of the rows, if that is cheap
  std::string table{};
  std::vector<ScanColumnFacts> columns{};  // empty if the scan takes no run-time filters

  void fields(auto& io) { io(kind, scan, number, filters, rows, unread_columns, shared_columns); }
};

struct FilterStep {
  FilterUse filter{};

  void fields(auto& io) { io(filter); }
};

// This step's child runs on segment 0 alone.
struct FirstSegmentStep {
  void fields(auto& /*io*/) {}
};

// A join's child is its probe side, and its expression, if it has one, the residual.
struct JoinStep {
  JoinId join = 0;
  JoinSpec spec{};
  HoldRead build{};
  // The child is DuckDB's join instead, and yields the probe columns, the build columns and the build row's id.
  std::optional<std::uint32_t> joined_probe_columns{};

  void fields(auto& io) { io(join, spec, build, joined_probe_columns); }
};

// Counts the rows that pass it: those going into or out of a join that DuckDB runs, or any that the planner asks for.
struct CountStep {
  enum class Target : std::uint8_t { kJoinBuild, kJoinProbe, kJoinOutput, kCounter };
  Target target = Target::kCounter;
  std::uint32_t id = 0;  // of the join or the counter

  void fields(auto& io) { io(target, id); }
};

enum class AggregatePhase : std::uint8_t { kWhole, kPartial, kFinal };

// This step's child is DuckDB's aggregate. The step's expressions are each group's least and greatest value, or NULL.
struct AggregateStep {
  AggregatePhase phase = AggregatePhase::kWhole;
  std::vector<std::uint32_t> by_state{};  // the aggregates that pass their raw state from phase to phase
  std::uint32_t first_state = 0;          // the final phase's input column for aggregate 0

  void fields(auto& io) { io(phase, by_state, first_state); }
};

// Drops rows that cannot be among the first `ranks` of their partition. The step's expression is the window's function.
struct LeadingRowsStep {
  std::uint32_t ranks = 0;

  void fields(auto& io) { io(ranks); }
};

// Appends the segment's number to each row, as a BIGINT.
struct SegmentNumberStep {
  void fields(auto& /*io*/) {}
};

using Step = std::variant<ReadStep, ScanStep, FilterStep, FirstSegmentStep, JoinStep, CountStep, AggregateStep,
                          LeadingRowsStep, SegmentNumberStep>;

class LogicalStep;

// Turns steps into physical operators, on a segment.
class StepPlanner {
 public:
  StepPlanner() = default;
  StepPlanner(const StepPlanner&) = delete;
  StepPlanner& operator=(const StepPlanner&) = delete;
  StepPlanner(StepPlanner&&) = delete;
  StepPlanner& operator=(StepPlanner&&) = delete;
  virtual ~StepPlanner() = default;
  virtual duckdb::PhysicalOperator& plan(LogicalStep& step, duckdb::PhysicalPlanGenerator& generator) = 0;
};

class LogicalStep : public duckdb::LogicalExtensionOperator {
 public:
  LogicalStep(Step what, Types output_types, std::string description = {});

  // Returns null for DuckDB's own operators.
  static LogicalStep* from(Operator& op) { return dynamic_cast<LogicalStep*>(&op); }
  // Lets a segment's database read steps.
  static void register_with(duckdb::DBConfig& config);

  duckdb::PhysicalOperator& CreatePlan(duckdb::ClientContext& client,
                                       duckdb::PhysicalPlanGenerator& generator) override;
  duckdb::vector<duckdb::ColumnBinding> GetColumnBindings() override;
  idx_t EstimateCardinality(duckdb::ClientContext& client) override;
  [[nodiscard]] std::string GetExtensionName() const override;
  void Serialize(duckdb::Serializer& serializer) const override;

  Step step;
  Types step_types;
  std::string label;               // for EXPLAIN; stays on the coordinator
  StepPlanner* planner = nullptr;  // set on a segment

 protected:
  void ResolveTypes() override { types = step_types; }
};

[[nodiscard]] OperatorPtr make_step(Step step, Types types, std::string label, OperatorPtr child = nullptr);

// Calls `visit` for every step in the tree.
void for_each_step(Operator& root, const std::function<void(LogicalStep&)>& visit);

}  // namespace merganser
