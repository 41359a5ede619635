// gpu-probe devices | kernel DEVICE

#include "check/probe/cuda_api.hpp"

#include <cstring>

namespace probe {
namespace {

Library open_driver() {
    const Library driver("libcuda.so.1");
    driver.call(cu::init, 0U);
    return driver;
}

void list_devices() {
    const Library driver = open_driver();
    int version = 0;
    int count = 0;
    driver.call(cu::driver_version, &version);
    report("cuda", "%d.%d", version / 1000, version % 1000 / 10);
    driver.call(cu::device_count, &count);
    for (int number = 0; number < count; ++number) {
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
}

void run_kernel(int number) {
    constexpr unsigned threads = 256;
    const Library driver = open_driver();
    int device = 0;
    void* context = nullptr;
    void* module = nullptr;
    void* kernel = nullptr;
    DevicePointer output = 0;
    driver.call(cu::device, &device, number);
    driver.call(cu::retain_context, &context, device);
    driver.call(cu::set_context, context);
    driver.call(cu::load_module, &module, kernel_ptx, 0U, nullptr, nullptr);
    driver.call(cu::module_function, &kernel, module, "fill");
    unsigned values[threads] = {};
    driver.call(cu::allocate, &output, sizeof values);
    void* parameters[] = {&output};
    driver.call(cu::launch, kernel, 1U, 1U, 1U, threads, 1U, 1U, 0U, nullptr, parameters, nullptr);
    driver.call(cu::synchronize);
    driver.call(cu::download, values, output, sizeof values);
    for (unsigned i = 0; i < threads; ++i) {
        if (values[i] != 3 * i + 7) {
            report("error", "wrong result: value %u is %u instead of %u", i, values[i], 3 * i + 7);
            quit(1);
        }
    }
}

int number_from(const char* digits) {
    int number = 0;
    for (; *digits != '\0'; ++digits) {
        number = number * 10 + (*digits - '0');
    }
    return number;
}

} // namespace
} // namespace probe

int main(int count, char** arguments) {
    if (count == 2 && std::strcmp(arguments[1], "devices") == 0) {
        probe::list_devices();
    } else if (count == 3 && std::strcmp(arguments[1], "kernel") == 0) {
        probe::run_kernel(probe::number_from(arguments[2]));
    } else {
        return 2;
    }
    probe::report("done", "%s", "yes");
    probe::quit(0);
}
