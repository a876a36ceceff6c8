#include "publish/accepted.hpp"

#include "galley/sandbox/paths.hpp"

namespace galley::publish {

Accepted accepted_in(const changes::Draft& draft, changes::Journal journal) {
  Accepted accepted{.started = journal.start(),
                    .last_landing = journal.last_forgotten(),
                    .last_forgotten = journal.last_forgotten()};
  for (const auto& [landing, place, before, after] : journal.history()) {
    accepted.last_landing = landing;
    if (before.blob.empty() && after.blob.empty()) continue;
    const sandbox::ReadOnlyTree& real = draft.backend().real(place.layer);
    const std::string& layer = draft.backend().layers().at(place.layer).path;
    AcceptedFile& file = accepted.files[sandbox::join(layer, place.path)];
    if (file.edits.empty()) {
      const changes::Version saved = draft.blobs().capture(real, place.path);
      file.current = draft.buffers().version_at(place, saved).value_or(saved);
    }
    file.edits.push_back({landing, before, after});
  }
  return accepted;
}

}  // namespace galley::publish
