#pragma once

#include "base/error.hpp"
#include "base/file.hpp"

#include <functional>

#include <windows.h>

/// What the Windows twins of posix/ share.
namespace envpack::win32 {

std::wstring wide(std::string_view text);
std::string narrow(std::wstring_view text);

/// As the file functions take it. A long one gets the mark that lifts the limit of 260 characters.
std::wstring wide_path(const std::string& path);
/// The reverse.
std::string narrow_path(std::wstring_view path);

/// The text that `fill(buffer, size)` gives, for the many functions which return its length, or the size that
/// they need. Empty if it fails.
std::wstring text_from(const std::function<DWORD(wchar_t*, DWORD)>& fill);

/// A handle has 32 significant bits, so it fits a `File`'s descriptor. The invalid one is -1.
inline HANDLE handle_of(int descriptor) {
    return LongToHandle(descriptor);
}
inline HANDLE handle_of(const File& file) {
    return handle_of(file.descriptor());
}
inline File own(HANDLE handle, std::string path) {
    return {handle == nullptr ? -1 : HandleToLong(handle), std::move(path)};
}

/// Others may read, write, move and remove the file meanwhile. The result may be invalid.
File open_shared(const std::string& path, DWORD access, DWORD disposition, DWORD flags,
                 SECURITY_ATTRIBUTES* security = nullptr);

bool means_absent(DWORD error);
[[noreturn]] void fail(std::string_view action, std::string_view path, DWORD error = GetLastError());

/// Repeats `call` for some seconds, while it fails as calls do when a virus scanner or an indexer holds the
/// file. False, with the last error set, if it never succeeds.
bool patiently(const std::function<bool()>& call);

} // namespace envpack::win32
