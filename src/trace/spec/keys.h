#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "abi/features.h"

/// The key table of abi/keys.h, as C++ sees it.
namespace readlat::trace {

using Key = enum key;

/// A mask of FEATURE() bits.
using Features = uint64_t;
static_assert(FEATURE_COUNT < 64);

struct KeyTraits {
  const char* name;
  unsigned words;
  key_format format;
  Features needs;
};

#define KEY_TRAITS(NAME, name, words, format, needs) {#name, words, format, needs},
inline constexpr KeyTraits kKeys[] = {KEYS(KEY_TRAITS, KEY_TRAITS, KEY_TRAITS, KEY_TRAITS)};
#undef KEY_TRAITS

static_assert(BY_COMM == 0, "look_up_row() expects the name in the first words");

constexpr size_t kMaxExpressionKeys = KEY_COUNT - BY_EXPRESSION1;

/// In the table's order, without those that stand for expressions.
std::vector<std::string> key_names();

/// How many words the keys in this mask fill together.
unsigned key_words(Features keys);

/// The key whose word `part` is worked out from: itself, unless it needs another.
Key source_of(Key part);

/// Where the value of `part` starts in row_key::words, in a run by the keys in the mask `by`.
unsigned first_word(Key part, Features by);

}  // namespace readlat::trace
