#pragma once

#include <string>
#include <string_view>
#include <utility>

namespace galley::sandbox {

/// Owns a file descriptor.
class Fd {
 public:
  Fd() = default;
  explicit Fd(int fd) : fd_(fd) {}
  Fd(Fd&& other) noexcept : fd_(std::exchange(other.fd_, -1)) {}
  Fd& operator=(Fd&& other) noexcept {
    std::swap(fd_, other.fd_);
    return *this;
  }
  ~Fd();

  /// Takes a new descriptor and sets close-on-exec, since macOS's `socket` has no flag for that.
  static Fd closing_on_exec(int fd);

  int get() const { return fd_; }
  int release() { return std::exchange(fd_, -1); }
  explicit operator bool() const { return fd_ >= 0; }

  /// Reads from the current position until the end, or until `limit` bytes.
  std::string read(size_t limit = std::string::npos) const;
  void write(std::string_view bytes) const;
  /// Appends the rest of `source` to a file, without holding it in memory.
  void copy_from(const Fd& source) const;

 private:
  int fd_ = -1;
};

struct Pipe {
  Fd reader;
  Fd writer;

  static Pipe open();
};

}  // namespace galley::sandbox
