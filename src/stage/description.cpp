#include "stage/description.h"

#include "duck/urls.h"
#include "duckdb/planner/operator/list.hpp"

namespace merganser {
namespace {

using duckdb::LogicalOperatorType;

constexpr std::size_t kLongestDetail = 80;

std::string describe_operator(Operator& op) {
  if (const LogicalStep* step = LogicalStep::from(op)) {
    return step->label;
  }
  std::string text = operator_name(op);
  text[0] = duckdb::StringUtil::CharacterToUpper(text[0]);
  if (op.type == LogicalOperatorType::LOGICAL_FILTER) {
    text += " " + describe_expressions(op.expressions, " AND ");
  }
  if (op.type == LogicalOperatorType::LOGICAL_GET) {
    text = "Call " + op.Cast<duckdb::LogicalGet>().function.name;
  }
  if (op.type == LogicalOperatorType::LOGICAL_AGGREGATE_AND_GROUP_BY) {
    const Expressions& groups = op.Cast<duckdb::LogicalAggregate>().groups;
    text = op.expressions.empty() ? "Distinct" : text + " " + describe_expressions(op.expressions);
    text += (groups.empty() ? "" : " by " + describe_expressions(groups));
  }
  return text;
}

void describe_tree(Operator& op, std::size_t depth, std::string& text) {
  // Projections and unlabelled steps only shuffle columns or count rows.
  const std::string line = op.type == LogicalOperatorType::LOGICAL_PROJECTION ? "" : describe_operator(op);
  if (!line.empty()) {
    text += std::string(2 * depth++, ' ') + line + "\n";
  }
  for (const OperatorPtr& child : op.children) {
    describe_tree(*child, depth, text);
  }
}

}  // namespace

std::string describe_plan(Operator& plan) {
  std::string text;
  describe_tree(plan, 0, text);
  if (!text.empty()) {
    text.pop_back();
  }
  return text;
}

std::string describe_read(std::uint32_t stage, const HoldRead& read) {
  duckdb::vector<std::string> parts;
  if (read.fills_relays) {
    parts.emplace_back("to relays");
  }
  for (const auto& [motion, buckets] : read.routes) {
    std::string part = !parts.empty() && motion != Motion::kRedistribute ? "hot keys " : "";
    if (buckets.begin == kNullBucket && motion != Motion::kRedistribute) {
      part = "NULL keys ";
    }
    part += adapt::name(motion);
    if (std::ranges::find(parts, part) == parts.end()) {
      parts.push_back(std::move(part));
    }
  }
  return "stage " + std::to_string(stage) + " (" + duckdb::StringUtil::Join(parts, ", ") + ")";
}

std::string operator_name(const Operator& op) {
  if (op.type == LogicalOperatorType::LOGICAL_AGGREGATE_AND_GROUP_BY) {
    return "aggregate";
  }
  return duckdb::StringUtil::Replace(duckdb::StringUtil::Lower(duckdb::LogicalOperatorToString(op.type)), "_", " ");
}

std::string describe_expressions(const Expressions& expressions, std::string_view separator) {
  std::string text;
  for (std::size_t i = 0; i < expressions.size() && text.size() <= kLongestDetail; ++i) {
    if (i > 0) {
      text += separator;
    }
    text += without_url_keys(expressions[i]->GetName());
  }
  std::ranges::replace(text, '\n', ' ');
  if (text.size() <= kLongestDetail) {
    return text;
  }
  std::size_t end = kLongestDetail;
  while ((static_cast<unsigned char>(text[end]) & 0xC0) == 0x80) {
    --end;  // not inside a character
  }
  return text.substr(0, end) + "…";
}

}  // namespace merganser
