#include "exec/join/residual_index.h"

#include <algorithm>
#include <numeric>

#include "duck/parallel_for.h"
#include "exec/join/table_builder.h"
#include "exec/join/term_words.h"

namespace merganser {
namespace {

// Testing fewer pairs than this for each probe row costs less than sorting and searching.
constexpr double kFewestRowsPerKey = 24;
// While a branch is being sorted, and once it is.
constexpr std::uint64_t kSortingBytesPerRow = 24;
constexpr std::uint64_t kIndexBytesPerRow = 30;

struct SortEntry {
  std::int64_t word;
  std::uint32_t row;

  bool operator<(const SortEntry& other) const { return word < other.word; }
};

class IndexBuilder {
 public:
  IndexBuilder(const JoinContext& context, const JoinShape& shape, const JoinTable& table, std::size_t tasks)
      : context_(context), shape_(shape), table_(table), row_count_(table.matchable_rows()), tasks_(tasks) {}

  // How many rows have the key of an average row.
  [[nodiscard]] double rows_per_key() const {
    std::vector<double> pairs(tasks_);
    parallel_for(context_.client, tasks_, [&](std::size_t task) {
      double own = 0;
      for_each_key(task, [&](RowRange key) { own += static_cast<double>(key.size()) * key.size(); });
      pairs[task] = own;
    });
    return std::reduce(pairs.begin(), pairs.end()) / std::max(row_count_, 1U);
  }

  std::optional<BranchOrder> order_by(const IndexBranch& branch) {
    if (!evaluate(branch)) {
      return std::nullopt;
    }
    sort_keys();
    BranchOrder order;
    order.rows.resize(row_count_);
    order.words.resize(row_count_);
    const bool has_later_branch = shape_.traits().emits_pairs && &branch != &shape_.index_branches.back();
    order.positions.resize(has_later_branch ? row_count_ : 0);
    order.flagged_until.resize(shape_.only_flags_build_rows() ? row_count_ : 0);
    if (branch.has_reach) {
      order.reach.emplace_back(row_count_);
    }
    parallel_for(context_.client, tasks_, [&](std::size_t task) {
      for (auto [position, end] = share_of(task); position < end; ++position) {
        const auto [word, row] = entries_[position];
        order.rows[position] = row;
        order.words[position] = word;
        if (has_later_branch) {
          order.positions[row] = position;
        }
        if (branch.has_reach) {
          order.reach[0][position] = reach_[row];
        }
      }
    });
    while (branch.has_reach && order.reach.back().size() > 1) {
      order.reach.push_back(level_above(order.reach.back()));
    }
    return order;
  }

 private:
  [[nodiscard]] RowRange share_of(std::size_t task) const {
    return {.begin = static_cast<std::uint32_t>(row_count_ * task / tasks_),
            .end = static_cast<std::uint32_t>(row_count_ * (task + 1) / tasks_)};
  }

  [[nodiscard]] bool continues_key(std::uint32_t row) const {
    if (row == 0 || row == row_count_ || table_.index() == TableIndex::kNone) {
      return row != 0 && row != row_count_;
    }
    const auto repeats = [&]<class Word>(Word) {
      return load<Word>(table_.row(row)) == load<Word>(table_.row(row - 1));
    };
    return table_.index() == TableIndex::kDense ? repeats(std::uint32_t{}) : repeats(std::uint64_t{});
  }

  // Visits the keys that begin in the task's share.
  void for_each_key(std::size_t task, auto&& visit) const {
    auto [row, end] = share_of(task);
    while (row < end && continues_key(row)) {
      ++row;
    }
    while (row < end) {
      const std::uint32_t begin = row++;
      while (continues_key(row)) {
        ++row;
      }
      visit(RowRange{.begin = begin, .end = row});
    }
  }

  bool evaluate(const IndexBranch& branch) {
    entries_.resize(row_count_);
    reach_.resize(branch.has_reach ? row_count_ : 0);
    std::atomic<bool> failed{false};
    parallel_for(context_.client, tasks_, [&](std::size_t task) {
      const auto words = std::make_unique<TermWords>(context_.client, branch.build, branch.keys);
      DataChunk columns;
      if (!shape_.residual_build_columns.empty()) {
        columns.Initialize(context_.client, shape_.residual_build_types());
      }
      for (auto [first, end] = share_of(task); first < end && !failed; first += kBatchRows) {
        context_.cancellation.check();
        gather({.begin = first, .end = std::min<std::uint32_t>(first + kBatchRows, end)}, columns);
        if (words->evaluate(columns)) {
          add_entries(branch, *words, first, columns.size());
        } else {
          failed = true;
        }
      }
    });
    return !failed;
  }

  void gather(RowRange range, DataChunk& columns) const {
    Batch<std::uint32_t> rows;
    std::iota(rows.begin(), rows.end(), range.begin);
    columns.Reset();
    for (std::size_t c = 0; c < columns.ColumnCount(); ++c) {
      table_.gather(shape_.residual_build_columns[c], rows.data(), range.size(), columns.data[c]);
    }
    columns.SetCardinality(range.size());
  }

