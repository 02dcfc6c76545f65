#include "adapt/join_graph.h"

#include <utility>

namespace merganser::adapt {

std::string order_text(const JoinOrder& order, std::span<const std::string> input_names) {
  std::vector<std::string> texts;
  for (const JoinOrder::Node& node : order.nodes) {
    std::string text = node.input ? input_names[*node.input]
                                  : "(" + std::move(texts[node.probe]) + " " + std::move(texts[node.build]) + ")";
    texts.push_back(node.is_grouped ? "[" + text + "]" : std::move(text));
  }
  return texts.back();
}

}  // namespace merganser::adapt
