#include "mirror/translation/git_objects.hpp"

#include <boost/beast/zlib/inflate_stream.hpp>

#include <algorithm>

#include "galley/sandbox/paths.hpp"
#include "mirror/translation/file_pieces.hpp"

namespace galley::sandbox {
namespace {

constexpr size_t zlib_header_size = 2;
constexpr size_t inflated_chunk_size = size_t{32} * 1024;
/// With the folder's two, these are the digits of a SHA-1.
constexpr size_t shortest_object_name = 38;

bool is_hexadecimal(std::string_view name) {
  return name.find_first_not_of("0123456789abcdef") == std::string_view::npos;
}

bool is_refused_object(const ReadOnlyTree& view, const std::string& path) {
  try {
    return !view.open_file(path);
  } catch (const std::system_error& failure) {
    return failure.code() == std::errc::permission_denied;
  }
}

}  // namespace

bool is_loose_git_object(std::string_view path) {
  const std::string_view name = name_of(path);
  const std::string_view folder = name_of(parent_of(path));
  return name.size() >= shortest_object_name && is_hexadecimal(name) && folder.size() == 2 &&
         is_hexadecimal(folder) && name_of(parent_of(parent_of(path))) == "objects";
}

bool git_object_has_prefix(const Relocation& relocation, const Fd& file) {
  namespace zlib = boost::beast::zlib;
  zlib::inflate_stream stream;
  zlib::z_params buffers{};
  std::uint64_t offset = zlib_header_size;
  std::string input;
  std::string text;
  for (boost::system::error_code end; !end;) {
    if (buffers.avail_in == 0) {
      input = read_at(file, offset, inflated_chunk_size);
      offset += input.size();
      buffers.next_in = input.data();
      buffers.avail_in = input.size();
    }
    const size_t kept = text.size();
    text.resize(kept + inflated_chunk_size);
    buffers.next_out = &text[kept];
    buffers.avail_out = inflated_chunk_size;
    stream.write(buffers, zlib::Flush::sync, end);
    text.resize(text.size() - buffers.avail_out);
    if (relocation.has_prefix(text)) return true;
    text.erase(0, text.size() - relocation.unfinished_prefix_in(text));
  }
  return false;
}

bool has_refused_git_objects(const DraftBackend& draft, Time since) {
  const auto is_new = [&](const Child& child) { return child.stat.changed + clock_tick >= since; };
  for (size_t layer = 0; layer < draft.layers().size(); ++layer) {
    const std::string objects = draft.layers()[layer].is_git_folder ? "objects" : ".git/objects";
    const ReadOnlyTree& view = draft.view(layer);
    for (const Child& group : view.children(objects)) {
      if (!is_new(group)) continue;
      const std::string folder = join(objects, group.name);
      const auto is_refused = [&](const Child& object) {
        return is_new(object) && object.stat.kind == Kind::file &&
               is_loose_git_object(join(folder, object.name)) &&
               is_refused_object(view, join(folder, object.name));
      };
      if (std::ranges::any_of(view.children(folder), is_refused)) return true;
    }
  }
  return false;
}

}  // namespace galley::sandbox
