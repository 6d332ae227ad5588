/* Stands in for libc's functions that start a program or hand work to one. Every start is recorded,
   and so is every program that the observer finds itself in. If the two lists differ, a program was
   static, set-user-ID or given a clean environment, and nobody knows what it read. */
#define _GNU_SOURCE
#include "recorder.h"
#include "wrap.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <paths.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

typedef char* const* words;

/* Returns whether the program can be run. */
static int test_program(const char* path) {
  const int saved = errno;
  const int runs = syscall(SYS_faccessat, AT_FDCWD, path, X_OK) == 0;
  record_access(CUPACK_EVENT_TEST_PROGRAM, AT_FDCWD, path, runs, -1, NULL);
  errno = saved;
  return runs;
}

/* Repeats the search of PATH that libc is about to make out of our sight. */
static void search_path(const char* name, char path[PATH_MAX]) {
  const char* folder = variable("PATH");
  for (folder = folder != NULL ? folder : "/bin:/usr/bin";; ++folder) {
    const int length = (int)strcspn(folder, ":");
    snprintf(path, PATH_MAX, "%.*s%s%s", length, folder, length > 0 ? "/" : "", name);
    folder += length;
    if (test_program(path) || *folder == '\0') {
      return;
    }
  }
}

enum lookup { AS_GIVEN, ON_PATH };

/* Gives the path by which the kernel will be asked for the program. */
static void starting(const char* program, enum lookup lookup, char path[PATH_MAX]) {
  if (lookup == ON_PATH && strchr(program, '/') == NULL) {
    search_path(program, path);
  } else {
    snprintf(path, PATH_MAX, "%s", program);
    test_program(path);
  }
  record(CUPACK_EVENT_STARTING, path);
}

/* exec returns only when it fails, and posix_spawn then returns something other than 0. */
static int failed_unless_zero(const char* path, int result) {
  if (result != 0) {
    record(CUPACK_EVENT_START_FAILED, path);
  }
  return result;
}

#define WRAP_EXEC(name, name_with_environment, name_with_list, lookup)                             \
  WRAPPER(int, name, (const char* program, words arguments)) {                                     \
    char path[PATH_MAX];                                                                           \
    starting(program, lookup, path);                                                               \
    return failed_unless_zero(path, NEXT(name)(program, arguments));                               \
  }                                                                                                \
  WRAPPER(int, name_with_environment, (const char* program, words arguments, words variables)) {   \
    char path[PATH_MAX];                                                                           \
    starting(program, lookup, path);                                                               \
    return failed_unless_zero(path, NEXT(name_with_environment)(program, arguments, variables));   \
  }                                                                                                \
  WRAPPER(int, name_with_list, (const char* program, char* first, ...)) {                          \
    va_list rest;                                                                                  \
    va_start(rest, first);                                                                         \
    const int result = exec_list(wrapped_##name_with_environment, program, first, rest, 0);        \
    va_end(rest);                                                                                  \
    return result;                                                                                 \
  }

/* `rest` ends in a null pointer, and after that in the environment if `has_environment`. */
static int exec_list(int (*exec)(const char*, words, words), const char* program, char* first,
                     va_list rest, int has_environment) {
  va_list counted;
  va_copy(counted, rest);
  size_t count = 1;
  for (const char* word = first; word != NULL; word = va_arg(counted, char*)) {
    ++count;
  }
  va_end(counted);
  char* arguments[count];
  arguments[0] = first;
  for (size_t i = 1; i < count; ++i) {
    arguments[i] = va_arg(rest, char*);
  }
  return exec(program, arguments, has_environment ? va_arg(rest, words) : environ);
}

WRAP_EXEC(execv, execve, execl, AS_GIVEN)
WRAP_EXEC(execvp, execvpe, execlp, ON_PATH)

WRAPPER(int, execle, (const char* program, char* first, ...)) {
  va_list rest;
  va_start(rest, first);
  const int result = exec_list(wrapped_execve, program, first, rest, 1);
  va_end(rest);
  return result;
}

WRAPPER(int, fexecve, (int program, words arguments, words variables)) {
  record(CUPACK_EVENT_BLIND, "a program started another by its descriptor");
  return NEXT(fexecve)(program, arguments, variables);
}

WRAPPER(int, execveat,
        (int folder, const char* program, words arguments, words variables, int flags)) {
  record(CUPACK_EVENT_BLIND, "a program started another by its descriptor");
  return NEXT(execveat)(folder, program, arguments, variables, flags);
}

#define WRAP_SPAWN(name, lookup)                                                                   \
  WRAPPER(int, name,                                                                               \
          (void* child, const char* program, void* actions, void* attributes, words arguments,     \
           words variables)) {                                                                     \
    char path[PATH_MAX];                                                                           \
    starting(program, lookup, path);                                                               \
    return failed_unless_zero(                                                                     \
        path, NEXT(name)(child, program, actions, attributes, arguments, variables));              \
  }
WRAP_SPAWN(posix_spawn, AS_GIVEN)
WRAP_SPAWN(posix_spawnp, ON_PATH)

/* libc opens this file for the new program, out of our sight. */
WRAPPER(int, posix_spawn_file_actions_addopen,
        (void* actions, int descriptor, const char* path, int flags, unsigned mode)) {
  if ((flags & O_ACCMODE) != O_WRONLY) {
    record_access(CUPACK_EVENT_READ, AT_FDCWD, path, 1, -1, NULL);
  }
  return NEXT(posix_spawn_file_actions_addopen)(actions, descriptor, path, flags, mode);
}

/* These two start a shell. */
WRAPPER(int, system, (const char* command)) {
  record(CUPACK_EVENT_STARTING, _PATH_BSHELL);
  return NEXT(system)(command);
}

WRAPPER(FILE*, popen, (const char* command, const char* mode)) {
  record(CUPACK_EVENT_STARTING, _PATH_BSHELL);
  return NEXT(popen)(command, mode);
}

WRAPPER(int, connect, (int socket, const void* address, unsigned length)) {
  const int result = NEXT(connect)(socket, address, length);
  if (result == 0 || errno == EINPROGRESS) {
    record(CUPACK_EVENT_BLIND, "a program talked to a daemon or a server");
  }
  return result;
}
