#include "known/packages.hpp"

#include "base/text.hpp"
#include "known/other_systems.hpp"

#include <algorithm>
#include <map>

#include <fmt/core.h>

namespace envpack {
namespace {

/// The start of a module's name that belongs to one package: `yaml` of `yaml.loader`, but `google.protobuf`.
std::string_view owned_part_of(std::string_view module) {
    constexpr std::string_view shared_namespace = "google.";
    const size_t start = module.starts_with(shared_namespace) ? shared_namespace.size() : 0;
    return module.substr(0, module.find('.', start));
}

/// `package` has the library or program `name`, and is empty if none is known to.
std::string conda_addition(std::string_view package, std::string_view name) {
    if (package.empty()) {
        return fmt::format("add the conda package that has {} to the manifest, or install it on the server",
                           name);
    }
    const std::string purpose = package == name ? "" : fmt::format(", for {}", name);
    return fmt::format("add {} to conda.packages{}", package, purpose);
}

} // namespace

std::string_view package_of_module(std::string_view module) {
    static const std::map<std::string_view, std::string_view> packages{
        {"absl", "absl-py"},
        {"attr", "attrs"},
        {"bs4", "beautifulsoup4"},
        {"crypto", "pycryptodome"},
        {"cv2", "opencv-python-headless"},
        {"dateutil", "python-dateutil"},
        {"docx", "python-docx"},
        {"dotenv", "python-dotenv"},
        {"faiss", "faiss-cpu"},
        {"fitz", "PyMuPDF"},
        {"git", "GitPython"},
        {"google.auth", "google-auth"},
        {"google.protobuf", "protobuf"},
        {"googleapiclient", "google-api-python-client"},
        {"grpc", "grpcio"},
        {"jwt", "PyJWT"},
        {"levenshtein", "python-Levenshtein"},
        {"openssl", "pyOpenSSL"},
        {"pil", "Pillow"},
        {"pkg_resources", "setuptools<81"},
        {"pptx", "python-pptx"},
        {"pynvml", "nvidia-ml-py"},
        {"pywt", "PyWavelets"},
        {"serial", "pyserial"},
        {"skimage", "scikit-image"},
        {"sklearn", "scikit-learn"},
        {"websocket", "websocket-client"},
        {"yaml", "PyYAML"},
        {"zmq", "pyzmq"},
    };
    const std::string key = lower(module);
    const Framework* framework = find_framework(key);
    if (framework != nullptr && framework->gpu_package != framework->module) {
        return framework->gpu_package;
    }
    const auto found = packages.find(key);
    return found == packages.end() ? std::string_view() : found->second;
}

std::string_view package_of_missing_module(std::string_view module) {
    // Packages often use these without declaring them, because something else usually brings them.
    static const Strings named_as_their_modules =
        words("cffi chardet click decorator einops filelock future jinja2 lxml matplotlib numpy onnxruntime "
              "packaging pandas psutil pytz regex requests scipy sentencepiece setuptools six tqdm "
              "typing_extensions urllib3");
    const auto same = std::ranges::find(named_as_their_modules, module);
    if (same != named_as_their_modules.end()) {
        return *same;
    }
    // Many packages share this namespace. Where none of them is installed, protobuf is the usual one to miss.
    if (module == "google") {
        return package_of_module("google.protobuf");
    }
    return package_of_module(owned_part_of(module));
}

Strings packages_with_module(std::string_view module) {
    const std::string_view owned = owned_part_of(module);
    Strings packages{std::string(before(package_of_module(owned), "<")), std::string(owned)};
    if (owned == "cv2") {
        append(packages, {"opencv-python", "opencv-contrib-python", "opencv-contrib-python-headless"});
    }
    if (const Framework* framework = find_framework(owned)) {
        append(packages, {framework->cpu_package, framework->conda_package});
    }
    std::erase(packages, "");
    for (auto& package : packages) {
        package = replace_all(replace_all(lower(package), "_", "-"), ".", "-");
    }
    return packages;
}

std::string_view name_of(CudaPart part) {
    return part == CudaPart::toolkit ? "cudatoolkit" : "cudnn";
}

std::string conda_spec_for(CudaPart part, std::string_view version) {
    if (part == CudaPart::cudnn) {
        return fmt::format("cudnn={}", before(version, "."));
    }
    const bool is_split_up = compare_versions(version, "12") >= 0;
    return fmt::format("{}={}", is_split_up ? "cuda-libraries" : "cudatoolkit", major_minor(version));
}

std::string remedy_for_library(std::string_view name) {
    const std::string_view package = package_of_library(name);
    std::string remedy = conda_addition(package, name);
    if (package == "libgl") {
        remedy += "; or, for OpenCV, use opencv-python-headless";
    }
    return remedy;
}

std::string remedy_for_program(std::string_view name) {
    return conda_addition(package_of_program(name), name);
}

std::string remedy_for_missing_module(std::string_view module, const Platform& platform) {
    if (platform.is_windows() && is_module_of_unix(module)) {
        return fmt::format(
            "Python has {} only on Unix: replace the code that imports it with some that supports Windows",
            module);
    }
    std::string package(package_of_missing_module(module));
    if (package.empty() && platform.is_windows()) {
        package = windows_stand_in_for(module);
    }
    if (package.empty()) {
        package = fmt::format("the package that has {}", module);
    }
    return fmt::format("add {} to the environment, and make the bundle again", package);
}

bool needs_host_only_for_windows(std::string_view package) {
    return has({"tk", "python"}, package);
}

bool is_misleading_pypi_name(std::string_view name) {
    for (const Framework& framework : frameworks()) {
        const bool is_namesake = name == framework.module && !framework.namesake_advice.empty();
        const bool is_conda_name =
            !name.empty() && name == framework.conda_package && !framework.is_pypi_package(name);
        if (is_namesake || is_conda_name) {
            return true;
        }
    }
    return has({"yaml", "sklearn", "cv2", "pil", "crypto", "fitz", "attr"}, name);
}

bool has_cpu_and_cuda_builds(std::string_view conda_package) {
    for (const Framework& framework : frameworks()) {
        if (conda_package == framework.conda_package) {
            return true;
        }
    }
    return has({"tensorflow", "jaxlib"}, conda_package);
}

bool comes_with_python(std::string_view conda_package) {
    return has({"pip", "setuptools", "wheel", "packaging"}, conda_package);
}

bool is_development_group(std::string_view group) {
    return has({"dev", "development", "test", "tests", "lint", "docs"}, group);
}

bool compiles_on_first_use(std::string_view package) {
    return has({"triton", "pytorch-triton", "torchtriton", "deepspeed"}, package);
}

Strings core_modules_of(std::string_view module) {
    static const std::map<std::string_view, Strings> others{
        {"cv2", {"cv2"}},
        {"numpy", {"_core/_multiarray_umath", "core/_multiarray_umath"}},
    };
    if (const Framework* framework = find_framework(module)) {
        return framework->core_modules;
    }
    const auto found = others.find(module);
    return found == others.end() ? Strings() : found->second;
}

} // namespace envpack
