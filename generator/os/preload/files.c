/* Stands in for libc's functions that take a path. Each calls the real one and records the outcome.
   libc's calls of its own functions do not come here, so every way in needs a wrapper. */
#define _GNU_SOURCE
#include "recorder.h"
#include "wrap.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

static int opened(int folder, const char* path, int flags, int fd) {
  enum cupack_event_kind kind = CUPACK_EVENT_READ;
  if ((flags & O_PATH) != 0 || (flags & O_TMPFILE) == O_TMPFILE) {
    kind = CUPACK_EVENT_TEST;
  } else if ((flags & (O_TRUNC | O_EXCL)) != 0) {
    kind = CUPACK_EVENT_CREATE;
  } else if ((flags & O_ACCMODE) != O_RDONLY) {
    kind = CUPACK_EVENT_MODIFY;
  }
  if (kind == CUPACK_EVENT_MODIFY && (flags & O_ACCMODE) == O_RDWR) {
    record_access(CUPACK_EVENT_READ, folder, path, fd >= 0, fd, NULL);
  }
  record_access(kind, folder, path, fd >= 0, fd, NULL);
  return fd;
}

/* The mode is passed on whether it was given or not, as libc itself does. */
#define WRAP_OPEN(name, name_at)                                                                   \
  WRAPPER(int, name, (const char* path, int flags, ...)) {                                         \
    va_list rest;                                                                                  \
    va_start(rest, flags);                                                                         \
    const unsigned mode = va_arg(rest, unsigned);                                                  \
    va_end(rest);                                                                                  \
    return opened(AT_FDCWD, path, flags, NEXT(name)(path, flags, mode));                           \
  }                                                                                                \
  WRAPPER(int, name_at, (int folder, const char* path, int flags, ...)) {                          \
    va_list rest;                                                                                  \
    va_start(rest, flags);                                                                         \
    const unsigned mode = va_arg(rest, unsigned);                                                  \
    va_end(rest);                                                                                  \
    return opened(folder, path, flags, NEXT(name_at)(folder, path, flags, mode));                  \
  }
WRAP_OPEN(open, openat)
WRAP_OPEN(open64, openat64)

/* What _FORTIFY_SOURCE turns those into. */
#define WRAP_FORTIFIED_OPEN(name, name_at)                                                         \
  WRAPPER(int, name, (const char* path, int flags)) {                                              \
    return opened(AT_FDCWD, path, flags, NEXT(name)(path, flags));                                 \
  }                                                                                                \
  WRAPPER(int, name_at, (int folder, const char* path, int flags)) {                               \
    return opened(folder, path, flags, NEXT(name_at)(folder, path, flags));                        \
  }
WRAP_FORTIFIED_OPEN(__open_2, __openat_2)
WRAP_FORTIFIED_OPEN(__open64_2, __openat64_2)

static FILE* opened_stream(const char* path, const char* mode, FILE* stream) {
  const int access = strchr(mode, '+') != NULL ? O_RDWR : mode[0] == 'r' ? O_RDONLY : O_WRONLY;
  opened(AT_FDCWD, path, access | (mode[0] == 'w' ? O_TRUNC : 0),
         stream != NULL ? fileno(stream) : -1);
  return stream;
}

#define WRAP_FOPEN(name, name_again)                                                               \
  WRAPPER(FILE*, name, (const char* path, const char* mode)) {                                     \
    return opened_stream(path, mode, NEXT(name)(path, mode));                                      \
  }                                                                                                \
  WRAPPER(FILE*, name_again, (const char* path, const char* mode, FILE* stream)) {                 \
    return opened_stream(path, mode, NEXT(name_again)(path, mode, stream));                        \
  }
WRAP_FOPEN(fopen, freopen)
WRAP_FOPEN(fopen64, freopen64)

