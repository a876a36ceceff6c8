#include "model/remote_model.hpp"

#include <algorithm>
#include <chrono>
#include <set>
#include <utility>

#include "base/countdown.hpp"
#include "base/text.hpp"
#include "galley/sandbox/error.hpp"
#include "model/api/codec.hpp"
#include "model/api/failure.hpp"
#include "model/api/history.hpp"
#include "model/api/offered_tools.hpp"
#include "model/api/printed_calls.hpp"
#include "model/api/retries.hpp"
#include "model/api/text_filter.hpp"
#include "model/catalog/catalog.hpp"
#include "model/discovery/probe.hpp"
#include "model/endpoint/endpoint.hpp"
#include "model/endpoint/key_command.hpp"

namespace galley::model {
namespace {

using History = std::vector<Message>;
using Tools = std::vector<ToolSpec>;

/// Real text has more bytes to a token, so that an estimate errs on the safe side.
constexpr size_t least_bytes_per_token = 3;

/// Tells a listener what a request is waiting for, for as long as it lives.
class WaitReporter {
 public:
  WaitReporter(Listener& listener, std::string model)
      : listener_(listener), model_(std::move(model)) {
    listener_.on_waiting(model_ + " has not answered yet.");
  }
  ~WaitReporter() { listener_.on_waiting(""); }
  WaitReporter(const WaitReporter&) = delete;
  WaitReporter& operator=(const WaitReporter&) = delete;

  /// The arguments of a call are not shown as they stream, so only this proves that they do.
  void note_progress() {
    const auto now = std::chrono::steady_clock::now();
    if (now < next_report_) return;
    next_report_ = now + std::chrono::seconds(2);
    listener_.on_waiting(model_ + " has begun its reply, but has sent no more.");
  }

 private:
  Listener& listener_;
  std::string model_;
  std::chrono::steady_clock::time_point next_report_;
};

/// How one request ended.
struct Attempt {
  /// Unset if the request failed.
  std::optional<Reply> reply;
  http::Response response;
  /// Whether the response's excerpt is an error from the server, and holds none of the model's
  /// text.
  bool is_reported = false;
  bool has_events = false;
  bool has_shown_anything = false;
};

bool has_images(const Message& message) {
  return !message.images.empty();
}

Quirks known_quirks(const config::Model& model) {
  Quirks quirks = quirks_of_host(http::host_of(model.base_url));
  quirks.merge(quirks_of_model(model.name));
  if (model.api == config::Api::anthropic)
    quirks.insert({Quirk::never_prints_thoughts, Quirk::plain_property_names});
  return quirks;
}

class RemoteModel final : public Model {
 public:
  explicit RemoteModel(config::Model model)
      : model_(std::move(model)),
        printable_url_(http::printable_url(model_.base_url)),
        quirks_(known_quirks(model_)) {}

  std::string name() const override { return model_.name; }

  std::int64_t context_size(const std::stop_token& stop) override {
    if (!has_probed_) probe(stop);
    if (model_.context == 0 || info_.context == 0) return std::max(model_.context, info_.context);
    return std::min(model_.context, info_.context);
  }

  Reply complete(const History& history, const Tools& tools, Listener& listener,
                 const std::stop_token& stop) override {
    const OfferedTools offered_before = offered_tools_;
    try {
      return complete_with_retries(history, tools, listener, stop);
    } catch (const Unavailable&) {
      // Doing without a tool has not helped, so that tool may not have been the cause.
      offered_tools_ = offered_before;
      throw;
    }
  }

  Usage take_failed_usage() override { return std::exchange(failed_usage_, {}); }

 private:
  Reply complete_with_retries(const History& history, const Tools& tools, Listener& listener,
                              const std::stop_token& stop) {
    bool has_renewed_key = false;
    for (Retries retries; !stop.stop_requested();) {
      prepare_for(history, tools, listener, stop);
      const std::string body = request(history, tools, quirks_);
      Attempt attempt = send(body, tools, listener, stop);
      if (attempt.is_reported) attempt.reply = recover_failed_call(attempt.response, tools);
      if (attempt.reply && !attempt.is_reported) return accept(*std::move(attempt.reply), stop);
      if (attempt.has_shown_anything) listener.on_discard();
      if (attempt.reply) return *std::move(attempt.reply);

      const http::Response& failure = attempt.response;
      if (!has_renewed_key && renew_refused_key(model_, failure, stop)) {
        has_renewed_key = true;
        continue;
      }
      if (attempt.is_reported && is_overflow(failure)) throw overflow(failure);
      if (attempt.is_reported && adapt(failure, body, history, tools, listener)) continue;
      const auto delay = retries.delay_after(failure);
      if (!delay) give_up(attempt);
      listener.on_notice(
          fmt::format("{} Trying again in {}.", summarize(failure, model_), delay_text(*delay)));
      sleep_for(*delay, stop);
    }
    return {.finish = Finish::stopped};
  }

