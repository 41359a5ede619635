#pragma once

#include "base/text.hpp"

/// A location is a URL, or a path on this machine. A URL may hold ${VAR}, which stays unexpanded until a
/// request is made. `WrittenUrls` decides which are expanded then.
namespace envpack::url {

bool is_remote(std::string_view location);
/// A URL as it is; a file: URL or a path as an absolute path, starting at `folder` if it is relative.
std::string locate(std::string_view text, std::string_view folder);
/// Percent-encodes those signs in the login that would end it too early.
std::string with_encoded_login(std::string_view url);
std::string from_path(std::string_view path);
/// A URL keeps its query.
std::string join(std::string_view location, std::string_view child);
/// The last name of the path, decoded, without query or fragment.
std::string file_name(std::string_view location);

/// "https", in lower case.
std::string scheme(std::string_view url);
/// "https://host:port"
std::string origin(std::string_view url);
/// In lower case.
std::string host(std::string_view url);
/// "host:port", or "host", as the URL spells it.
std::string host_and_port(std::string_view url);
/// "sha512:DIGITS" for each "sha512=DIGITS" in the fragment, and so on.
Strings hashes_in(std::string_view url);
/// "git+URL@REVISION#FRAGMENT" gives "URL".
std::string git_repository(std::string_view location);

/// The names of the ${VAR}s in `text`.
Strings variables_in(std::string_view text);
/// conda's files have $NAME for ${NAME}. This adds the braces, where that variable is set.
std::string with_braced_variables(std::string_view text);
/// Whether all of them are set.
bool can_expand(std::string_view url);
/// Only for a URL that the user wrote. Fails if a variable is not set. Values in the user name and password
/// are percent-encoded.
std::string expand(std::string_view url);

/// `reference` as an absolute URL; nothing if it is malformed.
std::optional<std::string> resolve(const std::string& base, std::string_view reference);

} // namespace envpack::url
