#pragma once

#include <functional>
#include <string>
#include <vector>

/// What the `_galley` extension passes on from language servers. The schema describes the fields.
namespace galley::extension {

struct TextPosition {
  size_t line = 0;
  size_t character = 0;
};

struct Problem {
  TextPosition start;
  TextPosition end;
  std::string message;
};

struct Problems {
  std::string revision;
  std::string source;
  std::vector<Problem> problems;
  bool is_pending = false;
};

struct SymbolQuery {
  std::string change_id;
  TextPosition position;
  bool wants_definition = false;
};

struct Definition {
  std::string path;
  TextPosition position;
};

struct SymbolAnswer {
  std::string hover;
  std::vector<Definition> definitions;
  std::string failure;
};

/// A reply is called once, on any thread.
using SymbolReply = std::function<void(const SymbolAnswer&)>;

}  // namespace galley::extension