  [[noreturn]] void give_up(const Attempt& attempt) const {
    const http::Response& failure = attempt.response;
    const bool is_other_api = !attempt.has_events && failure.transport_error.empty();
    const std::string_view missing_api = is_other_api ? codec().title : "";
    const auto reason = attempt.is_reported ? refusal_in(failure) : std::nullopt;
    if (!reason) throw diagnose(failure, model_, missing_api);
    throw Refused(diagnose(failure, model_, missing_api), *reason, message_of(failure));
  }

  std::string message_of(const http::Response& failure) const {
    return error_message(mask_key(failure.excerpt, model_));
  }

  void prepare_for(const History& history, const Tools& tools, Listener& listener,
                   const std::stop_token& stop) {
    if (!server_.is_final) probe(stop);
    prepare_credentials(model_, stop);
    if (!info_.sees_images && std::ranges::any_of(history, has_images))
      quirks_.insert(Quirk::rejects_images);
    warn(listener);
    if (server_.always_truncates && info_.context != 0) require_fit(history, tools);
  }

  const ApiCodec& codec() const {
    if (server_.kind == ServerKind::ollama) return ollama_codec;
    if (model_.api == config::Api::anthropic) return anthropic_codec;
    return model_.api == config::Api::responses ? responses_codec : chat_codec;
  }

  std::string state_source() const {
    return fmt::format("{} {} {}", codec().title, printable_url_, model_.name);
  }

  void probe(const std::stop_token& stop) {
    Probe probe(model_, http_, stop);
    server_ = probe.server_info();
    info_ = probe.model_info(model_.name, server_);
    has_probed_ = !stop.stop_requested();
    server_.is_final = server_.is_final && has_probed_;
    if (!info_.calls_tools) quirks_.insert(Quirk::lacks_tools);
  }

  void warn(Listener& listener) {
    const auto once = [&](std::string_view warning) {
      if (!warning.empty() && warnings_.insert(warning).second) listener.on_notice(warning);
    };
    for (const Quirk quirk : quirks_) {
      once(warning_for(quirk));
    }
    once(info_.warning);
  }

  void require_fit(const History& history, const Tools& tools) const {
    Quirks without_images = quirks_;
    without_images.insert(Quirk::rejects_images);
    const size_t tokens = request(history, tools, without_images).size() / least_bytes_per_token;
    if (std::cmp_greater(tokens, info_.context))
      throw Overflow(fmt::format("The server's context has {} tokens.", info_.context));
  }

  std::string request(History history, const Tools& tools, const Quirks& quirks) const {
    const std::string source = state_source();
    for (Message& message : history) {
      if (message.provider_state.source != source ||
          rejected_states_.contains(message.provider_state.data))
        message.provider_state = {};
    }
    const Tools offered = offered_tools_.adapt(tools, quirks);
    adapt_history(history, offered, model_.api.value_or(config::Api::chat), quirks);
    ModelInfo info = info_;
    if (output_limit_ != 0) info.max_tokens = output_limit_;
    const Tools none;
    const Tools& sent = quirks.contains(Quirk::lacks_tools) ? none : offered;
    encoded_.begin_request(codec().title, quirks);
    return codec().request({model_, info, quirks, history, sent, encoded_});
  }

  Attempt send(const std::string& body, const Tools& tools, Listener& listener,
               const std::stop_token& stop) {
    const Tools none;
    TextFilter filter(listener, quirks_.contains(Quirk::never_prints_calls) ? none : tools,
                      opens_thinking_, !quirks_.contains(Quirk::never_prints_thoughts));
    const std::unique_ptr<ReplyReader> reader = codec().reader(filter);
    Attempt attempt = stream(body, *reader, listener, stop);
    attempt.has_shown_anything = filter.has_shown_anything();
    if (!stop.stop_requested() && (attempt.is_reported || !reader->is_whole())) {
      Usage usage = reader->usage();
      add_cost(usage, model_);
      failed_usage_.add(usage);
      return attempt;
    }

    Reply reply = std::move(*reader).finish();
    const std::string written(trim(reply.text));
    filter.finish(reply);
    opens_thinking_ = filter.opens_thinking();
    if (codec().state_repeats_text && trim(reply.text) != written) reply.provider_state = {};
    if (!reply.provider_state.data.empty()) reply.provider_state.source = state_source();
    return {.reply = std::move(reply)};
  }

