#pragma once

#include <string_view>

/// Licenses as SPDX writes them. Validators refuse an identifier that is not on SPDX's list, so only those
/// that Python environments commonly have are recognised.
namespace envpack::spdx {

/// Such as "BSD-3-Clause".
bool is_license_id(std::string_view text);

/// An identifier, a "LicenseRef-", or several of them joined with AND, OR, WITH and parentheses.
bool is_expression(std::string_view text);

} // namespace envpack::spdx
