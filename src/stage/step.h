// A stage is a tree of DuckDB's logical operators, with columns already resolved to positions, and of our own steps.
#pragma once

#include <variant>

#include "duckdb/planner/operator/logical_extension_operator.hpp"
#include "exec/exchange/hold_scan.h"
#include "protocol/messages.h"

namespace merganser {

using Operator = duckdb::LogicalOperator;
using OperatorPtr = duckdb::unique_ptr<duckdb::LogicalOperator>;
using duckdb::Expression;
using ExpressionPtr = duckdb::unique_ptr<duckdb::Expression>;
using Expressions = duckdb::vector<ExpressionPtr>;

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

struct FileStamp {
  std::uint64_t bytes = 0;
  std::int64_t modified_micros = 0;

  void fields(auto& io) { io(bytes, modified_micros); }
  bool operator==(const FileStamp&) const = default;
};

struct FileShare {
  std::string path{};
  FileStamp stamp{};
  std::uint64_t first_row = 0;  // for Parquet; other formats are read whole
  std::uint64_t end_row = 0;

  void fields(auto& io) { io(path, stamp, first_row, end_row); }
};

// What the coordinator knows of one column that a Parquet scan yields.
struct ScanColumnFacts {
  std::optional<std::string> name{};  // if it is a whole column of the table
  std::optional<WordRange> bounds{};  // if every footer gives them
};

struct ScanStep {
  bool is_parquet = false;
  Bytes scan{};                                  // the function, its options, its columns and its own filters
  std::vector<std::vector<FileShare>> shares{};  // by segment
  std::vector<FilterUse> filters{};              // for Parquet
  std::uint64_t rows = 0;

  // The rest stays on the coordinator.
  std::vector<std::vector<FileShare>> sample{};  // a small part of each share, or none
  std::string table{};
  std::vector<ScanColumnFacts> columns{};

  void fields(auto& io) { io(is_parquet, scan, shares, filters, rows); }
};

// Its child is a call of range() or generate_series(), of which each segment makes a part.
struct RangeStep {
  std::int64_t start = 0;
  std::int64_t increment = 1;
  std::uint64_t count = 0;

  void fields(auto& io) { io(start, increment, count); }
};

struct FilterStep {
  FilterUse filter{};

  void fields(auto& io) { io(filter); }
};

// Its child runs on segment 0 alone.
struct FirstSegmentStep {
  void fields(auto& /*io*/) {}
};

// Its child is the probe side, and its expression, if it has one, the residual.
struct JoinStep {
  JoinId join = 0;
  JoinSpec spec{};
  HoldRead build{};
  // The child is DuckDB's join instead, and yields the probe columns, the build columns and the build row's id.
  std::optional<std::uint32_t> joined_probe_columns{};

  void fields(auto& io) { io(join, spec, build, joined_probe_columns); }
};

// Counts the rows going into or out of a join that DuckDB runs. With an id that no join has, it counts any rows.
struct CountStep {
  enum class Rows : std::uint8_t { kBuild, kProbe, kOutput };
  JoinId join = 0;
  Rows rows = Rows::kOutput;

  void fields(auto& io) { io(join, rows); }
};

enum class AggregatePhase : std::uint8_t { kWhole, kPartial, kFinal };

// Its child is DuckDB's aggregate. Its expressions are each group's least and greatest value, or NULL.
struct AggregateStep {
  AggregatePhase phase = AggregatePhase::kWhole;
  std::vector<std::uint32_t> by_state{};  // the aggregates that pass their raw state from phase to phase
  std::uint32_t first_state = 0;          // the final phase's input column for aggregate 0

  void fields(auto& io) { io(phase, by_state, first_state); }
};

using Step =
    std::variant<ReadStep, ScanStep, RangeStep, FilterStep, FirstSegmentStep, JoinStep, CountStep, AggregateStep>;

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

  // Null for DuckDB's own operators.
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
