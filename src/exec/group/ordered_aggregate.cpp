#include "exec/group/ordered_aggregate.h"

#include <algorithm>
#include <span>

#include "duckdb/function/create_sort_key.hpp"
#include "exec/keys/vectors.h"

namespace merganser {
namespace {

using duckdb::AggregateFunction;
using duckdb::AggregateInputData;

// Each argument follows, as its value and then a byte that is 1 for NULL.
struct ChainedRow {
  ChainedRow* next;
  string_t sort_key;

  [[nodiscard]] std::uint8_t* arguments() { return reinterpret_cast<std::uint8_t*>(this + 1); }
};

struct Chain {
  ChainedRow* first;
  ChainedRow* last;

  void append(Chain other) {
    if (other.first != nullptr) {
      (first != nullptr ? last->next : first) = other.first;
      last = other.last;
    }
  }
};

struct OrderedCall : duckdb::FunctionData {
  explicit OrderedCall(duckdb::unique_ptr<duckdb::Expression> whole)
      : call(duckdb::unique_ptr_cast<duckdb::Expression, duckdb::BoundAggregateExpression>(std::move(whole))) {
    std::size_t bytes = 0;
    for (const auto& argument : call->children) {
      types.push_back(argument->return_type);
      offsets.push_back(std::exchange(bytes, bytes + width(types.size() - 1) + 1));
    }
    row_bytes = duckdb::AlignValue(sizeof(ChainedRow) + bytes);
    for (const duckdb::BoundOrderByNode& order : call->order_bys->orders) {
      key_types.push_back(order.expression->return_type);
      directions.emplace_back(order.type, order.null_order);
    }
  }
  [[nodiscard]] duckdb::unique_ptr<FunctionData> Copy() const override {
    return duckdb::make_uniq<OrderedCall>(call->Copy());
  }
  [[nodiscard]] bool Equals(const FunctionData& other) const override { return this == &other; }

  [[nodiscard]] std::size_t width(std::size_t argument) const {
    return duckdb::GetTypeIdSize(types[argument].InternalType());
  }

  duckdb::unique_ptr<duckdb::BoundAggregateExpression> call;
  Types types;
  std::vector<std::size_t> offsets;
  std::size_t row_bytes;
  Types key_types;
  duckdb::vector<duckdb::OrderModifiers> directions;
};

string_t kept_in(duckdb::ArenaAllocator& arena, const string_t& text) {
  if (text.IsInlined()) {
    return text;
  }
  auto* copy = reinterpret_cast<char*>(arena.Allocate(text.GetSize()));
  std::memcpy(copy, text.GetData(), text.GetSize());
  return {copy, static_cast<std::uint32_t>(text.GetSize())};
}

void chain_rows(Vector* inputs, AggregateInputData& input, idx_t /*input_count*/, Vector& states, idx_t count) {
  const auto& ordered = input.bind_data->Cast<OrderedCall>();
  DataChunk keys;
  keys.InitializeEmpty(ordered.key_types);
  for (std::size_t k = 0; k < keys.ColumnCount(); ++k) {
    keys.data[k].Reference(inputs[ordered.types.size() + k]);
  }
  keys.SetCardinality(count);
  Vector sort_keys(LogicalType::BLOB, count);
  duckdb::CreateSortKeyHelpers::CreateSortKey(keys, ordered.directions, sort_keys);
  sort_keys.Flatten(count);

  std::uint8_t* rows = input.allocator.AllocateAligned(count * ordered.row_bytes);
  const auto row_at = [&](idx_t i) { return reinterpret_cast<ChainedRow*>(rows + (i * ordered.row_bytes)); };
  for (idx_t i = 0; i < count; ++i) {
    *row_at(i) = {.next = nullptr, .sort_key = kept_in(input.allocator, FlatVector::GetData<string_t>(sort_keys)[i])};
    FlatVector::GetData<Chain*>(states)[i]->append({.first = row_at(i), .last = row_at(i)});
  }
  for (std::size_t a = 0; a < ordered.types.size(); ++a) {
    UnifiedVectorFormat column;
    inputs[a].ToUnifiedFormat(count, column);
    const auto keep = [&]<class T>(T) {
      for_each_value<T>(column, nullptr, count, [&](idx_t i, T value) {
        const bool is_null = !column.validity.RowIsValid(column.sel->get_index(i));
        if constexpr (std::is_same_v<T, string_t>) {
          value = is_null ? string_t("") : kept_in(input.allocator, value);
        }
        store(row_at(i)->arguments() + ordered.offsets[a], value);
        row_at(i)->arguments()[ordered.offsets[a] + sizeof value] = is_null ? 1 : 0;
      });
    };
    ordered.types[a].InternalType() == PhysicalType::VARCHAR ? keep(string_t("")) : with_width(ordered.width(a), keep);
  }
}

// Our table merges each state once, and keeps every arena until the end. So the rows need not be copied.
void link_chains(Vector& from, Vector& into, AggregateInputData& /*input*/, idx_t count) {
  for (idx_t i = 0; i < count; ++i) {
    FlatVector::GetData<Chain*>(into)[i]->append(*FlatVector::GetData<Chain*>(from)[i]);
  }
}

// The states of DuckDB's aggregate for a batch of groups.
class InnerStates {
 public:
  InnerStates(const OrderedCall& ordered, duckdb::Allocator& allocator, idx_t count)
      : ordered_(ordered),
        function_(ordered.call->function),
        arena_(allocator),
        input_(ordered.call->bind_info.get(), arena_),
        count_(count) {
    arguments_.Initialize(allocator, ordered.types);
    for (idx_t group = 0; group < count; ++group) {
      states()[group] = arena_.AllocateAligned(function_.state_size(function_));
      function_.initialize(function_, states()[group]);
    }
  }
  InnerStates(const InnerStates&) = delete;
  InnerStates& operator=(const InnerStates&) = delete;
  InnerStates(InnerStates&&) = delete;
  InnerStates& operator=(InnerStates&&) = delete;
  ~InnerStates() {
    if (function_.HasStateDestructorCallback()) {
      function_.destructor(states_, input_, count_);
    }
  }

