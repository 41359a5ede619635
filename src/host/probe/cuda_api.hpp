#pragma once

#include "library.hpp"

/// The little of NVIDIA's interfaces that the probe uses. Handles are `void*` and enumerations `int`.
namespace probe {

using DevicePointer = unsigned long long;

namespace cu {
constexpr Function<unsigned> init{"cuInit"};
constexpr Function<int*> driver_version{"cuDriverGetVersion"};
constexpr Function<int*> device_count{"cuDeviceGetCount"};
constexpr Function<int*, int> device{"cuDeviceGet"};
constexpr Function<char*, int, int> device_name{"cuDeviceGetName"};
constexpr Function<int*, int, int> device_attribute{"cuDeviceGetAttribute"};
constexpr Function<size_t*, int> device_memory{"cuDeviceTotalMem_v2"};
constexpr Function<void**, int> retain_context{"cuDevicePrimaryCtxRetain"};
constexpr Function<void*> set_context{"cuCtxSetCurrent"};
constexpr Function<> synchronize{"cuCtxSynchronize"};
constexpr Function<void**, const void*, unsigned, int*, void**> load_module{"cuModuleLoadDataEx"};
constexpr Function<void**, void*, const char*> module_function{"cuModuleGetFunction"};
constexpr Function<DevicePointer*, size_t> allocate{"cuMemAlloc_v2"};
constexpr Function<DevicePointer, const void*, size_t> upload{"cuMemcpyHtoD_v2"};
constexpr Function<void*, DevicePointer, size_t> download{"cuMemcpyDtoH_v2"};
constexpr Function<void*, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, void*, void**,
                   void**>
    launch{"cuLaunchKernel"};

constexpr int capability_major = 75;
constexpr int capability_minor = 76;
} // namespace cu

namespace blas {
constexpr Function<int, int*> property{"cublasGetProperty"};
constexpr Function<void**> create{"cublasCreate_v2"};
constexpr Function<void*, int, int, int, int, int, const float*, void*, int, void*, int, const float*, void*,
                   int>
    product{"cublasSgemm_v2"};
constexpr int as_it_is = 0;
} // namespace blas

namespace dnn {
constexpr Function<> version{"cudnnGetVersion"}; // it returns a size_t, not a status
constexpr Function<void**> create{"cudnnCreate"};
constexpr Function<void**> create_tensor{"cudnnCreateTensorDescriptor"};
constexpr Function<void**> create_filter{"cudnnCreateFilterDescriptor"};
constexpr Function<void**> create_convolution{"cudnnCreateConvolutionDescriptor"};
constexpr Function<void*, int, int, int, int, int, int> set_tensor{"cudnnSetTensor4dDescriptor"};
constexpr Function<void*, int, int, int, int, int, int> set_filter{"cudnnSetFilter4dDescriptor"};
constexpr Function<void*, int, int, int, int, int, int, int, int> set_convolution{
    "cudnnSetConvolution2dDescriptor"};
constexpr Function<void*, void*, void*, void*, void*, int, size_t*> workspace_size{
    "cudnnGetConvolutionForwardWorkspaceSize"};
constexpr Function<void*, const void*, void*, void*, void*, void*, void*, int, void*, size_t, const void*,
                   void*, void*>
    forward{"cudnnConvolutionForward"};
constexpr int nchw = 0;
constexpr int float32 = 0;
constexpr int cross_correlation = 1;
constexpr int implicit_gemm = 0;
} // namespace dnn

namespace ccl {
constexpr Function<int*> version{"ncclGetVersion"};
constexpr Function<void**, int, const int*> init_all{"ncclCommInitAll"};
constexpr Function<> group_start{"ncclGroupStart"};
constexpr Function<> group_end{"ncclGroupEnd"};
constexpr Function<void*, void*, size_t, int, int, void*, void*> all_reduce{"ncclAllReduce"};
constexpr int float32 = 7;
constexpr int sum = 0;
} // namespace ccl

/// out[i] = 3i + 7, for one block. Old enough for driver 410, and compiled by the driver for any GPU.
constexpr const char* kernel_ptx = R"(.version 6.0
.target sm_30
.address_size 64
.visible .entry fill(.param .u64 out)
{
    .reg .b32 %thread, %value;
    .reg .b64 %base, %address;
    mov.u32 %thread, %tid.x;
    mad.lo.u32 %value, %thread, 3, 7;
    ld.param.u64 %base, [out];
    cvta.to.global.u64 %base, %base;
    mad.wide.u32 %address, %thread, 4, %base;
    st.global.u32 [%address], %value;
    ret;
}
)";

} // namespace probe
