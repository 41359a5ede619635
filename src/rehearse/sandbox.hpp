#pragma once

#include "base/fs.hpp"
#include "base/process.hpp"
#include "rehearse/cannot_rehearse.hpp"
#include "rehearse/emulator.hpp"
#include "rehearse/trace.hpp"

namespace envpack {

struct SandboxOptions {
    std::string scratch; ///< the folder to make its files in
    bool confined = true;
    ServerExtras extras = {};
    Variables variables = {}; ///< besides PATH, HOME and the user's name
    const Platform* platform = &native_platform();
};

struct SandboxJob {
    Strings arguments;
    std::chrono::seconds timeout{0};
    std::string folder = {}; ///< one of the user's, to work in; what is written there is dropped or refused
    OutputWatcher watcher = {};
};

struct SandboxResult {
    ProcessResult outcome;
    Trace trace;
};

/// A stand-in for a bare server, made with bubblewrap: no network, no variables, an empty home folder and a
/// `BareRoot`. Its files last from one job to the next. One that is not confined has only the variables and
/// the home folder, and runs its jobs on this machine as it is.
class Sandbox {
public:
    /// Throws `CannotRehearse` if bubblewrap cannot make one here.
    explicit Sandbox(SandboxOptions options);

    /// Where to install, as jobs see it.
    std::string prefix() const { return m_options.platform->is_windows() ? "C:/env" : inside("opt/env"); }
    std::string home() const { return inside("home"); }
    /// Lets jobs read a file, and returns the path that they see it at. It keeps its name.
    std::string show(const std::string& file);
    /// Whether its own system has what a job was seen to look for.
    bool has_program(const std::string& name) const;
    bool has_library(std::string_view name) const;

    SandboxResult run(const SandboxJob& job) const;

private:
    std::string inside(std::string_view name) const;
    void write_system_files() const;
    void start_bubblewrap();
    void start_emulator();
    SandboxResult run_words(const Strings& arguments, const SandboxJob& job) const;
    Strings bubblewrap_words() const;
    Strings words_for_folder(const std::string& folder) const;
    ProcessResult try_with(const Strings& more, const std::string& script) const;

    SandboxOptions m_options;
    fs::TempFolder m_folder;
    std::string m_bubblewrap;
    BareRoot m_root;
    Emulator m_emulator;      ///< empty for this machine's platform
    Strings m_around_sandbox; ///< the emulator's, if they are needed
    bool m_is_ready = false;  ///< until then, /etc can be written
};

} // namespace envpack
