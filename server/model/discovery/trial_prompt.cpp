#include "model/discovery/trial_prompt.hpp"

#include "base/countdown.hpp"
#include "galley/sandbox/error.hpp"
#include "http/client.hpp"
#include "model/remote_model.hpp"

namespace galley::model {
namespace {

constexpr std::chrono::seconds trial_time_limit(30);

/// Ends a request at the first word of its reply.
class FirstWord final : public Listener {
 public:
  explicit FirstWord(std::stop_source request) : request_(std::move(request)) {}

  void on_text(std::string_view /*text*/) override {
    has_come_ = true;
    request_.request_stop();
  }
  void on_thought(std::string_view text) override { on_text(text); }
  void on_notice(std::string_view /*text*/) override {}
  bool has_come() const { return has_come_; }

 private:
  std::stop_source request_;
  bool has_come_ = false;
};

}  // namespace

void send_trial_prompt(const config::Model& model, const std::stop_token& stop) {
  std::stop_source request;
  const std::stop_callback pass_on(stop, [&] { request.request_stop(); });
  Countdown time_limit([&] { request.request_stop(); });
  time_limit.start(trial_time_limit);
  FirstWord first_word(request);
  const std::vector<Message> history = {{Role::system, "This only tests the connection."},
                                        {Role::user, "Answer with the word OK."}};
  const Reply reply =
      make_remote_model(model)->complete(history, {}, first_word, request.get_token());
  if (first_word.has_come() || reply.finish != Finish::stopped) return;
  throw Error("{} at {} has not answered within {} s.", model.name,
              http::printable_url(model.base_url), trial_time_limit.count());
}

}  // namespace galley::model