#define WRAP_MKSTEMP(name, name_with_suffix)                                                       \
  WRAPPER(int, name, (char* path)) { return opened(AT_FDCWD, path, O_EXCL, NEXT(name)(path)); }    \
  WRAPPER(int, name_with_suffix, (char* path, int suffix)) {                                       \
    return opened(AT_FDCWD, path, O_EXCL, NEXT(name_with_suffix)(path, suffix));                   \
  }
WRAP_MKSTEMP(mkstemp, mkstemps)
WRAP_MKSTEMP(mkstemp64, mkstemps64)

/* Reads the link for itself, since the caller's buffer may be too short for the whole target. */
static void record_link(int folder, const char* path) {
  const int saved = errno;
  char target[PATH_MAX];
  const long length = syscall(SYS_readlinkat, folder, path, target, sizeof target - 1);
  target[length > 0 ? length : 0] = '\0';
  record_access(CUPACK_EVENT_READ_LINK, folder, path, length >= 0, -1, target);
  errno = saved;
}

static int tested(int folder, const char* path, int flags, int result) {
  if ((flags & AT_SYMLINK_NOFOLLOW) != 0) {
    record_link(folder, path);
  }
  record_access(CUPACK_EVENT_TEST, folder, path, result == 0, -1, NULL);
  return result;
}

/* Programs built for glibc before 2.33 call the "x" forms, which later ones hide from dlsym(), and
   the others are missing from earlier ones. All of them are this system call. */
#define STAT(name, folder, flags, ...)                                                             \
  tested(folder, path, flags,                                                                      \
         NEXT(name) != NULL ? NEXT(name)(__VA_ARGS__)                                              \
                            : (int)syscall(SYS_newfstatat, folder, path, out, flags))
#define WRAP_STAT(name, x_name, flags)                                                             \
  WRAPPER(int, name, (const char* path, void* out)) {                                              \
    return STAT(name, AT_FDCWD, flags, path, out);                                                 \
  }                                                                                                \
  WRAPPER(int, x_name, (int version, const char* path, void* out)) {                               \
    return STAT(x_name, AT_FDCWD, flags, version, path, out);                                      \
  }
WRAP_STAT(stat, __xstat, 0)
WRAP_STAT(stat64, __xstat64, 0)
WRAP_STAT(lstat, __lxstat, AT_SYMLINK_NOFOLLOW)
WRAP_STAT(lstat64, __lxstat64, AT_SYMLINK_NOFOLLOW)

#define WRAP_STAT_AT(name, x_name)                                                                 \
  WRAPPER(int, name, (int folder, const char* path, void* out, int flags)) {                       \
    return STAT(name, folder, flags, folder, path, out, flags);                                    \
  }                                                                                                \
  WRAPPER(int, x_name, (int version, int folder, const char* path, void* out, int flags)) {        \
    return STAT(x_name, folder, flags, version, folder, path, out, flags);                         \
  }
WRAP_STAT_AT(fstatat, __fxstatat)
WRAP_STAT_AT(fstatat64, __fxstatat64)

WRAPPER(int, statx, (int folder, const char* path, int flags, unsigned mask, void* out)) {
  return tested(folder, path, flags, NEXT(statx)(folder, path, flags, mask, out));
}

WRAPPER(int, chdir, (const char* path)) { return tested(AT_FDCWD, path, 0, NEXT(chdir)(path)); }

static int accessed(int folder, const char* path, int mode, int result) {
  record_access((mode & X_OK) != 0 ? CUPACK_EVENT_TEST_PROGRAM : CUPACK_EVENT_TEST, folder, path,
                result == 0, -1, NULL);
  return result;
}

#define WRAP_ACCESS(name)                                                                          \
  WRAPPER(int, name, (const char* path, int mode)) {                                               \
    return accessed(AT_FDCWD, path, mode, NEXT(name)(path, mode));                                 \
  }
WRAP_ACCESS(access)
WRAP_ACCESS(eaccess)
WRAP_ACCESS(euidaccess)

