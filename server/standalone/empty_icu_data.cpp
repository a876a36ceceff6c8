// Takes the place of ICU's data library, which is 30 MB. Only libxml2 uses ICU, to convert
// encodings, and Galley gives it nothing but UTF-8.
#include <unicode/utypes.h>

#include <array>

// ICU treats data whose header is all zeros as missing.
extern "C" {
alignas(16) extern const std::array<char, 64> U_ICUDATA_ENTRY_POINT{};
}
