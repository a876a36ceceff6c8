# Separate, so that code which only reads JSON cannot reach JSON-RPC.
add_library(galley_json STATIC src/json.cpp)
target_include_directories(galley_json PUBLIC include)
target_link_libraries(galley_json PUBLIC nlohmann_json::nlohmann_json)

add_library(galley_protocol STATIC
  src/acp_client.cpp
  src/acp_connection.cpp
  src/acp_decode.cpp
  src/acp_encode.cpp
  src/checks_codec.cpp
  src/client_codec.cpp
  src/extension_codec.cpp
  src/fields.cpp
  src/language_codec.cpp
  src/line_reader.cpp
  src/line_writer.cpp
  src/rpc.cpp)
target_include_directories(galley_protocol PUBLIC include)
target_link_libraries(galley_protocol PRIVATE galley_json Threads::Threads)
