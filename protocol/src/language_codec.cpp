#include "language_codec.hpp"

#include <nlohmann/json.hpp>

#include "fields.hpp"

namespace galley::extension {
namespace {

Json encode_text_position(const TextPosition& position) {
  return {{"line", position.line}, {"character", position.character}};
}

Json encode_problems(const Problems& found) {
  Json problems = Json::array();
  for (const auto& [start, end, message] : found.problems) {
    problems.push_back({{"start", encode_text_position(start)},
                        {"end", encode_text_position(end)},
                        {"message", message}});
  }
  return {{"revision", found.revision},
          {"source", found.source},
          {"problems", problems},
          {"pending", found.is_pending}};
}

Json encode_symbol_answer(const SymbolAnswer& answer) {
  Json definitions = Json::array();
  for (const auto& [path, position] : answer.definitions) {
    definitions.push_back({{"path", path}, {"position", encode_text_position(position)}});
  }
  Json json = {{"hover", answer.hover}, {"definitions", definitions}};
  if (!answer.failure.empty()) json["failure"] = answer.failure;
  return json;
}

SymbolQuery decode_symbol_query(const Json& params) {
  const std::string wanted = rpc::string_in(params, "want");
  if (wanted != "hover" && wanted != "definition")
    rpc::refuse_params("want must be hover or definition");
  const Json& position = member(params, "position");
  return {.change_id = rpc::string_in(params, "id"),
          .position = {rpc::count_in(position, "line"), rpc::count_in(position, "character")},
          .wants_definition = wanted == "definition"};
}

}  // namespace

bool answer_language_request(Server& server, const std::string& method, const Json& params,
                             const std::shared_ptr<rpc::Reply>& reply) {
  if (method != "_galley/problems" && method != "_galley/symbol") return false;
  Session& session = server.extended_session(rpc::string_in(params, "sessionId"));
  if (method == "_galley/problems") {
    const bool rechecks = member(params, "recheck") == true;
    reply->result(encode_problems(session.problems(rpc::string_in(params, "id"), rechecks)));
  } else {
    session.look_up(decode_symbol_query(params), [reply](const SymbolAnswer& answer) {
      reply->result(encode_symbol_answer(answer));
    });
  }
  return true;
}

}  // namespace galley::extension
