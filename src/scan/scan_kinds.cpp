#include "scan/scan_kinds.h"

#include "scan/lake/lake_scan.h"
#include "scan/parquet/parquet_scan.h"
#include "scan/range/range_scan.h"
#include "scan/shares/scan_names.h"
#include "scan/text/text_scan.h"

namespace merganser {
namespace {

const std::vector<ScanKind>& scan_kinds() {
  static const std::vector<ScanKind> kKinds{parquet_scan_kind(), text_scan_kind(), range_scan_kind(), lake_scan_kind()};
  return kKinds;
}

}  // namespace

const ScanKind* kind_of_scan(const duckdb::LogicalGet& get) {
  if (!get.children.empty() || get.ordinality_idx.IsValid() || get.extra_info.sample_options) {
    return nullptr;
  }
  const auto found = std::ranges::find_if(scan_kinds(), [&](const ScanKind& kind) { return kind.can_share(get); });
  return found != scan_kinds().end() ? &*found : nullptr;
}

bool runs_for_each_row(const duckdb::LogicalGet& get) {
  return !get.children.empty() && !get.ordinality_idx.IsValid() &&
         calls_one_of(get, {"unnest", "range", "generate_series", "json_each", "json_tree"});
}

Fragment share_scan(const ScanSharing& sharing, OperatorPtr scan) {
  auto& get = scan->Cast<duckdb::LogicalGet>();
  const ScanKind* kind = kind_of_scan(get);
  if (kind == nullptr) {
    throw duckdb::InternalException("A scan that was planned for the segments cannot be shared");
  }
  SharedScan shared = kind->share(sharing, get);
  shared.step.files_in_table = get.extra_info.total_files.IsValid() ? get.extra_info.total_files.GetIndex() : 0;
  shared.step.keeps_shares = !kind->claims_rows || shared.placement.kind != Placement::Kind::kAnywhere;
  shared.step.kind = kind - scan_kinds().data();
  std::string label = shared.step.table.empty() ? "" : "Scan " + shared.step.table;
  Types types = get.types;
  return {.plan = make_step(std::move(shared.step), std::move(types), std::move(label),
                            shared.ships_operator ? std::move(scan) : nullptr),
          .placement = std::move(shared.placement),
          .count = shared.count};
}

OpenScan open_scan(const ScanStep& step, ScanOpening opening) {
  return scan_kinds().at(step.kind).open(step, std::move(opening));
}

}  // namespace merganser
