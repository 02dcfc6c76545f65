// What is kept of a finished stage in exchange_directory, beside its rows, and the name by which it is found again.
#pragma once

#include "cluster/cluster_executor.h"

namespace merganser {

struct StageRecord {
  HoldId number = 0;
  // Names this one run of the stage. Two runs may deal the same rows differently, or draw other random numbers.
  std::string run{};
  Circumstances circumstances{};
  StageResult result{};
};

[[nodiscard]] Bytes encode_record(const StageRecord& record);
[[nodiscard]] StageRecord decode_record(ByteSpan bytes);

// A digest of all that the stage's rows depend on. `input_runs` names the runs that filled the holds that it reads.
// It leaves out how a scan's rows are divided, on which nothing depends but the weights of a placement.
[[nodiscard]] std::string stage_key(const StageSpec& stage, const std::vector<std::string>& input_runs);
[[nodiscard]] std::string filters_key(const FillFilters& filters, const std::string& input_run);
// Stands for the run of rows that the coordinator has read itself.
[[nodiscard]] std::string digest_of_rows(const Hold& rows);

}  // namespace merganser
