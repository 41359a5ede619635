// Debian has no static libfmt. Compiling its implementation once serves the static program, and lets
// every other file include only the light <fmt/core.h>.
#include <fmt/format-inl.h>

template auto fmt::detail::thousands_sep_impl<char>(locale_ref) -> thousands_sep_result<char>;
template char fmt::detail::decimal_point_impl<char>(locale_ref);
