#pragma once

#include <string>
#include <vector>

#include "galley/sandbox/environment.hpp"

namespace galley::sandbox {

/// Arguments or variables, in the form in which `execve` takes them.
class ArgumentList {
 public:
  explicit ArgumentList(std::vector<std::string> words) : words_(std::move(words)) { point(); }
  explicit ArgumentList(const Environment& variables) {
    for (const auto& [name, value] : variables) {
      words_.emplace_back(name).append("=").append(value);
    }
    point();
  }
  ArgumentList(const ArgumentList&) = delete;
  ArgumentList& operator=(const ArgumentList&) = delete;

  char** get() { return pointers_.data(); }

 private:
  void point() {
    for (std::string& word : words_) {
      pointers_.push_back(word.data());
    }
    pointers_.push_back(nullptr);
  }

  std::vector<std::string> words_;
  std::vector<char*> pointers_;
};

}  // namespace galley::sandbox
