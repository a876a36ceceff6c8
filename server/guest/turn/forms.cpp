#include "guest/turn/forms.hpp"

#include <algorithm>
#include <ranges>

#include "base/text.hpp"

namespace galley::guest {
namespace {

using acp::client::FormField;

constexpr size_t form_field_limit = 20;
constexpr size_t shown_choice_limit = 9;

std::string label_of(const acp::Choice& choice) {
  return visible_line(shorten(choice.name, 200));
}

/// Returns the user's words, which are empty if they skip the question.
std::string ask_about(const agent::AgentContext& context, const std::string& text,
                      const FormField& field, const agent::Turn& turn) {
  const frontend::Call call{.id = random_id(),
                            .tool = "ask_user",
                            .card = {.title = make_visible(shorten(trim(text), 4000))}};
  frontend::ModelQuestion question{call, call.card.title, {}};
  for (const acp::Choice& choice : field.choices | std::views::take(shown_choice_limit)) {
    question.choices.push_back(label_of(choice));
  }
  turn.frontend.emit(frontend::CallProposed{call});
  const frontend::Answer answer = turn.frontend.ask(question, turn.stop);
  std::string words = turn.stop.stop_requested() ? "" : to_utf8(trim(answer.note));
  const char* silence = answer.choice == frontend::Choice::unattended ? "not asked" : "skipped";
  const std::string masked = context.conversation.without_secrets(words);
  const tools::Result result{.summary =
                                 words.empty() ? silence : visible_line(shorten(masked, 80))};
  context.conversation.add_call({call.tool, call.card, result});
  turn.frontend.emit(frontend::CallFinished{call, result});
  return words;
}

/// Returns nothing unless all the words are among the field's choices. A list takes several.
std::vector<std::string> chosen_in(const FormField& field, const std::string& words) {
  const auto id_of = [&](std::string_view name) -> std::optional<std::string> {
    for (const acp::Choice& choice : field.choices) {
      if (label_of(choice) == trim(name) || choice.id == trim(name)) return choice.id;
    }
    return std::nullopt;
  };
  if (const auto whole = id_of(words)) return {*whole};
  if (field.type != FormField::Type::list) return {};
  std::vector<std::string> ids;
  for (const std::string& name : split(words, ',')) {
    const auto id = id_of(name);
    if (!id) return {};
    ids.push_back(*id);
  }
  return ids;
}

/// Guests follow a choice with such a field for an answer in the user's own words. Galley's
/// questions take those anyway, so the two are asked as one.
bool is_for_own_words(const FormField& field) {
  return field.type == FormField::Type::text && field.choices.empty() && !field.is_required;
}

std::string question_for(const acp::client::FormRequest& form, size_t index) {
  const FormField& field = form.fields[index];
  if (index > 0) return field.label.empty() ? field.key : field.label;
  return form.message == field.label ? form.message : form.message + "\n" + field.label;
}

/// A form without fields asks only for a yes.
bool agrees_to(const agent::AgentContext& context, const acp::client::FormRequest& form,
               const agent::Turn& turn) {
  const FormField consent{.choices = {{"yes", "Yes", ""}, {"no", "No", ""}}};
  return ask_about(context, form.message, consent, turn) == "Yes";
}

}  // namespace

std::optional<acp::client::FormRequest::Values> fill_in(const agent::AgentContext& context,
                                                        const acp::client::FormRequest& form,
                                                        const agent::Turn& turn) {
  acp::client::FormRequest::Values values;
  const std::vector<FormField>& fields = form.fields;
  if (fields.size() > form_field_limit) return std::nullopt;
  if (fields.empty()) return agrees_to(context, form, turn) ? std::optional(values) : std::nullopt;
  for (size_t at = 0; at < fields.size() && !turn.stop.stop_requested(); ++at) {
    const FormField& field = fields[at];
    const std::string words = ask_about(context, question_for(form, at), field, turn);
    const bool has_partner =
        !field.choices.empty() && at + 1 < fields.size() && is_for_own_words(fields[at + 1]);
    if (has_partner) ++at;
    if (words.empty() && field.is_required) return std::nullopt;
    if (words.empty()) continue;
    const std::vector<std::string> chosen = chosen_in(field, words);
    if (chosen.empty()) values[fields[at].key] = {words};
    if (!chosen.empty()) values[field.key] = chosen;
  }
  return values.empty() || turn.stop.stop_requested() ? std::nullopt : std::optional(values);
}

}  // namespace galley::guest
