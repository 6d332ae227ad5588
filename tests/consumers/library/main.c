/* Saves the library's kernel image to a file, and says how its host code was compiled. */
#include <stdio.h>

const void* mine_image(size_t* size);
const char* mine_settings(void);

int main(int argc, char** argv) {
  FILE* file = argc == 2 ? fopen(argv[1], "wb") : NULL;
  if (file == NULL) {
    return 1;
  }
  size_t size = 0;
  const void* image = mine_image(&size);
  fwrite(image, 1, size, file);
  puts(mine_settings());
  return fclose(file) == 0 ? 0 : 1;
}