  void add_entries(const IndexBranch& branch, const TermWords& words, std::uint32_t first, idx_t count) {
    const Batch<std::int64_t>& hashes = words.hashes();
    const Batch<std::int64_t>& sorted = branch.limit_count() > 0 ? words.value(0) : hashes;
    for (std::uint32_t i = 0; i < count; ++i) {
      entries_[first + i] = {.word = hashes[i] == kNoMatchWord ? kNoMatchWord : sorted[i], .row = first + i};
    }
    for (std::uint32_t i = 0; branch.has_reach && i < count; ++i) {
      const std::int64_t word = words.value(branch.build.values.size() - 1)[i];
      reach_[first + i] = is_upper_limit(branch.comparisons.back()) ? ~word : word;
    }
  }

  // A key with more rows than a piece is halved at its median, so that several threads can sort it.
  void sort_keys() {
    constexpr std::uint32_t kLargestPiece = 1 << 16;
    const auto at = [&](std::uint32_t position) { return entries_.begin() + position; };
    std::mutex mutex;
    std::vector<RowRange> halves;
    const auto sort_or_halve = [&](RowRange piece) {
      if (piece.size() <= kLargestPiece) {
        return std::sort(at(piece.begin), at(piece.end));
      }
      context_.cancellation.check();
      const std::uint32_t middle = piece.begin + (piece.size() / 2);
      std::nth_element(at(piece.begin), at(middle), at(piece.end));
      const std::scoped_lock lock(mutex);
      halves.push_back({.begin = piece.begin, .end = middle});
      halves.push_back({.begin = middle, .end = piece.end});
    };
    parallel_for(context_.client, tasks_, [&](std::size_t task) { for_each_key(task, sort_or_halve); });
    while (!halves.empty()) {
      const std::vector<RowRange> pieces = std::exchange(halves, {});
      parallel_for(context_.client, tasks_, [&](std::size_t task) {
        for (std::size_t piece = task; piece < pieces.size(); piece += tasks_) {
          context_.cancellation.check();
          sort_or_halve(pieces[piece]);
        }
      });
    }
  }

  static std::vector<std::int64_t> level_above(const std::vector<std::int64_t>& level) {
    std::vector<std::int64_t> above((level.size() + BranchOrder::kFanOut - 1) / BranchOrder::kFanOut, INT64_MIN);
    for (std::size_t i = 0; i < level.size(); ++i) {
      above[i / BranchOrder::kFanOut] = std::max(above[i / BranchOrder::kFanOut], level[i]);
    }
    return above;
  }

  const JoinContext& context_;
  const JoinShape& shape_;
  const JoinTable& table_;
  std::uint32_t row_count_;
  std::size_t tasks_;
  std::vector<SortEntry> entries_;
  std::vector<std::int64_t> reach_;  // by row
};

}  // namespace

std::uint32_t BranchOrder::first_reaching(RowRange range, std::int64_t wanted) const {
  std::size_t level = 0;
  std::uint64_t width = 1;  // how many positions an entry of that level covers
  std::uint64_t entry = range.begin;
  while (entry * width < range.end) {
    if (reach[level][entry] < wanted) {
      for (++entry; entry % kFanOut == 0 && level + 1 < reach.size(); entry /= kFanOut, width *= kFanOut) {
        ++level;
      }
    } else if (level == 0) {
      return entry;
    } else {
      --level;
      entry *= kFanOut;
      width /= kFanOut;
    }
  }
  return range.end;
}

std::uint32_t BranchOrder::first_unflagged(RowRange range, const JoinTable& table) const {
  const auto after = [&](std::uint32_t position) {
    return std::max(position + 1, std::atomic_ref(flagged_until[position]).load(std::memory_order_relaxed));
  };
  std::uint32_t found = range.begin;
  while (found < range.end && table.is_matched(rows[found])) {
    found = after(found);
  }
  // The next search that comes this way jumps straight to the end. A flag is never cleared, so that stays true.
  for (std::uint32_t position = range.begin; position < found;) {
    const std::uint32_t next = after(position);
    if (next < found) {
      std::atomic_ref(flagged_until[position]).store(found, std::memory_order_relaxed);
    }
    position = next;
  }
  return found;
}

std::unique_ptr<const ResidualIndex> index_residual(const JoinContext& context, const JoinShape& shape,
                                                    const JoinTable& table, std::size_t tasks) {
  if (shape.index_branches.empty() || (shape.keyed() && table.has_unique_words())) {
    return nullptr;
  }
  IndexBuilder builder(context, shape, table, tasks);
  if (builder.rows_per_key() < kFewestRowsPerKey) {
    return nullptr;
  }
  const std::uint64_t rows = table.matchable_rows();
  auto kept = context.memory.try_reserve(MemoryUse::kTable, rows * kIndexBytesPerRow * shape.index_branches.size());
  const auto for_sorting = context.memory.try_reserve(MemoryUse::kTable, rows * kSortingBytesPerRow);
  if (!kept || !for_sorting) {
    return nullptr;
  }
  auto index = std::make_unique<ResidualIndex>();
  index->reservation = *std::move(kept);
  for (const IndexBranch& branch : shape.index_branches) {
    std::optional<BranchOrder> order = builder.order_by(branch);
    if (!order) {
      return nullptr;
    }
    index->branches.push_back(*std::move(order));
  }
  return index;
}

}  // namespace merganser
