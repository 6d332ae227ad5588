/* Launches a bundled kernel from C, with the driver API.
 *
 *   cc softmax.c $(pkg-config --cflags --libs libcupack) -I$CUDA_HOME/include -lcuda
 *   ./a.out cupack-kernels RWQ...        (a name or a folder, and the publisher's key)
 */
#include <cuda.h>
#include <cupack.h>
#include <stdio.h>
#include <stdlib.h>

static void check(CUresult result) {
  if (result != CUDA_SUCCESS) {
    fprintf(stderr, "CUDA error %d\n", (int)result);
    exit(1);
  }
}

static void print_softmax(CUkernel kernel) {
  float row[] = {1, 2, 3, 4};
  int columns = 4;
  CUdevice device;
  CUcontext context;
  CUdeviceptr values;
  void* arguments[] = {&values, &values, &columns};

  check(cuInit(0));
  check(cuDeviceGet(&device, 0));
  check(cuDevicePrimaryCtxRetain(&context, device));
  check(cuCtxSetCurrent(context));
  check(cuMemAlloc(&values, sizeof row));
  check(cuMemcpyHtoD(values, row, sizeof row));
  check(cuLaunchKernel((CUfunction)kernel, 1, 1, 1, 32, 1, 1, 0, NULL, arguments, NULL));
  check(cuMemcpyDtoH(row, values, sizeof row));
  check(cuMemFree(values));
  check(cuDevicePrimaryCtxRelease(device));
  printf("%.3f %.3f %.3f %.3f\n", row[0], row[1], row[2], row[3]);
}

int main(int count, char** words) {
  const uint64_t abi = 1;
  cupack_open_options options = {0};
  cupack_package* package = NULL;
  cupack_error* error = NULL;
  CUkernel kernel;

  if (count != 3) {
    fprintf(stderr, "usage: %s PACKAGE KEY\n", words[0]);
    return 2;
  }
  options.struct_size = sizeof options;
  options.keys = (const char* const*)&words[2];
  options.key_count = 1;
  options.name = "cupack-kernels";
  options.abi = &abi;
  if (cupack_open(words[1], &options, &package, &error) != CUPACK_OK ||
      cupack_kernel(package, "softmax", "softmax_f32", 0, &kernel, &error) != CUPACK_OK) {
    fprintf(stderr, "%s\n", cupack_error_message(error));
    cupack_error_free(error);
    cupack_close(package);
    return 1;
  }
  print_softmax(kernel);
  cupack_close(package);
  return 0;
}
