#pragma once

#include <cerrno>
#include <stdexcept>
#include <string>
#include <string_view>

#include <fmt/core.h>

namespace envpack {

/// The process's exit codes. They are part of the contract.
enum class Exit { ok = 0, failure = 1, usage = 2, damaged = 3, unsuited = 4, check_failed = 5 };

/// The one way to fail. The message reads "cannot ACTION PATH: CAUSE", or "FILE:LINE: CAUSE" for a
/// mistake in the user's file; the hint says what to do about it. Only `main` prints it.
class Error : public std::runtime_error {
public:
    Error(Exit code, const std::string& message, std::string hint = {})
        : std::runtime_error(message), m_code(code), m_hint(std::move(hint)) {}

    Exit code() const { return m_code; }
    const std::string& hint() const { return m_hint; }

    /// The same error, as the cause of "cannot ACTION".
    Error during(std::string_view action) const;

private:
    Exit m_code;
    std::string m_hint;
};

/// Windows will not move or remove a file, because a program has it open.
class FileInUse : public Error {
public:
    using Error::Error;
};

/// A failed system call, with the usual remedy for `error_number` as its hint.
Error system_error(std::string_view action, std::string_view path, int error_number = errno);

} // namespace envpack
