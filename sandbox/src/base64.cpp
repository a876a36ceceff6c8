#include "galley/sandbox/base64.hpp"

#include <boost/archive/iterators/base64_from_binary.hpp>
#include <boost/archive/iterators/binary_from_base64.hpp>
#include <boost/archive/iterators/transform_width.hpp>

namespace galley::sandbox {

std::string to_base64(std::string_view bytes) {
  namespace iterators = boost::archive::iterators;
  using Sextets = iterators::transform_width<std::string_view::const_iterator, 6, 8>;
  using Encoder = iterators::base64_from_binary<Sextets>;
  std::string encoded(Encoder(bytes.begin()), Encoder(bytes.end()));
  // Boost leaves the padding to its caller.
  return encoded.append((3 - bytes.size() % 3) % 3, '=');
}

std::optional<std::string> from_base64(std::string text) {
  namespace iterators = boost::archive::iterators;
  using Sextets = iterators::binary_from_base64<std::string::const_iterator>;
  using Decoder = iterators::transform_width<Sextets, 8, 6>;
  std::erase_if(text, [](char byte) { return byte == ' ' || byte == '\r' || byte == '\n'; });
  text.erase(text.find_last_not_of('=') + 1);
  if (text.size() % 4 == 1 || text.find('=') != std::string::npos) return std::nullopt;
  const size_t size = text.size() * 3 / 4;
  // Boost reads whole groups of four.
  text.append((4 - text.size() % 4) % 4, 'A');
  try {
    return std::string(Decoder(text.cbegin()), Decoder(text.cend())).substr(0, size);
  } catch (const iterators::dataflow_exception&) {
    return std::nullopt;
  }
}

}  // namespace galley::sandbox
