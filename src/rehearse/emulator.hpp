#pragma once

#include "base/fs.hpp"
#include "base/variables.hpp"
#include "platform/platform.hpp"
#include "rehearse/bare_root.hpp"

namespace envpack {

/// What a sandbox needs in order to run a platform's programs. None of it changes the machine.
struct Emulator {
    BareRoot root;
    Variables variables = {};
    /// Words that go before bubblewrap, unless the platform's programs run without them.
    Strings around_sandbox = {};
    Strings around_job = {};
    std::string first_script = {}; ///< runs once in the new sandbox
};

/// QEMU for Linux on another processor, and Wine for Windows. `folder` is the sandbox's own, which its jobs
/// see as `inside`. Throws `CannotRehearse` if this machine lacks something.
Emulator find_emulator(const Platform& platform, const fs::TempFolder& folder, const std::string& inside);

} // namespace envpack
