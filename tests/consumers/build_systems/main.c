/* Lists the kernel modules that were built into this program. It needs no GPU. */
#include "demo_config.h"
#include "demo_embed.h"

#include <stdio.h>

#if !DEMO_HAS_TUNING
#error "this program needs the tuning module"
#endif

int demo_block_size(void);

int main(void) {
  const cupack_open_options options = {.struct_size = sizeof options, .allow_unsigned = 1};
  cupack_package* package = NULL;
  cupack_error* error = NULL;
  cupack_status status = cupack_open_embedded(&demo_embedded, &options, &package, &error);
  for (size_t i = 0; status == CUPACK_OK && cupack_module_name(package, i) != NULL; ++i) {
    const char* module = cupack_module_name(package, i);
    const void* image = NULL;
    const char* target = NULL;
    status = cupack_image(package, module, 86, 0, &image, NULL, &target, &error);
    if (status == CUPACK_OK) {
      printf("%s: %s\n", module, target);
    }
  }
  if (status != CUPACK_OK) {
    fprintf(stderr, "%s\n", cupack_error_message(error));
  }
  printf("block size: %d\n", demo_block_size());
  cupack_error_free(error);
  cupack_close(package);
  return status == CUPACK_OK ? 0 : 1;
}
