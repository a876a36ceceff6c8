#pragma once

#include "session/session.hpp"

namespace galley::cli {

/// Prints each event as one line of JSON. It answers every question with `unattended`, so the draft
/// is kept.
class JsonFrontend final : public frontend::Frontend {
 private:
  void handle(const frontend::Event& event) override;
  frontend::Answer answer(const frontend::Question& question, const std::stop_token& stop) override;

  /// Keeps the lines of one event together.
  std::mutex mutex_;
};

void print_json_start(const session::Session& session);
void print_json_end(const session::Session& session, agent::Stop ending);
void print_json_listing(const session::Listing& listing);
void print_json_error(std::string_view message);

}  // namespace galley::cli
