/* How a function of libc's is stood in for. */
#ifndef CUPACK_WRAP_H
#define CUPACK_WRAP_H

#include <dlfcn.h>

/* Begins the definition of the function that programs get in place of libc's `name`. It has another
   name in C, because libc's headers declare some of these as aliases or inline functions. */
#define WRAPPER(result, name, parameters)                                                          \
  __attribute__((visibility("default"))) result wrapped_##name parameters __asm__(#name);          \
  result wrapped_##name parameters

/* The function that a wrapper stands in for: libc's, or that of a library preloaded after ours. */
#define NEXT(name)                                                                                 \
  (__extension__({                                                                                 \
    static void* next;                                                                             \
    if (next == NULL) {                                                                            \
      next = dlsym(RTLD_NEXT, #name);                                                              \
    }                                                                                              \
    (__typeof__(&wrapped_##name))next;                                                             \
  }))

#endif
