#pragma once

#include "base/process.hpp"
#include "base/windows/win32.hpp"

#include <array>

namespace envpack::win32 {

/// A program that runs in a job of its own, so that it dies with this process, and so does all that it
/// starts.
class Child {
public:
    /// `streams` are its standard input, output and error. It inherits no other handle.
    Child(const Command& command, const std::array<HANDLE, 3>& streams, DWORD flags);

    /// Its exit status. Nothing if it is still running after that time.
    std::optional<DWORD> wait(DWORD milliseconds) const;
    void kill_all() const;
    /// What it has left running then outlives this process.
    void release() const;

private:
    File m_job;
    File m_process;
};

} // namespace envpack::win32
