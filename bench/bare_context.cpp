// The floor for any check of a driver: start CUDA, make a context, and leave.
// With --no-context it only starts CUDA. With --hold it says "ready", and keeps the context until its input ends.
#include <cudaTypedefs.h>
#include <dlfcn.h>
#include <unistd.h>

#include <cstdio>
#include <string_view>

int main(int count, char** arguments) {
  const std::string_view option = count > 1 ? arguments[1] : "";
  void* driver = ::dlopen("libcuda.so.1", RTLD_LAZY);
  if (driver == nullptr) return 1;
  const auto init = reinterpret_cast<PFN_cuInit_v2000>(::dlsym(driver, "cuInit"));
  const auto create_context = reinterpret_cast<PFN_cuCtxCreate_v3020>(::dlsym(driver, "cuCtxCreate_v2"));
  CUcontext context = nullptr;
  if (init(0) != CUDA_SUCCESS) ::_exit(1);
  if (option != "--no-context" && create_context(&context, 0, 0) != CUDA_SUCCESS) ::_exit(1);
  if (option == "--hold") {
    std::puts("ready");
    std::fflush(stdout);
    (void)std::getchar();
  }
  ::_exit(0);
}
