#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/encoding.hpp"

namespace galley::tools {

/// An encoding as the editor or an `.editorconfig` spells it.
struct NamedEncoding {
  /// Empty if nothing names one.
  std::string name;
  /// Who names it, in words for the model.
  std::string source;
};

/// Converts between one file's bytes and UTF-8. A BOM, or text that is plainly UTF-8, outranks the
/// named encoding.
class FileCodec {
 public:
  /// `bytes` is unset for a new file.
  FileCodec(const std::optional<std::string>& bytes, NamedEncoding named);

  /// Bytes in an unknown encoding are returned as they are.
  std::string decode(std::string bytes) const;
  /// Throws, naming the character, if the encoding lacks one.
  std::string encode(std::string text) const;
  /// Whether the file is in an encoding such as Latin-1, known or not.
  bool is_legacy() const { return !charset_.empty() || is_unknown_; }
  /// Says why the encoding is not known, and how the user can name it.
  std::string advice() const;
  /// Throws if an edit of the decoded text would mix UTF-8 into an unknown encoding.
  void require_one_encoding(std::string_view before, std::string_view after) const;

 private:
  NamedEncoding named_;
  Encoding encoding_ = Encoding::ascii_based;
  /// iconv's name for the named encoding, if that is in use.
  std::string charset_;
  bool is_unknown_ = false;
  bool adds_bom_ = false;
};

}  // namespace galley::tools
