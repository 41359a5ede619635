#pragma once

#include "cli/command.hpp"
#include "compile/source_wheels.hpp"
#include "resolve/locking.hpp"

/// The options and the first steps of the commands that read a manifest: `build`, `lock` and `fetch`.
namespace envpack::cli {

/// The manifest and the options that go with one, around the command's `own`.
Options with_manifest_options(const Options& own);
Option platform_option();
Option locked_option();

/// Reads the manifest, with what the command line overrides.
Manifest manifest_of(const Invocation& invocation);
/// Opens the cache. `manifest` must outlive the result.
BuildContext build_context(const Invocation& invocation, const Manifest& manifest);
/// Returns the manifest's lock, resolving it first if that is needed and allowed, and reports on it.
LockResult lock_manifest(Invocation& invocation, BuildContext& context);
/// Writes each new plan for a source into the lock's file, unless --locked forbids that.
PlanKeeper plan_keeper(Invocation& invocation, const Manifest& manifest, LockResult& locked);

} // namespace envpack::cli
