#pragma once

#include <optional>
#include <string>

#include "userfunc/locate.h"

/// FILE:0xADDRESS, for a function that has no symbol.
namespace readlat::userfunc {

/// "0x1139", or all the 16 digits that nm prints.
std::optional<uint64_t> parse_address(std::string_view text);

/// The function that starts at `address`; if it has no symbol, `name` stands in and must outlive
/// the result. Throws unless a symbol or call frame information shows that one starts there.
symbols::Symbol function_at(const Located& target, uint64_t address, std::string_view name);

}  // namespace readlat::userfunc
