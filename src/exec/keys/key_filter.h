// Fills and applies run-time filters.
#pragma once

#include <atomic>
#include <memory>

#include "exec/keys/hash_kernels.h"
#include "exec/keys/key_batch.h"
#include "protocol/key_filter_spec.h"

namespace merganser {

// Sets the bits of the batch last read into `keys`. The filter's words must be sized already. With `is_shared`, other
// threads may add to the same filter at the same time.
void add_to_filter(KeyColumn& keys, idx_t count, KeyFilterSpec& filter, bool is_shared = false);

// One filter on one scan, shared by the scan's threads.
class KeyFilter {
 public:
  explicit KeyFilter(std::shared_ptr<const KeyFilterSpec> spec) : spec_(std::move(spec)) {}

  [[nodiscard]] const KeyFilterSpec& spec() const { return *spec_; }
  // Whether every key within these bounds fails the filter.
  [[nodiscard]] bool rejects_all(WordRange keys, bool may_hold_null) const;
  // The same for a row group, which is counted.
  bool removes_row_group(std::optional<WordRange> keys, bool may_hold_null);
  // Whether a file can be skipped whose rows all have this key, as those of a partition folder do.
  bool removes_file(const duckdb::Value& key, std::uint64_t rows);
  [[nodiscard]] FilterCounts counts() const;

 private:
  friend class KeyFilterCursor;
  std::shared_ptr<const KeyFilterSpec> spec_;
  std::atomic<std::uint64_t> rows_tested_{0};
  std::atomic<std::uint64_t> rows_removed_{0};
  std::atomic<std::uint64_t> row_groups_{0};
  std::atomic<std::uint64_t> row_groups_removed_{0};
  std::atomic<std::uint64_t> rows_untested_{0};
};

// One thread's use of a filter. While the filter rejects little it rests, for longer each time.
// It keeps looking now and then, because a sorted file can change its mind.
class KeyFilterCursor {
 public:
  KeyFilterCursor(KeyFilter& filter, const LogicalType& type);

  // Whether to test the next batch, of `count` rows.
  bool wants(idx_t count);
  // Narrows `count` rows (the first ones if `rows` is null, else those it names, ascending) and returns how many
  // are left in `kept`, which may be `rows`.
  idx_t select(Vector& column, const std::uint32_t* rows, idx_t count, std::uint32_t* kept);
  // For a caller that tests a dictionary in place of its rows: sets a byte for each entry that passes, and counts
  // nothing.
  void judge(Vector& entries, idx_t count, std::uint8_t* passes);
  void record(idx_t tested, idx_t kept);
  // The share of rows that passed lately.
  [[nodiscard]] double pass_rate() const { return pass_rate_; }

 private:
  idx_t test(idx_t count);
  idx_t test_words(idx_t count);
  idx_t settle_nulls(idx_t count, idx_t passed);

  KeyFilter& filter_;
  KeyColumn keys_;
  double pass_rate_ = 0;
  std::uint64_t window_tested_ = 0;
  std::uint64_t window_kept_ = 0;
  std::uint32_t rest_batches_ = 0;
  std::uint32_t next_rest_;
  Batch<std::uint64_t> hashes_;
  std::array<std::uint32_t, kBatchRows + kSelectSlack> passed_;
};

}  // namespace merganser
