#include "device.hpp"

namespace probe {

Library open_driver() {
    const Library driver(driver_library);
    driver.call(cu::init, 0U);
    return driver;
}

Device::Device(const Library& driver, int number) : m_driver(&driver) {
    int device = 0;
    driver.call(cu::device, &device, number);
    driver.call(cu::retain_context, &m_context, device);
    make_current();
}

void* Device::upload(const void* bytes, size_t size) const {
    DevicePointer memory = 0;
    m_driver->call(cu::allocate, &memory, size);
    m_driver->call(cu::upload, memory, bytes, size);
    return reinterpret_cast<void*>(memory);
}

void Device::download(void* bytes, void* from, size_t size) const {
    make_current();
    m_driver->call(cu::synchronize);
    m_driver->call(cu::download, bytes, reinterpret_cast<DevicePointer>(from), size);
}

void expect_value(size_t index, double found, double right) {
    constexpr double tolerance = 0.01;
    const bool is_close = found - right < tolerance && right - found < tolerance; // false for NaN
    if (!is_close) {
        report("wrong_result", "%s", "yes");
        report("error", "wrong result: value %zu is %g instead of %g", index, found, right);
        quit(1);
    }
}

} // namespace probe
