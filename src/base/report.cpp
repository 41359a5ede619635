#include "base/report.hpp"

namespace envpack::report {
namespace {

Listener* current = nullptr;

} // namespace

void listen(Listener* listener) {
    current = listener;
}

Silence::Silence() : m_listener(current) {
    listen(nullptr);
}

void step(const std::string& message) {
    if (current != nullptr) {
        current->step(message);
    }
}

void detail(const std::string& message) {
    if (current != nullptr) {
        current->detail(message);
    }
}

void warn(const std::string& message, const std::string& hint) {
    if (current != nullptr) {
        current->warn(message, hint);
    }
}

Progress::Progress(std::string title, uint64_t total) : title(std::move(title)), total(total) {
    step(this->title);
}

Progress::~Progress() {
    if (current != nullptr) {
        current->finished(*this);
    }
}

void Progress::add(int64_t bytes) {
    m_done += bytes;
    if (current != nullptr) {
        current->advanced(*this);
    }
}

} // namespace envpack::report