  /// What is wrong with a stream's content counts as a fault of the transport.
  Attempt stream(const std::string& body, ReplyReader& reader, Listener& listener,
                 const std::stop_token& stop) {
    Attempt attempt;
    WaitReporter waiting(listener, fmt::format("{} at {}", model_.name, printable_url_));
    http::EventStream events(codec().framing, [&](const std::string& event) {
      attempt.has_events = true;
      waiting.note_progress();
      reader.take(event);
    });
    const auto sink = [&](std::string_view bytes) {
      events.feed(bytes);
      return !reader.is_done();
    };
    try {
      attempt.response =
          http_.send(prompt_request(model_, codec().url(model_.base_url), body), sink, stop);
      events.finish();
      attempt.is_reported = !attempt.has_events && reports_error(attempt.response);
    } catch (const ReportedError& error) {
      const std::string event = mask_key(error.what(), model_);
      attempt.response = {
          .status = status_in(event), .excerpt = event, .transport_error = error_message(event)};
      attempt.is_reported = true;
    } catch (const std::runtime_error& failure) {
      attempt.response = {.status = 200, .transport_error = failure.what()};
    }
    return attempt;
  }

  /// Groq refuses a call that it cannot parse, but gives its text. If that is no call either, the
  /// failure becomes a broken reply, since another try may well do better.
  static std::optional<Reply> recover_failed_call(http::Response& failure, const Tools& tools) {
    const std::string written = failed_generation(failure.excerpt);
    if (written.empty()) return std::nullopt;
    Reply reply;
    recover_calls(written, tools, reply.calls);
    if (!reply.calls.empty()) return reply;
    failure = {.status = 200, .transport_error = error_message(failure.excerpt)};
    return std::nullopt;
  }

  Reply accept(Reply reply, const std::stop_token& stop) {
    // These servers load a model for its first request, and only then know the size of its context.
    const bool loads_late =
        server_.kind == ServerKind::lm_studio || server_.kind == ServerKind::llama_cpp;
    if (loads_late && info_.context == 0 && !stop.stop_requested()) probe(stop);
    add_cost(reply.usage, model_);
    const std::int64_t input = reply.usage.input;
    const std::int64_t output = reply.usage.output;
    const bool had_no_room = info_.context != 0 && input > output &&
                             input + output >= info_.context - info_.context / 100;
    if (reply.finish == Finish::out_of_tokens && reply.text.empty() && had_no_room) {
      failed_usage_.add(reply.usage);
      throw Overflow("The request left no room for the reply.");
    }
    return reply;
  }

  Overflow overflow(const http::Response& failure) {
    if (const std::int64_t size = context_in(failure.excerpt); size != 0) info_.context = size;
    return Overflow{fmt::format("The server said: \"{}\"", message_of(failure))};
  }

  /// Returns whether the request would now differ from the one that was refused.
  bool adapt(const http::Response& failure, const std::string& refused, const History& history,
             const Tools& tools, Listener& listener) {
    if (const std::int64_t limit = output_limit_in(failure.excerpt); limit != 0) {
      output_limit_ = limit;
      return request(history, tools, quirks_) != refused;
    }
    if (rejects_provider_state(failure.excerpt)) {
      for (const Message& message : history) {
        rejected_states_.insert(message.provider_state.data);
      }
      if (request(history, tools, quirks_) != refused) return true;
    }
    for (const Quirk quirk : quirks_explaining(failure.excerpt)) {
      Quirks more = quirks_;
      if (!more.insert(quirk).second || request(history, tools, more) == refused) continue;
      quirks_ = std::move(more);
      return true;
    }
    return offered_tools_.learn_from(failure, offered_tools_.adapt(tools, quirks_),
                                     message_of(failure), listener);
  }

  config::Model model_;
  std::string printable_url_;
  http::Client http_;
  Quirks quirks_;
  ServerInfo server_;
  ModelInfo info_;
  bool has_probed_ = false;
  bool opens_thinking_ = false;
  /// Provider states that the server has refused. Later ones are signed without them, and so are
  /// valid.
  std::set<std::string> rejected_states_;
  OfferedTools offered_tools_;
  mutable EncodedMessages encoded_;
  /// The most tokens for a reply, if the server has named them in an error.
  std::int64_t output_limit_ = 0;
  std::set<std::string_view> warnings_;
  Usage failed_usage_;
};

}  // namespace

std::unique_ptr<Model> make_remote_model(config::Model model) {
  return std::make_unique<RemoteModel>(std::move(model));
}

}  // namespace galley::model
