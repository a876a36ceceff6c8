#pragma once

#include "changes/change.hpp"
#include "changes/draft_storage.hpp"

namespace galley::checks {

/// Holds the content of some files apart from the session's draft, which deletes the versions that
/// it does not need. It is stored as a draft of no folders, so that it is cleaned up after a kill.
class KeptContent {
 public:
  KeptContent(const std::vector<changes::FileChange>& files, const changes::Blobs& source);
  ~KeptContent();
  KeptContent(const KeptContent&) = delete;
  KeptContent& operator=(const KeptContent&) = delete;

  const changes::Blobs& blobs() const { return storage_.blobs(); }

 private:
  store::Database database_ = store::open();
  std::string id_ = changes::create_draft(database_);
  changes::DraftStorage storage_{database_, id_};
};

}  // namespace galley::checks