  void add(idx_t group, ChainedRow* row) {
    FlatVector::GetData<std::uint8_t*>(targets_)[waiting_] = states()[group];
    rows_[waiting_] = row;
    if (++waiting_ == kBatchRows) {
      update();
    }
  }

  void finalize(Vector& result, idx_t offset) {
    update();
    function_.finalize(states_, input_, result, count_, offset);
  }

 private:
  std::uint8_t** states() { return FlatVector::GetData<std::uint8_t*>(states_); }

  void update() {
    arguments_.Reset();
    for (std::size_t a = 0; a < arguments_.ColumnCount(); ++a) {
      Batch<std::uint8_t> nulls;
      with_width(ordered_.width(a), [&]<class T>(T) {
        auto* values = reinterpret_cast<T*>(FlatVector::GetData(arguments_.data[a]));
        for (idx_t i = 0; i < waiting_; ++i) {
          values[i] = load<T>(rows_[i]->arguments() + ordered_.offsets[a]);
          nulls[i] = rows_[i]->arguments()[ordered_.offsets[a] + sizeof(T)];
        }
      });
      apply_nulls(nulls.data(), waiting_, arguments_.data[a]);
    }
    if (waiting_ > 0) {
      function_.update(arguments_.data.data(), input_, arguments_.ColumnCount(), targets_, std::exchange(waiting_, 0));
    }
  }

  const OrderedCall& ordered_;
  const AggregateFunction& function_;
  duckdb::ArenaAllocator arena_;
  AggregateInputData input_;
  idx_t count_;
  Vector states_{LogicalType::POINTER};
  Vector targets_{LogicalType::POINTER};
  DataChunk arguments_;
  Batch<ChainedRow*> rows_{};
  idx_t waiting_ = 0;
};

void sort_and_aggregate(Vector& states, AggregateInputData& input, Vector& result, idx_t count, idx_t offset) {
  struct Sorted {
    string_t key;
    std::size_t arrival;
    ChainedRow* row;
  };
  InnerStates inner(input.bind_data->Cast<OrderedCall>(), input.allocator.GetAllocator(), count);
  std::vector<Sorted> sorted;
  for (idx_t group = 0; group < count; ++group) {
    sorted.clear();
    for (ChainedRow* row = FlatVector::GetData<Chain*>(states)[group]->first; row != nullptr; row = row->next) {
      sorted.push_back({.key = row->sort_key, .arrival = sorted.size(), .row = row});
    }
    std::ranges::sort(sorted, [](const Sorted& a, const Sorted& b) {
      return a.arrival < b.arrival ? !(b.key < a.key) : a.key < b.key;
    });
    for (const Sorted& next : sorted) {
      inner.add(group, next.row);
    }
  }
  inner.finalize(result, offset);
}

}  // namespace

bool use_row_chains(duckdb::BoundAggregateExpression& call) {
  if (!call.order_bys || call.order_bys->orders.empty() || call.children.empty() ||
      std::ranges::any_of(call.children, [](const auto& argument) { return argument->return_type.IsNested(); })) {
    return false;
  }
  call.bind_info = duckdb::make_uniq<OrderedCall>(call.Copy());
  for (duckdb::BoundOrderByNode& order : call.order_bys->orders) {
    call.children.push_back(std::move(order.expression));
  }
  call.order_bys.reset();
  call.function = AggregateFunction(
      call.function.name, {}, call.return_type, AggregateFunction::StateSize<Chain>,
      [](const AggregateFunction&, std::uint8_t* state) { store(state, Chain{}); }, chain_rows, link_chains,
      sort_and_aggregate, duckdb::FunctionNullHandling::SPECIAL_HANDLING);
  return true;
}

}  // namespace merganser
