#pragma once

#include "base/text.hpp"
#include "base/variables.hpp"

#include <map>

/// What every Linux server has, and what code says on one that has nothing more.
namespace envpack::bare_server {

/// Its one folder of programs, and its one folder of libraries.
constexpr std::string_view program_folder = "/usr/bin";
constexpr std::string_view library_folder = "/usr/lib";
/// Where any distribution may keep its own programs.
const Strings& usual_program_folders();
/// The other names that distributions have for those two folders, each with its link's target.
const std::map<std::string, std::string>& folder_links();

/// The shells, the core utilities, and glibc's own programs.
const Strings& programs();
/// glibc's, with libc first, and those for which `is_on_every_server` holds.
const Strings& libraries();
/// The data that glibc and the core utilities read, where a machine has it.
const Strings& data_paths();
/// The folder, beside libc, that has the modules of its `iconv`.
constexpr std::string_view charset_modules = "gconv";

/// Whether the program's job is to download.
bool is_downloader(std::string_view program);
/// Whether it is installed with NVIDIA's driver.
bool is_driver_program(std::string_view program);
/// Whether healthy packages look for the library, and do well without it.
bool is_optional_library(std::string_view name);
/// Whether an error may have the program's name in it, and mean something else.
bool is_ordinary_word(std::string_view program);
/// Whether an error says that there is no GPU, or no driver.
bool tells_of_no_gpu(std::string_view error);
/// Whether a command's text asks a framework for its GPUs.
bool asks_for_gpu(std::string_view command);
/// Whether an error misses a variable, or data that servers often have.
bool tells_of_site(std::string_view error);
/// Whether an error comes from the machine, and so need not happen on another: an older glibc, another CPU or
/// locale, or a lack of memory, room or time.
bool blames_machine(std::string_view error);

/// Where a machine may have another processor's libraries: Debian's cross packages, its multiarch ones, and
/// below `root` unless that is empty.
Strings foreign_library_folders(const std::string& multiarch, const std::string& root);
/// What Wine needs of the build machine, and how it is set up to run conda's packages.
Strings folders_for_wine();
Variables variables_for_wine();

} // namespace envpack::bare_server
