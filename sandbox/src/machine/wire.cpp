#include "machine/wire.hpp"

#include <array>
#include <cstring>

#include "galley/sandbox/error.hpp"

namespace galley::sandbox::wire {

// Both ends run on one processor, so they agree on the order of a number's bytes.
Writer& Writer::number(std::uint64_t value) {
  std::array<char, sizeof value> raw{};
  std::memcpy(raw.data(), &value, raw.size());
  bytes_.append(raw.data(), raw.size());
  return *this;
}

Writer& Writer::text(std::string_view value) {
  number(value.size());
  bytes_ += value;
  return *this;
}

Writer& Writer::texts(const std::vector<std::string>& values) {
  number(values.size());
  for (const std::string& value : values) {
    text(value);
  }
  return *this;
}

std::string_view Reader::take(std::uint64_t size) {
  if (size > bytes_.size()) throw Error("a message from the sandbox is cut short");
  const std::string_view taken = bytes_.substr(0, size);
  bytes_.remove_prefix(size);
  return taken;
}

std::uint64_t Reader::number() {
  std::uint64_t value = 0;
  take(sizeof value).copy(reinterpret_cast<char*>(&value), sizeof value);
  return value;
}

std::string Reader::text() {
  return std::string(take(number()));
}

std::vector<std::string> Reader::texts() {
  std::vector<std::string> values;
  for (std::uint64_t left = number(); left > 0; --left) {
    values.push_back(text());
  }
  return values;
}

std::string Request::encode() const {
  Writer out;
  out.texts(arguments).number(system_program).text(folder).number(variables.size());
  for (const auto& [name, value] : variables) {
    out.text(name).text(value);
  }
  out.text(first_on_path).text(last_on_path).number(mounts.size());
  for (const Mount& mount : mounts) {
    out.number(static_cast<std::uint64_t>(mount.kind)).text(mount.target).text(mount.source);
  }
  for (const Stdio stream : {input, output, errors}) {
    out.number(static_cast<std::uint64_t>(stream));
  }
  out.text(terminal_settings).text(terminal_size).number(has_agent_socket ? 1 : 0);
  return out.number(cpu_seconds).number(memory_bytes).number(processes).number(cpus).bytes();
}

Request Request::decode(std::string_view bytes) {
  Reader in(bytes);
  Request request{.arguments = in.texts(), .system_program = in.number(), .folder = in.text()};
  for (std::uint64_t left = in.number(); left > 0; --left) {
    std::string name = in.text();
    request.variables.emplace(std::move(name), in.text());
  }
  request.first_on_path = in.text();
  request.last_on_path = in.text();
  for (std::uint64_t left = in.number(); left > 0; --left) {
    request.mounts.push_back({static_cast<MountKind>(in.number()), in.text(), in.text()});
  }
  for (Stdio* stream : {&request.input, &request.output, &request.errors}) {
    *stream = static_cast<Stdio>(in.number());
  }
  request.terminal_settings = in.text();
  request.terminal_size = in.text();
  request.has_agent_socket = in.number() != 0;
  for (std::uint64_t* limit :
       {&request.cpu_seconds, &request.memory_bytes, &request.processes, &request.cpus}) {
    *limit = in.number();
  }
  return request;
}

}  // namespace galley::sandbox::wire
