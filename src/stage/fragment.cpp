#include "stage/fragment.h"

#include "duckdb/planner/operator/list.hpp"
#include "stage/description.h"

namespace merganser {

bool Fragment::is_together(const Expressions& keys) const {
  std::vector<Column> columns;
  for (const ExpressionPtr& key : keys) {
    if (const std::optional<Column> column = source_column(*key)) {
      columns.push_back(*column);
    }
  }
  return is_single() || adapt::serves_grouping(placement, columns);
}

std::optional<ScannedColumn> Fragment::scanned_column(Column column) const {
  const std::optional<ScannedColumn> scanned = column_of_scan(*plan, column);
  return scanned && !scanned->scan().columns.empty() && scanned->facts().name ? scanned : std::nullopt;
}

std::optional<ScannedColumn> column_of_scan(Operator& rows, Column column) {
  for (Operator* op = &rows;; op = op->children[0].get()) {
    if (LogicalStep* step = LogicalStep::from(*op)) {
      if (std::holds_alternative<FilterStep>(step->step) || std::holds_alternative<CountStep>(step->step)) {
        continue;
      }
      if (!std::holds_alternative<ScanStep>(step->step)) {
        return std::nullopt;
      }
      return ScannedColumn{.step = step, .column = column};
    }
    if (op->type == duckdb::LogicalOperatorType::LOGICAL_FILTER) {
      column = mapped_columns(op->Cast<duckdb::LogicalFilter>().projection_map, op->children[0]->types.size())[column];
      continue;
    }
    if (op->type != duckdb::LogicalOperatorType::LOGICAL_PROJECTION) {
      return std::nullopt;
    }
    const std::optional<Column> source = source_column(*op->expressions[column]);
    if (!source) {
      return std::nullopt;
    }
    column = *source;
  }
}

StageOutputPtr Fragment::whole_hold() const {
  const LogicalStep* step = LogicalStep::from(*plan);
  const auto* read = step != nullptr ? std::get_if<ReadStep>(&step->step) : nullptr;
  if (read == nullptr || holds.size() != 1 || types() != holds[0]->types) {
    return nullptr;
  }
  const std::vector<Route>& routes = read->scan.read.routes;
  const bool is_in_place = routes.size() == 1 && routes[0].motion == Motion::kLocal &&
                           routes[0].buckets.begin == kAllBuckets.begin && routes[0].buckets.end == kAllBuckets.end;
  return is_in_place ? holds[0] : nullptr;
}

void Fragment::add(OperatorPtr op, const ColumnSources& sources) {
  op->children.clear();
  op->children.push_back(std::move(plan));
  plan = std::move(op);
  placement = adapt::remap(placement, sources);
}

void Fragment::add(OperatorPtr op) {
  ColumnSources sources = identity_sources(types().size());
  sources.resize(op->types.size());
  add(std::move(op), sources);
}

void Fragment::add_keeping_types(OperatorPtr op) {
  op->types = types();
  add(std::move(op));
  count = count.or_fewer();
}

void Fragment::filter(ExpressionPtr condition) {
  add_keeping_types(duckdb::make_uniq<duckdb::LogicalFilter>(std::move(condition)));
}

void Fragment::add_step(Step step, std::string label) { add(make_step(std::move(step), types(), std::move(label))); }

void Fragment::project(Expressions columns) {
  ColumnSources sources;
  Types projected;
  bool is_prefix = true;
  for (const ExpressionPtr& column : columns) {
    is_prefix &= plain_column(*column) == sources.size();
    sources.push_back(source_column(*column));
    projected.push_back(column->return_type);
  }
  if (is_prefix && columns.size() == types().size()) {
    return;
  }
  // A read can leave out the last columns by itself.
  if (LogicalStep* step = LogicalStep::from(*plan);
      is_prefix && step != nullptr && std::holds_alternative<ReadStep>(step->step)) {
    step->types = step->step_types = std::move(projected);
    placement = adapt::remap(placement, sources);
    return;
  }
  auto projection = duckdb::make_uniq<duckdb::LogicalProjection>(0, std::move(columns));
  projection->types = std::move(projected);
  add(std::move(projection), sources);
}

std::vector<Column> Fragment::append_columns(const Expressions& expressions) {
  Expressions all = column_refs(types(), types().size());
  std::vector<Column> columns;
  for (const ExpressionPtr& expression : expressions) {
    const std::optional<Column> plain = plain_column(*expression);
    columns.push_back(plain.value_or(all.size()));
    if (!plain) {
      all.push_back(expression->Copy());
    }
  }
  project(std::move(all));
  return columns;
}

void Fragment::keep_first_columns(std::size_t count) { project(column_refs(types(), count)); }

OperatorPtr Fragment::absorb(Fragment other) {
  if (other.unsettled_join) {
    throw duckdb::InternalException("A join must be settled before it meets other rows");
  }
  holds.insert(holds.end(), other.holds.begin(), other.holds.end());
  filters.merge(other.filters);
  return std::move(other.plan);
}

void Fragment::guard_single() {
  if (is_single()) {
    add_step(FirstSegmentStep{}, "On segment 0");
  }
}

Fragment empty_fragment(const Types& types) {
  OperatorPtr plan =
      duckdb::make_uniq<duckdb::LogicalEmptyResult>(types, Operator::GenerateColumnBindings(0, types.size()));
  plan->types = types;
  return {.plan = std::move(plan), .placement = on_first_segment(), .count = {.most = 0}};
}

Fragment read_fragment(const StageOutputPtr& held, ReadStep read) {
  read.scan.read.hold = held->id;
  read.rows = held->rows;
  Types types = held->types;
  if (read.scan.appends_row_ids) {
    types.emplace_back(LogicalType::BIGINT);
  }
  std::string label =
      "Read " + describe_read(held->id, read.scan.read) + (read.scan.merge_by.empty() ? "" : ", merging");
  return {.plan = make_step(std::move(read), std::move(types), std::move(label)),
          .placement = held->placement,
          .count = {.least = held->rows, .most = held->rows},
          .estimated_rows = static_cast<double>(held->rows),
          .holds = {held}};
}

Fragment read_in_place(const StageOutputPtr& held) {
  return read_fragment(held, {.scan = {.read = {.routes = {Route{}}, .ordered = held->spec.ordered}}});
}

Fragment read_gathered(const StageOutputPtr& held) {
  Fragment rows = read_fragment(held, {.scan = {.read = {.routes = {{.motion = Motion::kGather}}, .ordered = true}}});
  rows.placement = on_first_segment();
  return rows;
}

Fragment union_of(std::vector<Fragment> branches) {
  const bool all_single = std::ranges::all_of(branches, &Fragment::is_single);
  const bool all_alike = std::ranges::all_of(
      branches, [&](const Fragment& branch) { return all_single || branch.placement == branches[0].placement; });
  Fragment all{.placement = all_alike ? branches[0].placement : Placement{}, .count = {.most = 0}};
  const Types types = branches[0].types();
  duckdb::vector<OperatorPtr> plans;
  for (Fragment& branch : branches) {
    if (!all_single) {
      branch.guard_single();
    }
    all.count.least += branch.count.least;
    all.count.most =
        all.count.most && branch.count.most ? std::optional(*all.count.most + *branch.count.most) : std::nullopt;
    all.estimated_rows += branch.estimated_rows;
    plans.push_back(all.absorb(std::move(branch)));
  }
  all.plan = duckdb::make_uniq<duckdb::LogicalSetOperation>(0, types.size(), std::move(plans),
                                                            duckdb::LogicalOperatorType::LOGICAL_UNION, true);
  all.plan->types = types;
  return all;
}

}  // namespace merganser
