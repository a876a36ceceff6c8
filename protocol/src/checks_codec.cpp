#include <nlohmann/json.hpp>

#include <map>

#include "galley/protocol/extension_checks.hpp"
#include "galley/protocol/rpc.hpp"

namespace galley::extension {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(CheckResult, name, command, state, detail, output)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(SuggestedCheck, name, command)

ChecksAction checks_action_named(const std::string& name) {
  static const std::map<std::string, ChecksAction> actions = {{"show", ChecksAction::show},
                                                              {"run", ChecksAction::run},
                                                              {"cancel", ChecksAction::cancel},
                                                              {"save", ChecksAction::save},
                                                              {"send", ChecksAction::send}};
  if (const auto found = actions.find(name); found != actions.end()) return found->second;
  throw rpc::Error(rpc::Code::invalid_params, "action must be show, run, cancel, save or send");
}

Json encode_checks(const Checks& checks) {
  return {{"results", checks.results},        {"running", checks.is_running},
          {"subject", checks.subject},        {"summary", checks.summary},
          {"failure", checks.failure},        {"advice", checks.advice},
          {"suggestions", checks.suggestions}};
}

}  // namespace galley::extension
