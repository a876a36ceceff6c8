#include "acp/extension/language_requests.hpp"

#include "acp/extension/change_views.hpp"
#include "acp/extension/live_draft.hpp"
#include "acp/extension/review_requests.hpp"
#include "review/edited_proposals.hpp"
#include "review/problems.hpp"

namespace galley::acp {
namespace {

extension::TextPosition text_position_of(lsp::Position position) {
  return {position.line, position.character};
}

}  // namespace

extension::Problems problems_in(review::Review& review, const std::string& change_id) {
  const changes::Change change = find_change(review, change_id);
  const lsp::FileProblems found = review::problems_of(review, change);
  extension::Problems shown{.revision = review::shown_revision(change), .source = found.server};
  for (const lsp::Problem& problem : found.problems) {
    shown.problems.push_back({text_position_of(problem.range.start),
                              text_position_of(problem.range.end), problem.message});
  }
  return shown;
}

extension::Problems LiveDraft::problems(const std::string& change_id, bool rechecks) {
  lsp::Servers& servers = session_.language_servers();
  if (rechecks) servers.check();
  // Asked first, so that a check which ends meanwhile is not missed.
  const bool is_pending = servers.is_checking();
  review::LocalReview review = session_.review();
  extension::Problems shown = problems_in(review, change_id);
  shown.is_pending = is_pending;
  return shown;
}

std::optional<lsp::Query> query_for(review::Review& review, const extension::SymbolQuery& query) {
  const changes::Change change = find_change(review, query.change_id);
  if (change.conflict || !change.as_one_file()) return std::nullopt;
  return lsp::Query{.ask = query.wants_definition ? lsp::Ask::definition : lsp::Ask::hover,
                    .path = review.paths().absolute(change.files.back().place),
                    .position = {query.position.line, query.position.character}};
}

extension::SymbolAnswer answer_for_unseen_text() {
  return {.failure = "Language servers do not see this text."};
}

extension::SymbolAnswer symbol_answer_of(const lsp::Answer& answer) {
  extension::SymbolAnswer shown{.hover = answer.text, .failure = answer.failure};
  for (const lsp::Location& location : answer.locations) {
    if (!location.path.empty())
      shown.definitions.push_back({location.path, text_position_of(location.range.start)});
  }
  return shown;
}

void LiveDraft::look_up(const extension::SymbolQuery& query, const extension::SymbolReply& reply) {
  review::LocalReview review = session_.review();
  const std::optional<lsp::Query> asked = query_for(review, query);
  if (!asked) return reply(answer_for_unseen_text());
  session_.language_servers().ask(
      *asked, [reply](const lsp::Answer& answer) { reply(symbol_answer_of(answer)); });
}

}  // namespace galley::acp
