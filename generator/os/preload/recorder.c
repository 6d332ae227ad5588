/* Only system calls are used here, since libc's functions of the same names are the wrapped ones.
 */
#define _GNU_SOURCE
#include "recorder.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

static struct cupack_event_log* shared_log;
static uint64_t capacity;
static int tried_to_map;

const char* variable(const char* name) {
  const size_t length = strlen(name);
  for (char** entry = environ; entry != NULL && *entry != NULL; ++entry) {
    if (strncmp(*entry, name, length) == 0 && (*entry)[length] == '=') {
      return *entry + length + 1;
    }
  }
  return NULL;
}

/* On first use, since other libraries' constructors may run before ours. The descriptor is closed
   at once, so the program can do what it likes with its own. */
static int have_log(void) {
  if (!tried_to_map) {
    tried_to_map = 1;
    const char* path = variable(CUPACK_EVENT_LOG_VARIABLE);
    const long fd = path != NULL ? syscall(SYS_openat, AT_FDCWD, path, O_RDWR | O_CLOEXEC) : -1;
    /* Only a memfd has seals. A daemon may outlive cupack, and the path then be another file. */
    if (fd >= 0 && syscall(SYS_fcntl, fd, F_GET_SEALS) == (F_SEAL_SHRINK | F_SEAL_GROW)) {
      const off_t size = lseek((int)fd, 0, SEEK_END);
      void* memory = mmap(NULL, (size_t)size, PROT_READ | PROT_WRITE, MAP_SHARED, (int)fd, 0);
      if (memory != MAP_FAILED) {
        capacity = (uint64_t)size - sizeof *shared_log;
        shared_log = memory;
      }
    }
    if (fd >= 0) {
      syscall(SYS_close, fd);
    }
  }
  return shared_log != NULL;
}

static void append(struct cupack_event event, const char* folder, const char* path,
                   const char* text) {
  const size_t strings = strlen(folder) + strlen(path) + strlen(text) + 3;
  const uint32_t length = (uint32_t)((sizeof event + strings + 7) & ~(size_t)7);
  const uint64_t offset = __atomic_fetch_add(&shared_log->used, length, __ATOMIC_RELAXED);
  if (offset + length > capacity) {
    return;
  }
  struct cupack_event* slot = (struct cupack_event*)((char*)(shared_log + 1) + offset);
  *slot = event;
  char* end = stpcpy((char*)(slot + 1), folder);
  if (*folder != '\0' && *path != '\0' && end[-1] != '/') {
    *end++ = '/';
  }
  stpcpy(stpcpy(end, path) + 1, text);
  __atomic_store_n(&slot->length, length, __ATOMIC_RELEASE);
}

void record(enum cupack_event_kind kind, const char* text) {
  const int saved = errno;
  if (have_log()) {
    append((struct cupack_event){.kind = (uint16_t)kind}, "", "", text != NULL ? text : "");
  }
  errno = saved;
}

static int read_link(const char* link, char target[PATH_MAX]) {
  const long length = syscall(SYS_readlinkat, AT_FDCWD, link, target, PATH_MAX - 1);
  target[length > 0 ? length : 0] = '\0';
  return target[0] == '/';
}

static int find_folder(int descriptor, char path[PATH_MAX]) {
  if (descriptor == AT_FDCWD) {
    return syscall(SYS_getcwd, path, PATH_MAX) > 0 && path[0] == '/';
  }
  char link[32];
  snprintf(link, sizeof link, "/proc/self/fd/%d", descriptor);
  return read_link(link, path);
}

static int64_t nanoseconds(struct timespec time) {
  return (int64_t)time.tv_sec * 1000000000 + time.tv_nsec;
}

void record_access(enum cupack_event_kind kind, int folder, const char* path, int succeeded,
                   int opened, const char* text) {
  const int saved = errno;
  /* An empty path names no file, or else a descriptor whose opening was recorded. */
  if (path == NULL || (*path == '\0' && opened < 0) || !have_log()) {
    errno = saved;
    return;
  }
  struct cupack_event event = {.kind = (uint16_t)kind, .succeeded = (uint16_t)succeeded};
  const int absent = !succeeded && (saved == ENOENT || saved == ENOTDIR);
  struct stat found;
  if (!absent && (opened >= 0 ? syscall(SYS_fstat, opened, &found)
                              : syscall(SYS_newfstatat, folder, path, &found, 0)) == 0) {
    event.mode = found.st_mode;
    event.inode = found.st_ino;
    event.size = (uint64_t)found.st_size;
    event.modified_ns = nanoseconds(found.st_mtim);
    event.changed_ns = nanoseconds(found.st_ctim);
  } else if (!absent && errno == ELOOP) {
    event.mode = S_IFLNK;
  }
  char start[PATH_MAX];
  start[0] = '\0';
  if (*path == '/' || find_folder(folder, start)) {
    append(event, start, path, text != NULL ? text : "");
  } else {
    record(CUPACK_EVENT_BLIND, "a program worked in a folder that has no path");
  }
  errno = saved;
}

/* For a script these are two files. Neither was opened through libc. */
__attribute__((constructor)) static void announce(void) {
  const int saved = errno;
  const char* as_named = (const char*)getauxval(AT_EXECFN);
  char running[PATH_MAX];
  struct stat named;
  struct stat actual;
  record(CUPACK_EVENT_STARTED, as_named);
  record_access(CUPACK_EVENT_RUN, AT_FDCWD, as_named, 1, -1, NULL);
  if (read_link("/proc/self/exe", running) &&
      (syscall(SYS_newfstatat, AT_FDCWD, as_named, &named, 0) != 0 ||
       syscall(SYS_newfstatat, AT_FDCWD, "/proc/self/exe", &actual, 0) != 0 ||
       named.st_ino != actual.st_ino)) {
    record_access(CUPACK_EVENT_RUN, AT_FDCWD, running, 1, -1, NULL);
  }
  errno = saved;
}
