#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "galley/protocol/json.hpp"
#include "galley/sandbox/sandbox.hpp"
#include "lsp/types.hpp"

/// Converts to and from the JSON of the Language Server Protocol 3.17.
namespace galley::lsp {

/// Whose files a server finds on disk.
enum class Side : std::uint8_t { draft, user };

/// Converts between real paths and the URIs by which a server in the sandbox knows them.
class Uris {
 public:
  Uris(const sandbox::Sandbox& sandbox, Side side) : sandbox_(sandbox), side_(side) {}

  std::string of(const std::string& path) const;
  /// Returns "" for a URI that names no file.
  std::string path_of(std::string_view uri) const;

 private:
  const sandbox::Sandbox& sandbox_;
  Side side_;
};

Json encode_folders(const std::vector<std::string>& roots, const Uris& uris);
Json initialize_params(const std::vector<std::string>& roots, const std::string& options,
                       const Uris& uris);
std::string language_of(std::string_view path);

Range decode_range(const Json& range);
Json encode_position(Position position);
Json encode_range(const Range& range);
/// These two keep only errors. The second takes the answer of TypeScript's own server.
std::vector<Problem> decode_diagnostics(const Json& diagnostics);
std::vector<Problem> decode_typescript_diagnostics(const Json& diagnostics);

std::string_view method_of(const Query& query);
Json params_of(const Query& query, const Uris& uris);
/// Throws for a rename that would do more than edit files.
Answer decode_answer(const Query& query, const Json& result, const Uris& uris);

}  // namespace galley::lsp
