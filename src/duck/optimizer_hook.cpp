#include "duck/optimizer_hook.h"

#include "duck/optimizer_passes.h"
#include "duckdb/optimizer/optimizer_extension.hpp"

namespace merganser {
namespace {

struct HookInfo : duckdb::OptimizerExtensionInfo {
  explicit HookInfo(OptimizerHook function) : hook(std::move(function)) {}
  OptimizerHook hook;
};

}  // namespace

void add_optimizer_hook(duckdb::DBConfig& config, OptimizerHook hook) {
  duckdb::OptimizerExtension extension;
  extension.optimizer_info = duckdb::make_shared_ptr<HookInfo>(std::move(hook));
  extension.pre_optimize_function = [](duckdb::OptimizerExtensionInput& input, OperatorPtr& plan) {
    if (static_cast<HookInfo&>(*input.info).hook(input.optimizer, plan)) {
      hide_from_optimizer(plan);
    }
  };
  duckdb::OptimizerExtension::Register(config, std::move(extension));
}

}  // namespace merganser
