#include "client/arrow/arrow_column.h"

#include <algorithm>
#include <limits>
#include <ranges>
#include <unordered_set>

#include "duckdb/common/vector_operations/vector_operations.hpp"
#include "duckdb/function/table/arrow/arrow_duck_schema.hpp"

namespace merganser {
namespace {

using duckdb::FlatVector;
using duckdb::idx_t;
using duckdb::LogicalType;
using duckdb::Vector;

// NOLINTBEGIN(cppcoreguidelines-pro-bounds-pointer-arithmetic, misc-no-recursion): Arrow's C structs are a tree of
// bare arrays.
template <class T>
T element(const ArrowArray& array, int buffer, idx_t position) {
  return static_cast<const T*>(array.buffers[buffer])[position];
}

// `format` is Arrow's letter for an integer type.
std::int64_t integer_at(const ArrowArray& array, int buffer, char format, idx_t position) {
  switch (format) {
    case 'c':
      return element<std::int8_t>(array, buffer, position);
    case 'C':
      return element<std::uint8_t>(array, buffer, position);
    case 's':
      return element<std::int16_t>(array, buffer, position);
    case 'S':
      return element<std::uint16_t>(array, buffer, position);
    case 'i':
      return element<std::int32_t>(array, buffer, position);
    case 'I':
      return element<std::uint32_t>(array, buffer, position);
    default:
      return element<std::int64_t>(array, buffer, position);
  }
}

bool may_hold_nulls(const ArrowArray& array) {
  return array.null_count != 0 && array.n_buffers > 0 && array.buffers[0] != nullptr;
}

bool is_null_at(const ArrowArray& array, idx_t position) {
  return may_hold_nulls(array) && (element<std::uint8_t>(array, 0, position / 8) & (1U << (position % 8))) == 0;
}

void copy_nulls(const ArrowArray& array, idx_t first, idx_t count, Vector& out) {
  if (!may_hold_nulls(array)) {
    return;
  }
  for (idx_t row = 0; row < count; ++row) {
    if (is_null_at(array, first + row)) {
      FlatVector::SetNull(out, row, true);
    }
  }
}

void copy_positions(const Vector& values, idx_t value_count, std::span<const std::int64_t> positions, Vector& out) {
  duckdb::SelectionVector selection(positions.size());
  for (idx_t row = 0; row < positions.size(); ++row) {
    if (std::cmp_greater_equal(positions[row], value_count)) {
      throw duckdb::InvalidInputException("An Arrow array points past the end of its values");
    }
    selection.set_index(row, static_cast<idx_t>(std::max<std::int64_t>(positions[row], 0)));
  }
  if (value_count > 0) {
    duckdb::VectorOperations::Copy(values, out, selection, positions.size(), 0, 0);
  }
  for (idx_t row = 0; row < positions.size(); ++row) {
    if (positions[row] < 0) {
      FlatVector::SetNull(out, row, true);
    }
  }
}

void read_wide_unsigned(const ArrowArray& array, idx_t first, idx_t count, Vector& out) {
  for (idx_t row = 0; row < count; ++row) {
    const auto word = [&](idx_t i) { return element<std::uint64_t>(array, 1, (4 * (first + row)) + i); };
    if ((word(2) != 0 || word(3) != 0) && !is_null_at(array, first + row)) {
      throw duckdb::InvalidInputException("A value of an Arrow decimal of 39 digits does not fit in a UHUGEINT");
    }
    FlatVector::GetData<duckdb::uhugeint_t>(out)[row] = duckdb::uhugeint_t(word(1), word(0));
  }
}

// Each new category goes just before the next known category, or else at the end. So merging b, c, d into a, c gives a,
// b, c, d.
void merge_categories(const std::vector<std::string>& more, std::vector<std::string>& categories) {
  if (more == categories) {
    return;
  }
  const std::unordered_set<std::string> known(categories.begin(), categories.end());
  std::vector<std::string> merged;
  std::vector<std::string> waiting;
  auto next = categories.begin();
  for (const std::string& category : more) {
    if (!known.contains(category)) {
      waiting.push_back(category);
      continue;
    }
    const auto found = std::find(next, categories.end(), category);
    if (found == categories.end()) {
      throw duckdb::InvalidInputException("The batches of an ordered dictionary disagree on the place of '%s'",
                                          category);
    }
    merged.insert(merged.end(), next, found);
    merged.insert(merged.end(), waiting.begin(), waiting.end());
    waiting.clear();
    next = found;
  }
  merged.insert(merged.end(), next, categories.end());
  merged.insert(merged.end(), waiting.begin(), waiting.end());
  categories = std::move(merged);
}

LogicalType enum_of(const std::vector<std::string>& categories) {
  Vector values(LogicalType::VARCHAR, categories.size());
  for (idx_t i = 0; i < categories.size(); ++i) {
    values.SetValue(i, categories[i]);
  }
  return LogicalType::ENUM(values, categories.size());
}

}  // namespace

ArrowColumn::Layout ArrowColumn::layout_of(const ArrowSchema& schema) {
  const std::string_view format = schema.format;
  if (schema.dictionary != nullptr) {
    return Layout::kDictionary;
  }
  if (format == "d:39,0,256") {
    return Layout::kWideUnsigned;
  }
  if (format == "+r") {
    return Layout::kRuns;
  }
  if (format == "+l" || format == "+L") {
    return Layout::kList;
  }
  if (format == "+vl" || format == "+vL") {
    return Layout::kListView;
  }
  if (format == "+m") {
    return Layout::kMap;
  }
  if (format.starts_with("+w:")) {
    return Layout::kArray;
  }
  // DuckDB has no empty struct or union. Treating one as plain lets DuckDB report that.
  if (schema.n_children == 0) {
    return Layout::kPlain;
  }
  if (format == "+s") {
    return Layout::kStruct;
  }
  if (format.starts_with("+us:")) {
    return Layout::kSparseUnion;
  }
  return format.starts_with("+ud:") ? Layout::kDenseUnion : Layout::kPlain;
}

ArrowColumn::ArrowColumn(ArrowSchema& schema, duckdb::ClientContext& context)
    : name_(schema.name == nullptr ? "" : schema.name), format_(schema.format), layout_(layout_of(schema)) {
  if (layout_ == Layout::kPlain) {
    plain_ = duckdb::ArrowType::GetArrowLogicalType(context, schema);
    plain_->ThrowIfInvalid();
  } else if (layout_ == Layout::kDictionary) {
    const ArrowColumn& values = children_.emplace_back(*schema.dictionary, context);
    is_ordered_ = (schema.flags & ARROW_FLAG_DICTIONARY_ORDERED) != 0 && values.type() == LogicalType::VARCHAR;
  } else {
    for (ArrowSchema* child : std::span(schema.children, schema.n_children)) {
      children_.emplace_back(*child, context);
    }
    if (const std::size_t colon = format_.find(':'); colon != std::string::npos) {
      for (const std::string& number : duckdb::StringUtil::Split(format_.substr(colon + 1), ',')) {
        numbers_.push_back(std::stoi(number));
      }
    }
  }
}

bool ArrowColumn::has_categories() const {
  return is_ordered_ || std::ranges::any_of(children_, &ArrowColumn::has_categories);
}

void ArrowColumn::note_categories(ArrowArray& array, ArrowBatch& batch) {
  for (std::size_t i = 0; i < children_.size(); ++i) {
    children_[i].note_categories(layout_ == Layout::kDictionary ? *array.dictionary : *array.children[i], batch);
  }
  if (!is_ordered_) {
    return;
  }
  const auto count = static_cast<idx_t>(array.dictionary->length);
  Vector values(LogicalType::VARCHAR, count);
  children_[0].read(*array.dictionary, 0, count, batch, values);
  std::vector<std::string> categories;
  std::unordered_set<std::string> seen;
  for (idx_t i = 0; i < count; ++i) {
    if (FlatVector::IsNull(values, i)) {
      continue;
    }
    std::string category = FlatVector::GetData<duckdb::string_t>(values)[i].GetString();
    if (seen.insert(category).second) {
      categories.push_back(std::move(category));
    }
  }
  merge_categories(categories, categories_);
}

duckdb::child_list_t<LogicalType> ArrowColumn::members() const {
  duckdb::child_list_t<LogicalType> members;
  for (const ArrowColumn& child : children_) {
    members.emplace_back(child.name_, child.type());
  }
  return members;
}

LogicalType ArrowColumn::type() const {
  switch (layout_) {
    case Layout::kPlain:
      return plain_->GetDuckType();
    case Layout::kWideUnsigned:
      return LogicalType::UHUGEINT;
    case Layout::kDictionary:
      return categories_.empty() ? children_[0].type() : enum_of(categories_);
    case Layout::kRuns:
      return children_.at(1).type();
    case Layout::kStruct:
      return LogicalType::STRUCT(members());
    case Layout::kArray:
      if (numbers_.at(0) < 1 || std::cmp_greater(numbers_[0], duckdb::ArrayType::MAX_ARRAY_SIZE)) {
        throw duckdb::NotImplementedException("An Arrow list of the fixed size %d cannot be read", numbers_[0]);
      }
      return LogicalType::ARRAY(children_.at(0).type(), static_cast<idx_t>(numbers_[0]));
    case Layout::kList:
    case Layout::kListView:
      return LogicalType::LIST(children_.at(0).type());
    case Layout::kMap:
      return LogicalType::MAP(children_.at(0).children_.at(0).type(), children_[0].children_.at(1).type());
    default:
      return LogicalType::UNION(members());
  }
}

void ArrowColumn::read(ArrowArray& array, idx_t start, idx_t count, ArrowBatch& batch, Vector& out) const {
  if (count == 0) {
    return;
  }
  if (std::cmp_greater(start + count, array.length)) {
    throw duckdb::InvalidInputException("The Arrow array \"%s\" is shorter than its parent says", name_);
  }
  const Rows rows{.array = &array, .first = static_cast<idx_t>(array.offset) + start, .count = count, .batch = &batch};
  switch (layout_) {
    case Layout::kPlain:
      return read_plain(rows, out);
    case Layout::kDictionary:
      return read_dictionary(rows, out);
    case Layout::kRuns:
      return read_runs(rows, out);
    case Layout::kSparseUnion:
    case Layout::kDenseUnion:
      return read_union(rows, out);
    case Layout::kWideUnsigned:
      read_wide_unsigned(array, rows.first, count, out);
      break;
    case Layout::kStruct:
      for (std::size_t i = 0; i < children_.size(); ++i) {
        children_[i].read(*array.children[i], rows.first, count, batch, *duckdb::StructVector::GetEntries(out)[i]);
      }
      break;
    case Layout::kArray: {
      const auto size = static_cast<idx_t>(numbers_[0]);
      children_[0].read(*array.children[0], rows.first * size, count * size, batch, duckdb::ArrayVector::GetEntry(out));
      break;
    }
    default:
      read_lists(rows, out);
  }
  copy_nulls(array, rows.first, count, out);
  if (layout_ == Layout::kMap) {
    duckdb::MapVector::MapConversionVerify(out, count);
  }
}

void ArrowColumn::read_plain(const Rows& rows, Vector& out) const {
  if (format_ == "n") {
    FlatVector::Validity(out).SetAllInvalid(rows.count);
    return;
  }
  const auto convert = [&](Vector& values) {
    copy_nulls(*rows.array, rows.first, rows.count, values);
    duckdb::ArrowToDuckDBConversion::ColumnArrowToDuckDB(values, *rows.array, rows.first - rows.array->offset,
                                                         rows.batch->scan, rows.count, *plain_, -1, nullptr, 0,
                                                         /*ignore_extensions=*/true);
  };
  if (!plain_->HasExtension() || plain_->extension_data->arrow_to_duckdb == nullptr) {
    return convert(out);
  }
  // The extension is converted here, because DuckDB would give its stored form room for only one vector, and no NULLs.
  Vector stored(plain_->extension_data->GetInternalType(), rows.count);
  convert(stored);
  Vector values(out.GetType(), rows.count);
  plain_->extension_data->arrow_to_duckdb(rows.batch->scan.context, stored, values, rows.count);
  duckdb::VectorOperations::Copy(values, out, rows.count, 0, 0);
  copy_nulls(*rows.array, rows.first, rows.count, out);
}

void ArrowColumn::read_dictionary(const Rows& rows, Vector& out) const {
  ArrowArray& dictionary = *rows.array->dictionary;
  const auto size = static_cast<idx_t>(dictionary.length);
  const auto [values, is_new] = rows.batch->dictionaries.try_emplace(&dictionary, out.GetType(), size);
  if (is_new && categories_.empty()) {
    children_[0].read(dictionary, 0, size, *rows.batch, values->second);
  } else if (is_new) {
    Vector names(LogicalType::VARCHAR, size);
    children_[0].read(dictionary, 0, size, *rows.batch, names);
    duckdb::VectorOperations::DefaultCast(names, values->second, size);
  }
  std::vector<std::int64_t> positions(rows.count);
  for (idx_t row = 0; row < rows.count; ++row) {
    const idx_t at = rows.first + row;
    positions[row] = is_null_at(*rows.array, at) ? -1 : integer_at(*rows.array, 1, format_[0], at);
  }
  copy_positions(values->second, size, positions, out);
}

void ArrowColumn::read_runs(const Rows& rows, Vector& out) const {
  const ArrowArray& ends = *rows.array->children[0];
  const auto end_of = [&](std::int64_t run) {
    return static_cast<idx_t>(integer_at(ends, 1, children_[0].format_[0], static_cast<idx_t>(ends.offset + run)));
  };
  const auto runs = std::views::iota(std::int64_t{0}, ends.length);
  std::int64_t run = std::ranges::upper_bound(runs, rows.first, {}, end_of) - runs.begin();
  std::vector<std::int64_t> positions(rows.count);
  for (idx_t row = 0; row < rows.count; ++row) {
    while (run < ends.length && end_of(run) <= rows.first + row) {
      ++run;
    }
    positions[row] = run;
  }
  children_[1].gather(*rows.array->children[1], std::move(positions), *rows.batch, out);
}

void ArrowColumn::read_lists(const Rows& rows, Vector& out) const {
  const char width = format_.back() == 'L' ? 'l' : 'i';
  const auto number = [&](int buffer, idx_t row) {
    return static_cast<idx_t>(integer_at(*rows.array, buffer, width, rows.first + row));
  };
  const std::span lists(FlatVector::GetData<duckdb::list_entry_t>(out), rows.count);
  idx_t begin = std::numeric_limits<idx_t>::max();
  idx_t end = 0;
  for (idx_t row = 0; row < rows.count; ++row) {
    const idx_t offset = number(1, row);
    const idx_t length = layout_ == Layout::kListView ? number(2, row) : number(1, row + 1) - offset;
    lists[row] = {offset, is_null_at(*rows.array, rows.first + row) ? 0 : length};
    if (lists[row].length > 0) {
      begin = std::min(begin, offset);
      end = std::max(end, offset + length);
    }
  }
  begin = std::min(begin, end);
  for (duckdb::list_entry_t& list : lists) {
    list.offset = list.length == 0 ? 0 : list.offset - begin;
  }
  duckdb::ListVector::Reserve(out, end - begin);
  children_[0].read(*rows.array->children[0], begin, end - begin, *rows.batch, duckdb::ListVector::GetEntry(out));
  duckdb::ListVector::SetListSize(out, end - begin);
}

void ArrowColumn::read_union(const Rows& rows, Vector& out) const {
  // Before version 1.0, Arrow also gave a sparse union a validity buffer, which comes first.
  const int id_buffer = layout_ == Layout::kSparseUnion && rows.array->n_buffers == 2 ? 1 : 0;
  const std::span tags(FlatVector::GetData<duckdb::union_tag_t>(duckdb::UnionVector::GetTags(out)), rows.count);
  std::vector positions(children_.size(), std::vector<std::int64_t>(rows.count, -1));
  for (idx_t row = 0; row < rows.count; ++row) {
    const idx_t at = rows.first + row;
    const auto member =
        std::ranges::find(numbers_, element<std::int8_t>(*rows.array, id_buffer, at)) - numbers_.begin();
    if (member >= std::ssize(children_)) {
      throw duckdb::InvalidInputException("An Arrow union has an unknown type id");
    }
    tags[row] = static_cast<duckdb::union_tag_t>(member);
    positions[member][row] =
        layout_ == Layout::kDenseUnion ? element<std::int32_t>(*rows.array, 1, at) : static_cast<std::int64_t>(at);
  }
  for (std::size_t member = 0; member < children_.size(); ++member) {
    children_[member].gather(*rows.array->children[member], std::move(positions[member]), *rows.batch,
                             duckdb::UnionVector::GetMember(out, member));
  }
  // An Arrow union is NULL when its member is.
  for (idx_t row = 0; row < rows.count; ++row) {
    if (FlatVector::IsNull(duckdb::UnionVector::GetMember(out, tags[row]), row)) {
      FlatVector::SetNull(out, row, true);
    }
  }
}

void ArrowColumn::gather(ArrowArray& array, std::vector<std::int64_t> positions, ArrowBatch& batch, Vector& out) const {
  const std::int64_t end = std::ranges::max(positions) + 1;
  std::int64_t begin = end;
  for (const std::int64_t position : positions) {
    if (position >= 0) {
      begin = std::min(begin, position);
    }
  }
  for (std::int64_t& position : positions) {
    position -= begin;
  }
  const auto count = static_cast<idx_t>(end - begin);
  Vector values(out.GetType(), count);
  read(array, static_cast<idx_t>(begin), count, batch, values);
  copy_positions(values, count, positions, out);
}
// NOLINTEND(cppcoreguidelines-pro-bounds-pointer-arithmetic, misc-no-recursion)

}  // namespace merganser
