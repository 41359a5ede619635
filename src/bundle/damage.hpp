#pragma once

#include "base/error.hpp"
#include "base/text.hpp"

/// Code that finds wrong bytes seldom knows whose they are. It throws a plain `Error` with `Exit::damaged`,
/// and `Bundle::blaming` adds the bundle's name. These two errors know more.
namespace envpack {

/// Damage whose message already names what is damaged, such as a prefix's records.
class LocatedDamage : public Error {
public:
    explicit LocatedDamage(const Error& error) : Error(error) {}
};

/// Files of a split bundle that are missing, or have the wrong size. The message names each.
class WrongParts : public Error {
public:
    WrongParts(const std::string& message, Strings parts)
        : Error(Exit::damaged, message), m_parts(std::move(parts)) {}
    const Strings& parts() const { return m_parts; }

private:
    Strings m_parts;
};

} // namespace envpack
