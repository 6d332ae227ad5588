/* A library that carries its kernels within itself, and needs nothing of cupack's to run. */
#include "demo_images.h"

const char* demo_settings(void);

/* What a real library would give to cuModuleLoadData. */
const void* mine_image(size_t* size) {
  *size = scale_fatbin_size;
  return scale_fatbin;
}

const char* mine_settings(void) { return demo_settings(); }
