#pragma once

#include "base/file.hpp"
#include "base/fs.hpp"

#include <memory>

namespace envpack {

/// A program's bytes, made runnable for as long as this lives. They stay in memory where the kernel
/// allows, since /tmp is often mounted noexec.
class TempProgram {
public:
    explicit TempProgram(std::string_view bytes);
    const std::string& path() const { return m_path; }

private:
    bool place_in_memory(std::string_view bytes);

    File m_memory;
    std::unique_ptr<fs::TempFolder> m_folder;
    std::string m_path;
};

} // namespace envpack
