#include "exec/keys/text_search.h"

#include <hwy/highway.h>

#include <bit>
#include <ranges>

#include "duckdb/common/vector_operations/unary_executor.hpp"
#include "duckdb/planner/expression/bound_constant_expression.hpp"

namespace merganser {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

constexpr std::size_t kPlaces = 16;

// `piece` is not empty.
std::size_t find_piece(std::string_view text, std::string_view piece) {
  if (text.size() + 1 < piece.size() + kPlaces) {
    return text.find(piece);
  }
  const hn::FixedTag<std::uint8_t, kPlaces> tag;
  const auto* bytes = reinterpret_cast<const std::uint8_t*>(text.data());
  const auto first = hn::Set(tag, piece.front());
  const auto last = hn::Set(tag, piece.back());
  // The final step overlaps the one before, so that nothing is read beyond the text.
  const std::size_t final_step = text.size() + 1 - piece.size() - kPlaces;
  for (std::size_t at = 0;; at = std::min(at + kPlaces, final_step)) {
    const auto both =
        hn::And(hn::Eq(hn::LoadU(tag, bytes + at), first), hn::Eq(hn::LoadU(tag, bytes + at + piece.size() - 1), last));
    for (std::uint64_t places = hn::BitsFromMask(tag, both); places != 0; places &= places - 1) {
      if (const std::size_t place = at + std::countr_zero(places); text.substr(place).starts_with(piece)) {
        return place;
      }
    }
    if (at == final_step) {
      return std::string_view::npos;
    }
  }
}

// The pattern start%middle%middle%end.
struct TextPattern {
  std::string start{};
  std::vector<std::string> middles{};
  std::string end{};

  [[nodiscard]] bool matches(std::string_view text) const {
    if (text.size() < start.size() + end.size() || !text.starts_with(start) || !text.ends_with(end)) {
      return false;
    }
    text = text.substr(start.size(), text.size() - start.size() - end.size());
    for (const std::string& piece : middles) {
      const std::size_t place = find_piece(text, piece);
      if (place == std::string_view::npos) {
        return false;
      }
      text.remove_prefix(place + piece.size());
    }
    return true;
  }
};

TextPattern split_like_pattern(const std::string& like) {
  std::vector<std::string> pieces;
  for (const auto piece : std::views::split(like, '%')) {
    pieces.emplace_back(piece.begin(), piece.end());
  }
  if (pieces.size() < 3 || like.find('_') != std::string::npos) {
    return {};
  }
  TextPattern pattern{.start = pieces.front(), .middles = {pieces.begin() + 1, pieces.end() - 1}, .end = pieces.back()};
  std::erase(pattern.middles, "");
  return pattern;
}

}  // namespace

void use_text_search(duckdb::BoundFunctionExpression& call) {
  const std::string& name = call.function.name;
  const auto is_plain_text = [](const auto& argument) {
    return argument->return_type.id() == duckdb::LogicalTypeId::VARCHAR &&
           duckdb::StringType::GetCollation(argument->return_type).empty();
  };
  if ((name != "~~" && name != "!~~" && name != "contains") || call.children.size() != 2 ||
      !std::ranges::all_of(call.children, is_plain_text)) {
    return;
  }
  const auto* constant = dynamic_cast<const duckdb::BoundConstantExpression*>(call.children[1].get());
  if (constant == nullptr || constant->value.IsNull() || duckdb::StringValue::Get(constant->value).size() < 2) {
    return;
  }
  const std::string& written = duckdb::StringValue::Get(constant->value);
  TextPattern pattern = name == "contains" ? TextPattern{.middles = {written}} : split_like_pattern(written);
  if (pattern.middles.empty()) {
    return;
  }
  call.function.function = [pattern = std::move(pattern), wanted = name != "!~~"](duckdb::DataChunk& arguments,
                                                                                  duckdb::ExpressionState& /*state*/,
                                                                                  duckdb::Vector& result) {
    duckdb::UnaryExecutor::Execute<duckdb::string_t, bool>(
        arguments.data[0], result, arguments.size(),
        [&](const duckdb::string_t& text) { return pattern.matches({text.GetData(), text.GetSize()}) == wanted; });
  };
}

}  // namespace merganser
