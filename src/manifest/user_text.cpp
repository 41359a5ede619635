#include "manifest/user_text.hpp"

#include "base/file.hpp"
#include "base/fs.hpp"

#include <algorithm>
#include <memory>

#include <iconv.h>

namespace envpack {
namespace {

std::optional<std::string> convert(std::string bytes, const char* encoding) {
    iconv_t opened = iconv_open("UTF-8", encoding);
    if (reinterpret_cast<intptr_t>(opened) == -1) {
        return std::nullopt;
    }
    const std::unique_ptr<void, int (*)(iconv_t)> converter(opened, iconv_close);
    std::string text(bytes.size() * 3, '\0');
    char* from = bytes.data();
    char* to = text.data();
    size_t unread = bytes.size();
    size_t room = text.size();
    if (iconv(opened, &from, &unread, &to, &room) == static_cast<size_t>(-1)) {
        return std::nullopt;
    }
    text.resize(text.size() - room);
    return text;
}

/// Nothing for an encoding whose ASCII is ASCII.
const char* wide_encoding(std::string_view bytes) {
    using namespace std::string_view_literals;
    if (bytes.starts_with("\xFF\xFE\0\0"sv) || bytes.starts_with("\0\0\xFE\xFF"sv)) {
        return "UTF-32";
    }
    if (bytes.starts_with("\xFF\xFE") || bytes.starts_with("\xFE\xFF")) {
        return "UTF-16";
    }
    const size_t newline = bytes.find('\n');
    const size_t zero = bytes.find('\0');
    if (zero == std::string_view::npos) {
        return nullptr;
    }
    return (newline == std::string_view::npos ? zero + 1 : newline) % 2 == 0 ? "UTF-16LE" : "UTF-16BE";
}

/// Line by line, because files that several editors have touched mix encodings. What is not GBK either is
/// taken for Western European.
std::string decode_narrow(std::string_view bytes) {
    Strings lines = split(bytes, '\n');
    const auto is_gbk = [](const std::string& line) { return convert(line, "GB18030").has_value(); };
    const bool all_gbk = std::all_of(lines.begin(), lines.end(), is_gbk);
    for (std::string& line : lines) {
        if (all_gbk || !is_utf8(line)) {
            line = convert(line, is_gbk(line) ? "GB18030" : "ISO-8859-1").value_or(escape_bytes(line));
        }
    }
    return join(lines, "\n");
}

} // namespace

Error mistake(std::string_view origin, std::string_view cause, std::string hint) {
    return {Exit::usage, fmt::format("{}: {}", origin, cause), std::move(hint)};
}

std::string decode_text(std::string_view bytes, std::string_view file) {
    std::optional<std::string> text(bytes);
    if (const char* encoding = wide_encoding(bytes)) {
        text = convert(*text, encoding);
    } else if (!is_utf8(bytes)) {
        text = decode_narrow(bytes);
    }
    if (!text || text->find('\0') != std::string::npos) {
        throw mistake(fmt::format("{}:1", file), "it is not text in UTF-8, UTF-16 or GBK",
                      "save it as UTF-8");
    }
    for (const auto& [from, to] : {std::pair("\xEF\xBB\xBF", ""),
                                   {"\r\n", "\n"},
                                   {"\r", "\n"},
                                   {"\xC2\xA0", " "},
                                   {"\x1A", ""}}) { // marks, line ends, no-break spaces and DOS's end of file
        text = replace_all(*text, from, to);
    }
    return *text;
}

std::string read_user_text(const std::string& file, uint64_t limit) {
    if (!fs::exists(file) || fs::is_folder(file)) {
        throw Error(Exit::usage,
                    fmt::format("cannot read {}: {}", file,
                                fs::is_folder(file) ? "it is a folder" : "there is no such file"));
    }
    const File input = File::open(file);
    std::string bytes(input.is_regular() ? std::min(input.size(), limit) + 1 : limit + 1, '\0');
    bytes.resize(input.read_next(bytes));
    if (bytes.size() > limit) {
        throw Error(Exit::usage, fmt::format("cannot read {}: it is larger than the limit of {}", file,
                                             human_size(limit)));
    }
    return decode_text(bytes, file);
}

} // namespace envpack
