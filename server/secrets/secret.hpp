#pragma once

#include <string>
#include <vector>

/// Finds secret values, and replaces them with masks in text for a model, a transcript or a log.
namespace galley::secrets {

struct Secret {
  /// What the mask calls it: as a rule, the variable that holds it.
  std::string name;
  std::string value;
  /// The value has ordinary uses too, as when a password is also the database's name.
  bool is_ordinary_word = false;
};

using Secrets = std::vector<Secret>;

}  // namespace galley::secrets
