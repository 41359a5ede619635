#include "base/interrupt.hpp"

#include "base/windows/win32.hpp"

namespace envpack {
namespace {

/// Windows ends the process when this returns from any other event, so the clean-up gets the time that it
/// allows.
BOOL WINAPI on_console_event(DWORD event) {
    note_interrupt(1);
    if (event != CTRL_C_EVENT && event != CTRL_BREAK_EVENT) {
        Sleep(INFINITE);
    }
    return TRUE;
}

} // namespace

void catch_interrupts() {
    SetConsoleCtrlHandler(on_console_event, TRUE);
}

void die_of_interrupt() {
    ExitProcess(STATUS_CONTROL_C_EXIT);
}

} // namespace envpack
