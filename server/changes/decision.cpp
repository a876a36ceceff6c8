#include "changes/decision.hpp"

#include <algorithm>

#include "galley/sandbox/error.hpp"

namespace galley::changes {

bool Decision::has(Verdict verdict) const {
  if (hunks.empty()) return whole.verdict == verdict;
  const FileChange& file = change.files.front();
  if (file.before.mode != file.after.mode && whole.verdict == verdict) return true;
  return std::ranges::find(hunks, verdict, &Answer::verdict) != hunks.end();
}

Version apply_parts(const Blobs& blobs, const Decision& decision,
                    std::initializer_list<Verdict> verdicts) {
  const auto is_chosen = [&](const Answer& answer) {
    return std::ranges::find(verdicts, answer.verdict) != verdicts.end();
  };
  const std::vector<Hunk> hunks = hunks_of(blobs, decision.change);
  if (hunks.size() != decision.hunks.size()) {
    throw Error("the change has {} hunks, not {}", hunks.size(), decision.hunks.size());
  }
  std::vector<bool> chosen(hunks.size());
  std::transform(decision.hunks.begin(), decision.hunks.end(), chosen.begin(), is_chosen);
  const auto& [place, before, after] = decision.change.files.front();
  std::string text = apply_hunks(blobs.read_text(before), hunks, chosen);
  return blobs.keep(encode_text(std::move(text), blobs.encoding_of(before)),
                    is_chosen(decision.whole) ? after.mode : before.mode);
}

}  // namespace galley::changes
