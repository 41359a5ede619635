// gpu-probe glibc
// gpu-probe devices
// gpu-probe kernel DEVICE
// gpu-probe cublas FILE [DEVICE]
// gpu-probe cudnn FILE [DEVICE]
// gpu-probe nccl FILE [DEVICE_COUNT]
//
// Any number of "--first FILE" before the command load those libraries first, as a framework would have.
#include "device.hpp"

namespace probe {
namespace {

void report_device(const Library& driver, int number) {
    int device = 0;
    int major = 0;
    int minor = 0;
    size_t memory = 0;
    char name[256] = {};
    driver.call(cu::device, &device, number);
    driver.call(cu::device_name, name, static_cast<int>(sizeof name) - 1, device);
    driver.call(cu::device_attribute, &major, cu::capability_major, device);
    driver.call(cu::device_attribute, &minor, cu::capability_minor, device);
    driver.call(cu::device_memory, &memory, device);
    report("device", "%d.%d %zu %s", major, minor, memory, name);
}

void list_devices() {
    const Library driver = open_driver();
    int version = 0; // 12040 is 12.4
    driver.call(cu::driver_version, &version);
    report("cuda", "%d.%d", version / 1000, version % 1000 / 10);
    int count = 0;
    driver.call(cu::device_count, &count);
    for (int number = 0; number < count; ++number) {
        report_device(driver, number);
    }
}

void run_kernel(int number) {
    constexpr unsigned threads = 256;
    const Library driver = open_driver();
    const Device gpu(driver, number);
    void* module = nullptr;
    void* kernel = nullptr;
    driver.call(cu::load_module, &module, kernel_ptx, 0U, nullptr, nullptr);
    driver.call(cu::module_function, &kernel, module, "fill");
    unsigned values[threads] = {};
    void* output = gpu.upload(values, sizeof values);
    void* parameters[] = {&output};
    // A grid of 1x1x1 blocks, each of `threads`x1x1 threads, with no shared memory, on the default stream.
    driver.call(cu::launch, kernel, 1U, 1U, 1U, threads, 1U, 1U, 0U, nullptr, parameters, nullptr);
    gpu.download(values, output, sizeof values);
    for (unsigned i = 0; i < threads; ++i) {
        expect_value(i, values[i], 3 * i + 7);
    }
}

/// Not `atoi`, which newer headers turn into a function that glibc 2.17 lacks.
int number_from(const char* digits) {
    int number = 0;
    for (; *digits != '\0'; ++digits) {
        number = number * 10 + (*digits - '0');
    }
    return number;
}

/// False for a command line that is not one of the above.
bool run(int count, char** words) {
    for (; count > 2 && std::strcmp(words[1], "--first") == 0; count -= 2, words += 2) {
        open_library(words[2]); // if one that matters fails, so does the library that needs it
    }
    if (count < 2) {
        return false;
    }
    const auto is = [&](const char* command) { return std::strcmp(words[1], command) == 0; };
    const char* operand = count > 2 ? words[2] : nullptr;
    const int number = count > 3 ? number_from(words[3]) : no_device;
    if (is("glibc")) {
        report("glibc", "%s", glibc_version());
    } else if (is("devices")) {
        list_devices();
    } else if (is("kernel") && operand != nullptr) {
        run_kernel(number_from(operand));
    } else if (is("cublas") && operand != nullptr) {
        run_cublas(Library(operand), number);
    } else if (is("cudnn") && operand != nullptr) {
        run_cudnn(Library(operand), number);
    } else if (is("nccl") && operand != nullptr) {
        run_nccl(Library(operand), number);
    } else {
        return false;
    }
    return true;
}

} // namespace
} // namespace probe

int main(int count, char** arguments) {
    if (!probe::run(count, probe::prepare_process(count, arguments))) {
        return 2;
    }
    probe::report("done", "%s", "yes");
    probe::quit(0);
}
