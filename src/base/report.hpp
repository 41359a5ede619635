#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <string>

/// How library code talks to the user. It never prints: the command line installs a `Listener`.
namespace envpack::report {

class Progress;

/// Called from any thread.
class Listener {
public:
    virtual ~Listener() = default;
    virtual void step(const std::string& message) = 0;
    virtual void detail(const std::string& message) = 0;
    virtual void warn(const std::string& message, const std::string& hint) = 0;
    virtual void advanced(const Progress& progress) = 0;
    virtual void finished(const Progress& progress) = 0;
};

void listen(Listener* listener);

void step(const std::string& message);
/// Shown with --verbose.
void detail(const std::string& message);
void warn(const std::string& message, const std::string& hint = {});

/// Silences every thread for as long as it lives.
class Silence {
public:
    Silence();
    Silence(const Silence&) = delete;
    Silence& operator=(const Silence&) = delete;
    ~Silence() { listen(m_listener); }

private:
    Listener* m_listener;
};

/// A long step, measured in bytes. `total` is 0 when unknown.
class Progress {
public:
    Progress(std::string title, uint64_t total);
    Progress(const Progress&) = delete;
    Progress& operator=(const Progress&) = delete;
    ~Progress();

    /// Negative when work has to be done again.
    void add(int64_t bytes);
    uint64_t done() const { return static_cast<uint64_t>(m_done.load()); }

    const std::string title;
    const uint64_t total;
    const std::chrono::steady_clock::time_point start = std::chrono::steady_clock::now();

private:
    std::atomic<int64_t> m_done{0};
};

} // namespace envpack::report
