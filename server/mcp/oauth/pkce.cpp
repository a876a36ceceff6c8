#include "mcp/oauth/pkce.hpp"

#include <sys/random.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <vector>

#include "galley/sandbox/base64.hpp"
#include "galley/sandbox/error.hpp"

// SHA-256 follows FIPS 180-4. No library that Galley links exports it, and linking one for a single
// short digest would slow every start.
namespace galley::mcp::oauth {
namespace {

using Word = std::uint32_t;
using HashState = std::array<Word, 8>;
constexpr size_t block_size = 64;
using RoundWords = std::array<Word, 64>;

/// The standard's constants are the first 32 fractional bits of the roots of the first primes.
template <typename Words>
Words fractions_of_roots(double degree) {
  Words words{};
  std::vector<int> primes;
  for (int number = 2; primes.size() < words.size(); ++number) {
    if (std::ranges::any_of(primes, [&](int prime) { return number % prime == 0; })) continue;
    const double root = std::pow(number, 1 / degree);
    words[primes.size()] = static_cast<Word>(std::ldexp(root - std::floor(root), 32));
    primes.push_back(number);
  }
  return words;
}

RoundWords schedule_of(std::string_view block) {
  RoundWords words{};
  for (size_t at = 0; at < block_size; ++at) {
    words[at / 4] = words[at / 4] << 8U | static_cast<unsigned char>(block[at]);
  }
  for (size_t at = 16; at < words.size(); ++at) {
    const Word far = words[at - 15];
    const Word near = words[at - 2];
    words[at] = words[at - 16] + words[at - 7];
    words[at] += std::rotr(far, 7) ^ std::rotr(far, 18) ^ (far >> 3U);
    words[at] += std::rotr(near, 17) ^ std::rotr(near, 19) ^ (near >> 10U);
  }
  return words;
}

void add_block(HashState& hash, std::string_view block) {
  static const auto constants = fractions_of_roots<RoundWords>(3);
  const RoundWords schedule = schedule_of(block);
  HashState work = hash;
  for (size_t round = 0; round < schedule.size(); ++round) {
    const auto [a, b, c, d, e, f, g, h] = work;
    const Word choice = (e & f) ^ (~e & g);
    const Word majority = (a & b) ^ (a & c) ^ (b & c);
    const Word first = h + (std::rotr(e, 6) ^ std::rotr(e, 11) ^ std::rotr(e, 25)) + choice +
                       constants[round] + schedule[round];
    const Word second = (std::rotr(a, 2) ^ std::rotr(a, 13) ^ std::rotr(a, 22)) + majority;
    work = {first + second, a, b, c, d + first, e, f, g};
  }
  for (size_t at = 0; at < hash.size(); ++at) {
    hash[at] += work[at];
  }
}

void append_big_endian(std::string& bytes, std::uint64_t value, size_t size) {
  while (size-- > 0) {
    bytes += static_cast<char>(value >> (8 * size));
  }
}

std::string to_base64url(std::string_view bytes) {
  std::string text = sandbox::to_base64(bytes);
  std::erase(text, '=');
  std::ranges::replace(text, '+', '-');
  std::ranges::replace(text, '/', '_');
  return text;
}

}  // namespace

std::string random_secret() {
  std::string bytes(32, '\0');
  if (::getentropy(bytes.data(), bytes.size()) != 0) throw_errno("cannot get random bytes");
  return to_base64url(bytes);
}

std::string s256(std::string_view text) {
  constexpr size_t length_size = 8;
  std::string padded = std::string(text) + '\x80';
  while ((padded.size() + length_size) % block_size != 0) {
    padded += '\0';
  }
  append_big_endian(padded, text.size() * 8, length_size);
  auto hash = fractions_of_roots<HashState>(2);
  for (size_t at = 0; at < padded.size(); at += block_size) {
    add_block(hash, std::string_view(padded).substr(at, block_size));
  }
  std::string digest;
  for (const Word word : hash) {
    append_big_endian(digest, word, sizeof word);
  }
  return to_base64url(digest);
}

}  // namespace galley::mcp::oauth
