// A region of joins as the rules see it: its inputs, the keys and conditions between them, and an order to join them
// in.
#pragma once

#include <bitset>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "adapt/join_traits.h"
#include "adapt/key_sketches.h"

namespace merganser::adapt {

inline constexpr std::size_t kMostRegionInputs = 512;
using InputId = std::uint32_t;
using InputSet = std::bitset<kMostRegionInputs>;

[[nodiscard]] inline InputSet only_input(InputId input) { return InputSet().set(input); }
[[nodiscard]] inline bool includes(const InputSet& whole, const InputSet& part) { return (whole & part) == part; }

struct GraphInput {
  // Any type but kInner makes the input an attachment: the right side of a left, semi, anti or mark join.
  JoinType type = JoinType::kInner;
  InputSet needs{};  // the inputs that must be joined before an attachment is
  double rows = 0;
  double row_bytes = 8;
  bool is_held = false;

  // What a grouping above the region wants of this input.
  bool is_read_above = true;
  double kept_values = 1;  // distinct combinations of the columns that must reach the grouping as they are
  bool may_be_grouped = true;

  [[nodiscard]] bool is_attachment() const { return type != JoinType::kInner; }
};

struct KeyMember {
  InputId input = 0;
  double distinct = 1;
  KeySpread spread{};
  bool is_kept = false;   // the grouping above reads this very column, so it is among its input's kept values
  bool is_dense = false;  // its values are integers within known and narrow bounds, so groups of it need no hashing
};

// Columns that are equal in every row of the region's output, or the two columns of one key of an attachment.
struct GraphKey {
  std::vector<KeyMember> members{};
};

// A condition that is not a key.
struct GraphCondition {
  InputSet reads{};
  InputSet needs{};  // at least what it reads
};

// A GROUP BY or DISTINCT that is the only reader of the region's rows.
struct GraphGrouping {
  bool counts_rows = false;  // it matters how often a row occurs
  double key_bytes = 0;      // of its keys and of the arguments of its DISTINCT aggregates
};

struct JoinGraph {
  std::vector<GraphInput> inputs{};
  std::vector<GraphKey> keys{};
  std::vector<GraphCondition> conditions{};
  std::optional<GraphGrouping> grouping{};
};

// A tree of joins. Each node comes after its children, so the last is the root.
struct JoinOrder {
  struct Node {
    std::optional<InputId> input{};  // set for a leaf
    std::uint32_t probe = 0;
    std::uint32_t build = 0;
    // A semi join of sides that are not attachments stands for an inner join of which only one side is read.
    JoinType type = JoinType::kInner;
    bool is_grouped = false;  // its rows are aggregated before they go on
    double rows = 0;          // estimated, before that
    double groups = 0;

    bool operator==(const Node&) const = default;
  };

  std::vector<Node> nodes{};

  std::uint32_t add(const Node& node) {
    nodes.push_back(node);
    return static_cast<std::uint32_t>(nodes.size() - 1);
  }
};

// Such as "((orders customers) stores)". The probe side is on the left, and a grouped node is in square brackets.
[[nodiscard]] std::string order_text(const JoinOrder& order, std::span<const std::string> input_names);

}  // namespace merganser::adapt
