#include "model/local/hugging_face.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <filesystem>

#include "base/countdown.hpp"
#include "base/text.hpp"
#include "galley/sandbox/error.hpp"
#include "galley/sandbox/fd.hpp"
#include "galley/sandbox/user_folders.hpp"
#include "http/client.hpp"

namespace galley::model {
namespace {

namespace fs = std::filesystem;
using sandbox::Fd;

constexpr std::string_view hub_prefix = "hf:";

Fd open_file(const std::string& path, int flags) {
  Fd file(::open(path.c_str(), flags | O_CLOEXEC, 0644));
  if (!file) throw_errno("cannot open {}", path);
  return file;
}

bool is_gguf(const std::string& path) {
  return open_file(path, O_RDONLY | O_NONBLOCK).read(4) == "GGUF";
}

/// Checks the name strictly, since its parts become both a URL and a path on this machine.
std::string url_of(const std::string& name) {
  const size_t owner_end = name.find('/');
  const size_t repository_end = name.find('/', owner_end + 1);
  const bool is_plain = name.find_first_not_of(
                            "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789._-/") ==
                        std::string::npos;
  if (!is_plain || owner_end == 0 || repository_end == std::string::npos ||
      name.find("..") != std::string::npos || !name.ends_with(".gguf"))
    throw Error("Write a hub model as hf:owner/repository/file.gguf, not as hf:{}.", name);
  std::string hub = environment_variable("HF_ENDPOINT");
  hub.erase(hub.find_last_not_of('/') + 1);
  return fmt::format("{}/{}/resolve/main{}", hub.empty() ? "https://huggingface.co" : hub,
                     name.substr(0, repository_end), name.substr(repository_end));
}

/// Fills `path.part`, going on from where an earlier try stopped if the file is still the same.
class Download {
 public:
  Download(std::string url, const std::string& path, Listener& listener)
      : url_(std::move(url)),
        path_(path),
        part_path_(path + ".part"),
        tag_path_(path + ".etag"),
        listener_(listener) {}

  void run(const std::stop_token& stop) {
    fs::create_directories(fs::path(path_).parent_path());
    const Fd lock = lock_folder(stop);
    if (fs::exists(path_)) return;
    part_ = open_file(part_path_, O_WRONLY | O_CREAT | O_APPEND);
    http::Response response = transfer(stop);
    // The part is whole already, or too long.
    if (response.status == 416 && fs::remove(tag_path_)) response = transfer(stop);
    if (stop.stop_requested()) throw Error("The download was stopped. It goes on the next time.");
    check(response);
    if (::fsync(part_.get()) != 0) throw_errno("cannot write {}", part_path_);
    fs::remove(tag_path_);
    if (!is_gguf(part_path_)) {
      fs::remove(part_path_);
      throw Error("{} is not a GGUF file.", http::printable_url(url_));
    }
    fs::rename(part_path_, path_);
  }

 private:
  Fd lock_folder(const std::stop_token& stop) {
    Fd folder = open_file(fs::path(path_).parent_path(), O_RDONLY | O_DIRECTORY);
    for (bool has_said = false; ::flock(folder.get(), LOCK_EX | LOCK_NB) != 0; has_said = true) {
      if (errno != EWOULDBLOCK) throw_errno("cannot lock the folder of {}", path_);
      if (stop.stop_requested()) throw Error("Stopped while waiting for the download.");
      if (!has_said) listener_.on_notice("Waiting for another Galley to download the model.");
      sleep_for(std::chrono::milliseconds(200), stop);
    }
    return folder;
  }

  http::Response transfer(const std::stop_token& stop) {
    size_ = fs::file_size(part_path_);
    const std::string tag = fs::exists(tag_path_) ? open_file(tag_path_, O_RDONLY).read(200) : "";
    http::Request request{.url = url_, .is_download = true};
    request.on_head = [this](const http::Response& head) { begin(head); };
    if (size_ > 0 && !tag.empty())
      request.headers = {fmt::format("Range: bytes={}-", size_), "If-Range: " + tag};
    if (const std::string token = environment_variable("HF_TOKEN"); !token.empty())
      request.headers.push_back("Authorization: Bearer " + token);
    return http::Client().send(
        request, [this](std::string_view piece) { return take(piece); }, stop);
  }

  void begin(const http::Response& head) {
    if (head.status != 206) {
      fs::resize_file(part_path_, size_ = 0);
      open_file(tag_path_, O_WRONLY | O_CREAT | O_TRUNC).write(head.header("etag"));
    }
    const size_t rest = parse_count(head.header("content-length")).value_or(0);
    if (rest > fs::space(part_path_).available)
      throw Error("The model needs {} more than is free for {}.",
                  size_text(rest - fs::space(part_path_).available), path_);
    total_ = rest == 0 ? 0 : size_ + rest;
    listener_.on_notice(fmt::format("Downloading {}{} to {}.", http::printable_url(url_),
                                    total_ == 0 ? "" : " (" + size_text(total_) + ")", path_));
  }

  bool take(std::string_view piece) {
    part_.write(piece);
    const size_t before = std::exchange(size_, size_ + piece.size());
    if (total_ != 0 && size_ * 20 / total_ != before * 20 / total_) {
      listener_.on_notice(fmt::format("Downloaded {}%: {} of {}.", size_ * 100 / total_,
                                      size_text(size_), size_text(total_)));
    }
    return true;
  }

  void check(const http::Response& response) const {
    const std::string address = http::printable_url(url_);
    if (!response.transport_error.empty()) {
      throw Error("Cannot download {}: {}. The next try goes on from there.", address,
                  response.transport_error);
    }
    if (!response.is_success()) {
      throw Error(
          "Cannot download {}: the hub answered {}. Check the name, and set HF_TOKEN if the "
          "model is gated.",
          address, response.status);
    }
  }

  std::string url_;
  std::string path_;
  std::string part_path_;
  /// Holds the ETag of the file that the part belongs to.
  std::string tag_path_;
  Listener& listener_;
  Fd part_;
  size_t size_ = 0;
  /// Zero if unknown.
  size_t total_ = 0;
};

}  // namespace

std::string fetch_gguf(const std::string& source, Listener& listener, const std::stop_token& stop) {
  const auto user = sandbox::UserFolders::from_environment();
  if (!source.starts_with(hub_prefix)) {
    std::string path =
        fs::absolute(source.starts_with("~/") ? user.home + source.substr(1) : source);
    if (!fs::is_regular_file(path))
      throw Error("There is no file {}. Name a GGUF file, or hf:owner/repository/file.gguf.", path);
    if (!is_gguf(path)) throw Error("{} is not a GGUF file.", path);
    return path;
  }
  const std::string name = source.substr(hub_prefix.size());
  const std::string url = url_of(name);
  std::string path = fmt::format("{}/galley/models/{}", user.xdg_cache, name);
  if (!fs::exists(path)) Download(url, path, listener).run(stop);
  return path;
}

}  // namespace galley::model
