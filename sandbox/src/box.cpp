#include "galley/sandbox/box.hpp"

#include <filesystem>

#include "galley/sandbox/confiner.hpp"
#include "galley/sandbox/paths.hpp"

namespace galley::sandbox {

Box::Box(const BoxOptions& options)
    : user_(UserFolders::from_environment()),
      storage_(join(user_.galley_state, "boxes")),
      roots_{options.project.empty()
                 ? fresh_folder_.emplace().path()
                 : check_root(std::filesystem::absolute(options.project), user_)},
      home_(make_home()),
      draft_(open_draft({.storage = storage_.path(),
                         .layers = layers_for(roots_, user_),
                         .home = home_,
                         .hidden = user_.secrets()})
                 .backend),
      jail_(*draft_, roots_, user_.secrets()),
      sandbox_(*draft_, policy_for(options)) {
  draft_->prepare({});
}

std::shared_ptr<PrivateHome> Box::make_home() const {
  if (fresh_folder_) return nullptr;
  return std::make_shared<PrivateHome>(join(storage_.path(), "homes"), roots_,
                                       ToolFolders::find(user_, current_environment(), roots_));
}

Policy Box::policy_for(const BoxOptions& options) const {
  Tree(storage_.path()).make_folders("temp");
  Policy policy{.user = user_,
                .roots = roots_,
                .hidden = user_.secrets(),
                .temp = join(storage_.path(), "temp"),
                .home = home_,
                .environment = current_environment(),
                .rules = options.rules};
  const ConfinerChoice choice = choose_confiner(*draft_, policy);
  if (!choice.confiner)
    throw Error("commands cannot be confined: {}", choice.obstacles.front().reason);
  policy.confiner = *choice.confiner;
  return policy;
}

std::string Box::read_file(const std::string& path) const {
  draft_->refresh();
  const Place place = jail_.resolve(path, Intent::read);
  return draft_->view(place.layer).open_file(place.path).read();
}

void Box::write_file(const std::string& path, std::string_view content) const {
  draft_->refresh();
  const Place place = jail_.resolve(path, Intent::write);
  const Tree& view = draft_->view(place.layer);
  view.make_folders(parent_of(place.path));
  view.write_file(place.path, [&](const Fd& file) { file.write(content); });
}

ExecResult Box::exec(const std::vector<std::string>& arguments, std::chrono::milliseconds timeout) {
  constexpr size_t output_limit = size_t{1} << 20;
  ExecResult result;
  const auto collect = [&](std::string_view chunk) {
    result.output += chunk.substr(0, output_limit - result.output.size());
  };
  result.outcome = exec({.arguments = arguments, .timeout = timeout}, collect);
  return result;
}

Outcome Box::exec(Command command, const OutputSink& output) {
  if (stop_.stop_requested()) throw Error("the box has been stopped");
  command.folder = folder();
  command.access = Access::read_write;
  draft_->refresh();
  return sandbox_.run(command, output, stop_.get_token());
}

}  // namespace galley::sandbox
