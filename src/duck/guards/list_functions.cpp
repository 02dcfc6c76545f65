// Guards the list functions that read or write outside their vectors.
#include "duck/function_edits.h"
#include "duck/guards/guard_list.h"

namespace merganser {
namespace {

using duckdb::DataChunk;
using duckdb::idx_t;
using duckdb::ListVector;
using duckdb::Vector;

// This is far more elements than a vector can hold, yet far too few to overflow a size.
constexpr double kMostElements = 1e15;

// repeat and list_resize add up the sizes of their results without a check, and allocate what the sum wraps around to.
template <class Count, bool Multiplies>
void check_total_size(DataChunk& arguments, duckdb::ExpressionState& state, Vector& result,
                      const duckdb::scalar_function_t& original) {
  if (arguments.data[0].GetType().id() == duckdb::LogicalTypeId::LIST) {
    const auto columns = arguments.ToUnifiedFormat();
    double total = 0;
    for (idx_t row = 0; row < arguments.size(); ++row) {
      const idx_t list = columns[0].sel->get_index(row);
      const idx_t count = columns[1].sel->get_index(row);
      if (!columns[0].validity.RowIsValid(list) || !columns[1].validity.RowIsValid(count)) {
        continue;
      }
      const idx_t length = Multiplies ? columns[0].GetData<duckdb::list_entry_t>()[list].length : 1;
      total += static_cast<double>(length) * std::max(static_cast<double>(columns[1].GetData<Count>()[count]), 0.0);
    }
    if (total > kMostElements) {
      throw duckdb::OutOfRangeException("The list would be too large");
    }
  }
  original(arguments, state, result);
}

// list_zip, list_select and list_where fill a gap by reading an element and then marking it NULL, even if there is no
// such element. list_where reads as far past the end as its mask is long. So the lists are replaced by a copy that has
// spare room, and a spare element that belongs to no list.
void add_spare_element(DataChunk& arguments, idx_t column, idx_t room) {
  Vector padded(arguments.data[column].GetType(), arguments.size());
  duckdb::VectorOperations::Copy(arguments.data[column], padded, arguments.size(), 0, 0);
  ListVector::PushBack(padded, duckdb::Value(duckdb::ListType::GetChildType(padded.GetType())));
  ListVector::Reserve(padded, ListVector::GetListSize(padded) + room);
  if (arguments.data[column].GetVectorType() == duckdb::VectorType::CONSTANT_VECTOR) {
    padded.SetVectorType(duckdb::VectorType::CONSTANT_VECTOR);
  }
  arguments.data[column].Reference(padded);
}

bool is_list(const Vector& column) { return column.GetType().id() == duckdb::LogicalTypeId::LIST; }

void pad_empty_lists(DataChunk& arguments, duckdb::ExpressionState& state, Vector& result,
                     const duckdb::scalar_function_t& original) {
  for (idx_t column = 0; column < arguments.ColumnCount(); ++column) {
    const Vector& lists = arguments.data[column];
    if (is_list(lists) && ListVector::GetListSize(lists) == 0) {
      add_spare_element(arguments, column, 0);
    }
  }
  original(arguments, state, result);
}

void pad_for_mask(DataChunk& arguments, duckdb::ExpressionState& state, Vector& result,
                  const duckdb::scalar_function_t& original) {
  if (is_list(arguments.data[0]) && is_list(arguments.data[1])) {
    add_spare_element(arguments, 0, ListVector::GetListSize(arguments.data[1]));
  }
  original(arguments, state, result);
}

}  // namespace

void guard_list_functions(duckdb::ExtensionLoader& catalog) {
  constexpr auto kAll = duckdb::LogicalTypeId::ANY;
  wrap_functions(catalog, {"repeat"}, kAll, check_total_size<std::int64_t, true>);
  wrap_functions(catalog, {"list_resize", "array_resize"}, kAll, check_total_size<std::uint64_t, false>);
  wrap_functions(catalog, {"list_zip", "array_zip", "list_select", "array_select"}, kAll, pad_empty_lists);
  wrap_functions(catalog, {"list_where", "array_where"}, kAll, pad_for_mask);
}

}  // namespace merganser
