#pragma once

#include <array>
#include <cstdint>
#include <string_view>

/// All that Galley knows of hosted models without asking, as of 2027-01-01. The figures are from
/// the price list of LiteLLM 1.115.1 and, for Claude 5.6, from Pydantic's genai-prices 0.4.2 and
/// Sim's list of models. The defaults are the models in the examples of the vendors' Python SDKs.
namespace galley::model {

inline constexpr const char* default_anthropic_model = "claude-opus-5-6";
inline constexpr const char* default_openai_model = "gpt-6.2-sol";
/// This model is trained to call tools, has the Apache licence, and at 5.7 GB fits a laptop.
inline constexpr const char* default_gguf = "hf:unsloth/Qwen3.5-9B-GGUF/Qwen3.5-9B-Q4_K_M.gguf";

inline constexpr std::string_view anthropic_host = "api.anthropic.com";
inline constexpr std::string_view openai_host = "api.openai.com";

/// US dollars for a million tokens.
struct Rates {
  double input = 0;
  double output = 0;
  double cache_read = 0;
  double cache_write = 0;
};

struct KnownModel {
  std::string_view name;
  /// The most tokens of a request, and of a reply.
  std::int64_t context = 0;
  std::int64_t max_tokens = 0;
  /// The host at which the rates hold. Empty if there are none.
  std::string_view priced_at;
  Rates rates;
  /// Unless this is zero, a request of more tokens is priced at `long_rates` as a whole.
  std::int64_t long_above = 0;
  Rates long_rates;
  /// The model predates Anthropic's adaptive thinking.
  bool needs_thinking_budget = false;
};

/// The first match counts, so a snapshot with figures of its own comes before its plain name.
// clang-format off
inline constexpr auto known_models = std::to_array<KnownModel>({
    {"claude-fable-5", 1'000'000, 128'000, anthropic_host, {10, 50, 1, 12.5}},
    {"claude-fable-5-1", 1'000'000, 128'000, anthropic_host, {10, 50, 0.25, 12.5}},
    {"claude-fable-5-2", 1'000'000, 128'000, anthropic_host, {8, 40, 0.2, 10}},
    {"claude-haiku-4-5", 200'000, 64'000, anthropic_host, {1, 5, 0.1, 1.25}, 0, {}, true},
    {"claude-haiku-5-5", 1'000'000, 128'000, anthropic_host, {0.1, 0.5, 0.01, 0.125}, 100'000, {0.5, 2.5, 0.05, 0.625}},
    {"claude-opus-4-5", 200'000, 64'000, anthropic_host, {5, 25, 0.5, 6.25}, 0, {}, true},
    {"claude-opus-4-6", 1'000'000, 128'000, anthropic_host, {5, 25, 0.5, 6.25}},
    {"claude-opus-4-7", 1'000'000, 128'000, anthropic_host, {5, 25, 0.5, 6.25}},
    {"claude-opus-4-8", 1'000'000, 128'000, anthropic_host, {5, 25, 0.5, 6.25}},
    {"claude-opus-5", 1'000'000, 128'000, anthropic_host, {5, 25, 0.5, 6.25}},
    {"claude-opus-5-5", 1'000'000, 128'000, anthropic_host, {4, 20, 0.2, 5}},
    {"claude-opus-5-6", 1'000'000, 128'000, anthropic_host, {4, 20, 0.2, 5}},
    {"claude-sonnet-4-6", 1'000'000, 128'000, anthropic_host, {3, 15, 0.3, 3.75}},
    {"claude-sonnet-5", 1'000'000, 128'000, anthropic_host, {2, 10, 0.2, 2.5}},
    {"claude-sonnet-5-5", 1'000'000, 128'000, anthropic_host, {2, 10, 0.1, 2.5}},
    {"claude-sonnet-5-6", 1'000'000, 128'000, anthropic_host, {2, 10, 0.1, 2.5}},
    {"deepseek-flash", 1'000'000, 393'216},
    {"deepseek-v4-pro", 1'000'000, 393'216},
    {"gemini-3-flash-preview", 1'048'576, 65'536},
    {"gemini-3.1-flash-lite", 1'048'576, 65'536},
    {"gemini-3.1-pro-preview", 1'048'576, 65'536},
    {"gemini-3.5-flash", 1'048'576, 65'536},
    {"gemini-3.5-flash-lite", 1'048'576, 65'536},
    {"gemini-3.6-flash", 1'048'576, 65'536},
    {"gemini-3.7-flash", 1'048'576, 65'536},
    {"gemini-3.8-flash", 1'048'576, 65'536},
    {"gemini-4-carbon", 1'048'576, 1'048'576},
    {"gemini-4-hydrogen", 1'048'576, 1'048'576},
    {"gemini-4-neon", 1'048'576, 1'048'576},
    {"gpt-4.1", 1'047'576, 32'768, openai_host, {2, 8, 0.5, 2}},
    {"gpt-4.1-mini", 1'047'576, 32'768, openai_host, {0.4, 1.6, 0.1, 0.4}},
    {"gpt-4o-2024-05-13", 128'000, 4096, openai_host, {5, 15, 5, 5}},
    {"gpt-4o", 128'000, 16'384, openai_host, {2.5, 10, 1.25, 2.5}},
    {"gpt-4o-mini", 128'000, 16'384, openai_host, {0.15, 0.6, 0.075, 0.15}},
    {"gpt-5.1", 272'000, 128'000, openai_host, {1.25, 10, 0.125, 1.25}},
    {"gpt-5.2", 272'000, 128'000, openai_host, {1.75, 14, 0.175, 1.75}},
    {"gpt-5.2-pro", 272'000, 128'000, openai_host, {21, 168, 21, 21}},
    {"gpt-5.3-codex", 272'000, 128'000, openai_host, {1.75, 14, 0.175, 1.75}},
    {"gpt-5.4", 922'000, 128'000, openai_host, {2.5, 15, 0.25, 2.5}, 272'000, {5, 22.5, 0.5, 5}},
    {"gpt-5.4-mini", 272'000, 128'000, openai_host, {0.75, 4.5, 0.075, 0.75}},
    {"gpt-5.4-nano", 272'000, 128'000, openai_host, {0.2, 1.25, 0.02, 0.2}},
    {"gpt-5.4-pro", 922'000, 128'000, openai_host, {30, 180, 30, 30}, 272'000, {60, 270, 60, 60}},
    {"gpt-5.5", 922'000, 128'000, openai_host, {5, 30, 0.5, 5}, 272'000, {10, 45, 1, 10}},
    {"gpt-5.5-pro", 922'000, 128'000, openai_host, {30, 180, 30, 30}, 272'000, {60, 270, 60, 60}},
    {"gpt-5.6", 922'000, 128'000, openai_host, {5, 30, 0.5, 6.25}, 272'000, {10, 45, 1, 12.5}},
    {"gpt-5.6-luna", 922'000, 128'000, openai_host, {0.2, 1.2, 0.02, 0.25}, 272'000, {0.4, 1.8, 0.04, 0.5}},
    {"gpt-5.6-sol", 922'000, 128'000, openai_host, {5, 30, 0.5, 6.25}, 272'000, {10, 45, 1, 12.5}},
    {"gpt-5.6-terra", 922'000, 128'000, openai_host, {2, 12, 0.2, 2.5}, 272'000, {4, 18, 0.4, 5}},
    {"gpt-6-astra", 922'000, 128'000, openai_host, {10, 50, 1, 12.5}, 272'000, {20, 75, 2, 25}},
    {"gpt-6-luna", 922'000, 128'000, openai_host, {0.1, 0.5, 0.01, 0.125}, 272'000, {0.2, 0.75, 0.02, 0.25}},
    {"gpt-6-sol", 922'000, 128'000, openai_host, {2, 10, 0.2, 2.5}, 272'000, {4, 15, 0.4, 5}},
    {"gpt-6.1-sol", 922'000, 128'000, openai_host, {2, 10, 0.1, 2.5}, 272'000, {4, 15, 0.2, 5}},
    {"gpt-6.1-terra", 922'000, 128'000, openai_host, {1, 5, 0.05, 1.25}, 272'000, {2, 7.5, 0.1, 2.5}},
    {"gpt-6.2-astra", 922'000, 128'000, openai_host, {8, 40, 0.4, 10}, 272'000, {16, 60, 0.8, 20}},
    {"gpt-6.2-sol", 922'000, 128'000, openai_host, {2, 10, 0.1, 2.5}, 272'000, {4, 15, 0.2, 5}},
    {"gpt-6.3-astra", 922'000, 128'000, openai_host, {8, 40, 0.4, 10}, 272'000, {16, 60, 0.8, 20}},
});
// clang-format on

}  // namespace galley::model
