#include <algorithm>

#include "base/text.hpp"
#include "galley/protocol/json_fields.hpp"
#include "galley/sandbox/error.hpp"
#include "tools/tool.hpp"

namespace galley::tools {
namespace {

constexpr size_t question_size_limit = 2000;
constexpr size_t choice_size_limit = 300;
/// Each choice has one digit for its key.
constexpr size_t choice_count_limit = 9;

/// Some models send numbers, or objects with a label.
std::string text_of_choice(const Json& item) {
  if (item.is_string()) return item.get<std::string>();
  return item.is_number() ? item.dump() : text_in(item, "label");
}

/// Small models quote the list.
std::vector<std::string> choices_in(const Arguments& arguments) {
  const Json all = parse_json(arguments.json());
  const Json& given = member(all, "choices");
  if (given.is_null()) return {};
  const Json list = given.is_string() ? parse_or_null(given.get<std::string>()) : given;
  if (!list.is_array()) throw Error("The argument choices must be a list of strings.");
  std::vector<std::string> choices;
  for (const Json& item : list) {
    const std::string choice = visible_line(trim(text_of_choice(item)));
    if (choice.empty() || choice.size() > choice_size_limit)
      throw Error("Each choice must be a string of 1 to {} bytes.", choice_size_limit);
    if (std::ranges::count(choices, choice) == 0) choices.push_back(choice);
  }
  if (choices.size() > choice_count_limit)
    throw Error("Offer at most {} choices.", choice_count_limit);
  return choices;
}

Action prepare_question(const Arguments& arguments, ToolContext& /*context*/) {
  const std::string question = make_visible(trim(with_plain_endings(arguments.text("question"))));
  if (question.empty() || question.size() > question_size_limit)
    throw Error("The question must have 1 to {} bytes.", question_size_limit);
  return {.card = Card{Kind::other, "Ask: " + question},
          .request = policy::Request{policy::Act::internal},
          .run = [question, choices = choices_in(arguments)](const Grant& grant) {
            return grant.ask_user(question, choices);
          }};
}

}  // namespace

Tool ask_user_tool() {
  return {{"ask_user", "Ask the user what only they can decide. They may answer freely.", R"({
    "type": "object", "required": ["question"], "properties": {
      "question": {"type": "string"},
      "choices": {"type": "array", "items": {"type": "string"}}}})"},
          prepare_question};
}

}  // namespace galley::tools