WRAPPER(int, faccessat, (int folder, const char* path, int mode, int flags)) {
  return accessed(folder, path, mode, NEXT(faccessat)(folder, path, mode, flags));
}

static char* resolved(const char* path, char* result) {
  record_access(CUPACK_EVENT_REAL_PATH, AT_FDCWD, path, result != NULL, -1, result);
  return result;
}

WRAPPER(char*, realpath, (const char* path, char* out)) {
  return resolved(path, NEXT(realpath)(path, out));
}

WRAPPER(char*, __realpath_chk, (const char* path, char* out, size_t size)) {
  return resolved(path, NEXT(__realpath_chk)(path, out, size));
}

WRAPPER(char*, canonicalize_file_name, (const char* path)) {
  return resolved(path, NEXT(canonicalize_file_name)(path));
}

WRAPPER(ssize_t, readlink, (const char* path, char* out, size_t size)) {
  record_link(AT_FDCWD, path);
  return NEXT(readlink)(path, out, size);
}

WRAPPER(ssize_t, __readlink_chk, (const char* path, char* out, size_t size, size_t room)) {
  record_link(AT_FDCWD, path);
  return NEXT(__readlink_chk)(path, out, size, room);
}

WRAPPER(ssize_t, readlinkat, (int folder, const char* path, char* out, size_t size)) {
  record_link(folder, path);
  return NEXT(readlinkat)(folder, path, out, size);
}

WRAPPER(ssize_t, __readlinkat_chk,
        (int folder, const char* path, char* out, size_t size, size_t room)) {
  record_link(folder, path);
  return NEXT(__readlinkat_chk)(folder, path, out, size, room);
}

WRAPPER(DIR*, opendir, (const char* path)) {
  DIR* stream = NEXT(opendir)(path);
  record_access(CUPACK_EVENT_LIST, AT_FDCWD, path, stream != NULL, -1, NULL);
  return stream;
}

WRAPPER(DIR*, fdopendir, (int folder)) {
  record_access(CUPACK_EVENT_LIST, folder, "", 1, folder, NULL);
  return NEXT(fdopendir)(folder);
}

/* A pattern with wildcards in its last part alone needs one folder's names. */
static void record_glob(const char* pattern) {
  const char* slash = strrchr(pattern, '/');
  const size_t length = slash != NULL ? (size_t)(slash - pattern) + 1 : 0;
  char folder[PATH_MAX] = ".";
  if (length >= sizeof folder || strcspn(pattern, "*?[{~\\") < length) {
    record(CUPACK_EVENT_BLIND, "a program searched for folders by a pattern");
    return;
  }
  if (length > 0) {
    memcpy(folder, pattern, length);
    folder[length] = '\0';
  }
  record_access(CUPACK_EVENT_LIST, AT_FDCWD, folder, 1, -1, NULL);
}

#define WRAP_LISTING(scan, match, walk)                                                            \
  WRAPPER(int, scan, (const char* path, void* out, void* filter, void* compare)) {                 \
    const int count = NEXT(scan)(path, out, filter, compare);                                      \
    record_access(CUPACK_EVENT_LIST, AT_FDCWD, path, count >= 0, -1, NULL);                        \
    return count;                                                                                  \
  }                                                                                                \
  WRAPPER(int, match, (const char* pattern, int flags, void* on_error, void* out)) {               \
    record_glob(pattern);                                                                          \
    return NEXT(match)(pattern, flags, on_error, out);                                             \
  }                                                                                                \
  WRAPPER(int, walk, (const char* path, void* visit, int descriptors, int flags)) {                \
    record(CUPACK_EVENT_BLIND, "a program walked a tree of folders");                              \
    return NEXT(walk)(path, visit, descriptors, flags);                                            \
  }
WRAP_LISTING(scandir, glob, nftw)
WRAP_LISTING(scandir64, glob64, nftw64)
