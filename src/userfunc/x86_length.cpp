#include "userfunc/x86_length.h"

#include <algorithm>

namespace readlat::userfunc {
namespace {

// What follows each opcode, 16 opcodes to a line:
//
//   .  nothing                        m  a ModRM operand
//   b  1 byte                         B  ModRM and 1 byte
//   w  2 bytes                        W  ModRM and 2 bytes
//   e  3 bytes                        Z  ModRM and z
//   z  2 or 4 bytes, by operand size  f  ModRM, and 1 byte if the instruction is `test`
//   v  2, 4 or 8 bytes, likewise      F  ModRM, and z if the instruction is `test`
//   d  a branch's 4 bytes             x  invalid, or a prefix
//   o  an absolute address
constexpr std::string_view kOneByteMap =
    "mmmmbzxxmmmmbzxx"
    "mmmmbzxxmmmmbzxx"
    "mmmmbzxxmmmmbzxx"
    "mmmmbzxxmmmmbzxx"
    "xxxxxxxxxxxxxxxx"
    "................"
    "xxxmxxxxzZbB...."
    "bbbbbbbbbbbbbbbb"
    "BZxBmmmmmmmmmmmm"
    "..........x....."
    "oooo....bz......"
    "bbbbbbbbvvvvvvvv"
    "BBw.xxBZe.w..bx."
    "mmmmxxx.mmmmmmmm"
    "bbbbbbbbddxb...."
    "x.xx..fF......mm";
/// The opcodes after 0f.
constexpr std::string_view kTwoByteMap =
    "mmmmx.....x.xm.B"
    "mmmmmmmmmmmmmmmm"
    "mmmmxxxxmmmmmmmm"
    "......x.xxxxxxxx"
    "mmmmmmmmmmmmmmmm"
    "mmmmmmmmmmmmmmmm"
    "mmmmmmmmmmmmmmmm"
    "BBBBmmm.mmxxmmmm"
    "dddddddddddddddd"
    "mmmmmmmmmmmmmmmm"
    "...mBmmm...mBmmm"
    "mmmmmmmmmmBmmmmm"
    "mmBmBBBm........"
    "mmmmmmmmmmmmmmmm"
    "mmmmmmmmmmmmmmmm"
    "mmmmmmmmmmmmmmmm";
static_assert(kOneByteMap.size() == 256 && kTwoByteMap.size() == 256);

constexpr uint8_t kVex3 = 0xc4, kVex2 = 0xc5, kEvexPrefix = 0x62, kXop = 0x8f;
constexpr uint8_t kOperandSize = 0x66, kAddressSize = 0x67;

bool is_prefix(uint8_t byte) {
  constexpr std::string_view kLegacy = "\x26\x2e\x36\x3e\x64\x65\x66\x67\xf0\xf2\xf3";
  return (byte & 0xf0) == 0x40 || kLegacy.find(static_cast<char>(byte)) != kLegacy.npos;
}

class Outliner {
 public:
  explicit Outliner(Bytes code)
      : code_(code), prefixes_(code.begin(), std::ranges::find_if_not(code, is_prefix)) {}

  X86Outline outline() const {
    const size_t at = prefixes_.size();
    const uint8_t first = byte(at);
    const bool vector = first == kVex2 || first == kVex3 || first == kEvexPrefix ||
                        (first == kXop && (byte(at + 1) & 31) >= 8);
    const size_t size = vector          ? end_of_vector(at)
                        : first == 0x0f ? end_of_escaped(at + 1)
                                        : end_of(kOneByteMap[first], at + 1);
    return {size <= std::min(code_.size(), kLongestInstruction) ? size : 0, at, vector};
  }

 private:
  uint8_t byte(size_t at) const { return at < code_.size() ? code_[at] : 0; }
  bool has(uint8_t prefix) const { return std::ranges::count(prefixes_, prefix) != 0; }
  /// A REX prefix counts only if it is the last one.
  bool is_wide() const { return !prefixes_.empty() && (prefixes_.back() & 0xf8) == 0x48; }
  bool is_narrow() const { return has(kOperandSize) && !is_wide(); }

  /// Of the ModRM byte at `at`, with its SIB byte and displacement.
  size_t end_of_operand(size_t at) const {
    const unsigned mode = byte(at) >> 6, place = byte(at) & 7;
    if (mode == 3) return at + 1;
    const size_t end = at + (place == 4 ? 2 : 1);
    if (mode != 0) return end + (mode == 1 ? 1 : 4);
    const unsigned base = place == 4 ? byte(at + 1) & 7 : place;
    return end + (base == 5 ? 4 : 0);
  }

  /// `form` is a letter of the maps, and `at` follows the opcode.
  size_t end_of(char form, size_t at) const {
    const size_t word = is_narrow() ? 2 : 4;
    const bool is_test = (byte(at) >> 3 & 7) < 2;
    // clang-format off
    switch (form) {
      case '.': return at;
      case 'b': return at + 1;
      case 'w': return at + 2;
      case 'e': return at + 3;
      case 'z': return at + word;
      case 'v': return at + (is_wide() ? 8 : word);
      case 'd': return is_narrow() ? 0 : at + 4;  // Intel and AMD differ on the narrow form.
      case 'o': return at + (has(kAddressSize) ? 4 : 8);
      case 'm': return end_of_operand(at);
      case 'B': return end_of_operand(at) + 1;
      case 'W': return end_of_operand(at) + 2;
      case 'Z': return end_of_operand(at) + word;
      case 'f': return end_of_operand(at) + (is_test ? 1 : 0);
      case 'F': return end_of_operand(at) + (is_test ? word : 0);
      default: return 0;
    }
    // clang-format on
  }

  size_t end_of_escaped(size_t at) const {
    const uint8_t opcode = byte(at);
    if (opcode == 0x38) return end_of('m', at + 2);
    if (opcode == 0x3a) return end_of('B', at + 2);
    const bool extrq_or_insertq = opcode == 0x78 && (has(kOperandSize) || has(0xf2));
    return end_of(extrq_or_insertq ? 'W' : kTwoByteMap[opcode], at + 1);
  }

  size_t end_of_vector(size_t at) const {
    const uint8_t first = byte(at);
    const unsigned map = first == kVex2 ? 1 : byte(at + 1) & (first == kEvexPrefix ? 7 : 31);
    const size_t opcode = at + (first == kVex2 ? 2 : first == kEvexPrefix ? 4 : 3);
    // The form of all the opcodes of each map but the first.
    const std::string_view forms = first == kXop ? "xxxxxxxxBmZ" : "xxmBxmm";
    if (map != 1) return map < forms.size() ? end_of(forms[map], opcode + 1) : 0;
    if (byte(opcode) == 0x77) return opcode + 1;  // vzeroupper
    return end_of(kTwoByteMap[byte(opcode)] == 'B' ? 'B' : 'm', opcode + 1);
  }

  Bytes code_;
  Bytes prefixes_;
};

}  // namespace

X86Outline outline_x86(Bytes code) {
  return Outliner(code).outline();
}

}  // namespace readlat::userfunc
