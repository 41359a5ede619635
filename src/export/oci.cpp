#include "export/oci.hpp"

#include "activate/activated.hpp"
#include "audit/audit.hpp"
#include "base/fs.hpp"
#include "base/path.hpp"
#include "base/report.hpp"
#include "export/base_image.hpp"
#include "export/image_archive.hpp"
#include "export/image_layers.hpp"
#include "install/install.hpp"

namespace envpack {
namespace {

constexpr std::string_view usual_path = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin";

void check_base(const BaseImage& base, const Index& index, const Plan& plan, const ImageOptions& options) {
    const std::string action = fmt::format("put {} on {}", index.name, options.base);
    if (!base.in_the_way.empty()) {
        throw Error(
            Exit::usage,
            fmt::format("its file or link {} is in the way of {}", base.in_the_way[0], options.prefix),
            "give --prefix a folder that it does not have")
            .during(action);
    }
    const RuntimeNeeds needs = needs_of(index, plan);
    Findings findings;
    if (!base.glibc.empty()) {
        findings = audit_for_target(needs, {.glibc = base.glibc});
        std::erase_if(findings, [](const Finding& one) {
            return one.rule != Rule::glibc && one.rule != Rule::executable_stack;
        });
    } else if (!needs.glibc.empty()) {
        findings.push_back({Rule::glibc, Severity::refusal, "that image has no glibc",
                            "choose one such as Debian, Ubuntu or Rocky Linux; Alpine will not do"});
    }
    if (const auto& python = index.python;
        python && !python->base.empty() && !has(base.programs, path::name(python->base))) {
        findings.push_back(
            {Rule::python_base, Severity::refusal,
             fmt::format("it is a virtualenv that needs {}, which that image lacks", python->base),
             "choose an image that has it, or build from a manifest with `python:`"});
    }
    if (!has(base.programs, "sh") &&
        std::binary_search(plan.folders.begin(), plan.folders.end(), "etc/conda/activate.d")) {
        report::warn("that image has no /bin/sh, which the packages' activation scripts need",
                     "choose one that has, or leave them out with exclude: [etc/conda/activate.d]");
    }
    enforce(findings, options.allowed, action);
}

/// The base's settings, with the environment active.
Json settings_for(const Json& inherited, const PrefixState& state, const std::string& root) {
    Json settings = inherited.is_object() ? inherited : Json::object();
    Variables environment{{"PATH", std::string(usual_path)}};
    for (const auto& assignment : strings_at(settings, "Env")) {
        environment[std::string(before(assignment, "="))] = after(assignment, "=");
    }
    settings["Env"] = Json::array();
    for (const auto& [name, value] : with_activation(environment, state.activation())) {
        settings["Env"].push_back(fmt::format("{}={}", name, value));
    }
    Strings entrypoint = strings_at(settings, "Entrypoint");
    if (entrypoint.empty() && strings_at(settings, "Cmd").empty() && !state.python.empty()) {
        settings["Cmd"] = Strings{"python"};
    }
    if (has_activation_scripts(root)) {
        Strings wrapped = run_prefix(state.prefix);
        append(wrapped, entrypoint);
        settings["Entrypoint"] = wrapped;
    }
    return settings;
}

Json config_for(const BaseImage& base, const std::vector<ImageLayer>& layers, Json settings) {
    Json config = base.config;
    config.update({{"architecture", "amd64"}, {"os", "linux"}, {"config", std::move(settings)}});
    config["rootfs"]["type"] = "layers";
    if (member_of(config, "history").empty() ||
        !config["history"].is_array()) { // it lists every layer, or none
        config["history"] = std::vector<Json>(base.layers.size(), Json::object());
    }
    for (const ImageLayer& layer : layers) {
        config["rootfs"]["diff_ids"].push_back(layer.blob.diff_id);
        config["history"].push_back({{"created_by", "envpack export: " + layer.title}});
    }
    return config;
}

/// Image names are lower-case letters and digits, with single separators.
std::string tag_for(const std::string& name) {
    std::string plain = lower(name);
    std::replace_if(
        plain.begin(), plain.end(), [](unsigned char c) { return c >= 0x80 || std::isalnum(c) == 0; }, ' ');
    return (words(plain).empty() ? "environment" : join(words(plain), "-")) + ":latest";
}

} // namespace

Image write_image(const Bundle& bundle, const ImageOptions& options, const File& output, Workers& workers) {
    const fs::TempFolder folder(options.scratch);
    const Plan plan = bundle.blaming([&] { return read_plan(bundle, workers); });
    BaseImage base;
    if (options.base.empty()) {
        report::warn("with no --base-image the image has no glibc, so nothing in it can run",
                     "add one, or copy from this image with a Dockerfile's COPY --from");
    } else {
        report::step("Reading " + options.base);
        base = read_base_image(options.base, options.prefix, folder.path(), workers);
        check_base(base, bundle.index(), plan, options);
    }

    const InstallOptions place{.prefix = options.prefix,
                               .run_scripts = false,
                               .sync = Sync::no,
                               .allowed = options.allowed,
                               .destdir = folder / "root"};
    const PrefixState state = install(bundle, plan, place, workers).state;
    const std::vector<ImageLayer> layers =
        make_image_layers(plan, place.root(), options.prefix, folder.path(), workers);
    Json settings = settings_for(member_of(base.config, "config"), state, place.root());
    settings["Labels"]["envpack.bundle"] = bundle.id();
    fs::remove_tree(place.destdir);

    Image image{tag_for(state.name), {}, {}};
    std::vector<Blob> blobs = base.layers;
    for (const ImageLayer& layer : layers) {
        blobs.push_back(layer.blob);
        image.layers.push_back(layer.title);
    }
    image.digest =
        write_image_archive(output, image.tag, dump_json(config_for(base, layers, settings)), blobs);
    return image;
}

} // namespace envpack
