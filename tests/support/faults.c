/* Preloaded into a program, this numbers every call that changes the file system or sends to a
 * server, and can spoil one.
 *
 *   FAULT_LOG=FILE     append "call<TAB>path" for each
 *   FAULT_KILL_AT=N    die by SIGKILL at call N; a write is first half done
 *   FAULT_FULL_AT=N    from call N on, whatever needs space fails with ENOSPC
 *   FAULT_FAIL_AT=N    call N alone fails with EIO, or if it sends, cuts the connection
 *   FAULT_DENY=NAMES   these calls always fail with EPERM, as on a file system that lacks them
 *   FAULT_NFS=1        as between two NFS clients: a lock on a folder excludes nobody, and two
 *                      paths cannot be exchanged
 *
 * A close that fails also loses what was written, as it does over a quota on NFS. The program's
 * children are left alone. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#define REAL(name) ((__typeof__(&(name)))dlsym(RTLD_NEXT, #name))

enum Space { FREES_SPACE, NEEDS_SPACE };

static long calls;
static long kill_at;
static long full_at;
static long fail_at;
static long like_nfs;
static int log_fd = -1;
static const char* denied;
static pid_t owner;
static char unflushed[4096]; /* By descriptor. */

static long number(const char* name) {
  const char* text = getenv(name);
  return text != NULL ? atol(text) : 0;
}

__attribute__((constructor)) static void start(void) {
  owner = getpid();
  kill_at = number("FAULT_KILL_AT");
  full_at = number("FAULT_FULL_AT");
  fail_at = number("FAULT_FAIL_AT");
  like_nfs = number("FAULT_NFS");
  denied = getenv("FAULT_DENY");
  const char* log = getenv("FAULT_LOG");
  if (log != NULL) {
    log_fd =
        (int)syscall(SYS_openat, AT_FDCWD, log, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0644);
  }
  unsetenv("LD_PRELOAD");
}

/* Counts a call, and returns whether it may go ahead. `fd`, `data` and `size` are a write's. */
static int admit_write(const char* call, const char* path, enum Space space, int fd,
                       const void* data, size_t size) {
  if (getpid() != owner) {
    return 1;
  }
  const long n = __atomic_add_fetch(&calls, 1, __ATOMIC_SEQ_CST);
  if (log_fd >= 0) {
    char line[PATH_MAX + 32];
    snprintf(line, sizeof line, "%s\t%s\n", call, path);
    syscall(SYS_write, log_fd, line, strlen(line));
  }
  if (n == kill_at) {
    if (size > 1) {
      syscall(SYS_write, fd, data, size / 2);
    }
    kill(owner, SIGKILL);
  }
  if (denied != NULL && strstr(denied, call) != NULL) {
    errno = EPERM;
    return 0;
  }
  if (n == fail_at) {
    errno = EIO;
    return 0;
  }
  if (full_at > 0 && n >= full_at && space == NEEDS_SPACE) {
    errno = ENOSPC;
    return 0;
  }
  return 1;
}

static int admit(const char* call, const char* path, enum Space space) {
  return admit_write(call, path, space, -1, NULL, 0);
}

/* Pipes, sockets and the standard streams do not count. */
static int admit_descriptor(const char* call, int fd, const void* data, size_t size) {
  struct stat status;
  if (fd <= 2 || fstat(fd, &status) != 0 || !(S_ISREG(status.st_mode) || S_ISDIR(status.st_mode))) {
    return 1;
  }
  char name[32];
  char path[PATH_MAX] = "";
  snprintf(name, sizeof name, "/proc/self/fd/%d", fd);
  return readlink(name, path, sizeof path - 1) < 0 ||
         admit_write(call, path, size > 0 ? NEEDS_SPACE : FREES_SPACE, fd, data, size);
}

static int open_counted(const char* path, int flags, va_list rest) {
  const int creates = (flags & O_CREAT) != 0;
  const mode_t mode = creates || (flags & O_TMPFILE) == O_TMPFILE ? va_arg(rest, mode_t) : 0;
  if (creates && !admit("create", path, access(path, F_OK) == 0 ? FREES_SPACE : NEEDS_SPACE)) {
    return -1;
  }
  return openat(AT_FDCWD, path, flags, mode);
}

#define DEFINE_OPEN(name)                                                                          \
  int name(const char* path, int flags, ...) {                                                     \
    va_list rest;                                                                                  \
    va_start(rest, flags);                                                                         \
    const int fd = open_counted(path, flags, rest);                                                \
    va_end(rest);                                                                                  \
    return fd;                                                                                     \
  }

DEFINE_OPEN(open)
DEFINE_OPEN(open64)

ssize_t write(int fd, const void* data, size_t size) {
  if (fd >= 0 && fd < (int)sizeof unflushed) {
    unflushed[fd] = 1;
  }
  return admit_descriptor("write", fd, data, size) ? syscall(SYS_write, fd, data, size) : -1;
}

/* A killed process loses nothing that it wrote, so the log entry is all that a test needs. */
int fsync(int fd) { return admit_descriptor("fsync", fd, NULL, 0) ? 0 : -1; }

int close(int fd) {
  /* Only the first close after a write has anything to flush. */
  const int was_written = fd >= 0 && fd < (int)sizeof unflushed && unflushed[fd];
  if (was_written) {
    unflushed[fd] = 0;
  }
  const int admitted = !was_written || admit_descriptor("close", fd, "", 1);
  const int code = errno;
  if (!admitted) {
    syscall(SYS_ftruncate, fd, 0);
  }
  const int result = (int)syscall(SYS_close, fd);
  errno = admitted ? errno : code;
  return admitted ? result : -1;
}

ssize_t send(int fd, const void* data, size_t size, int flags) {
  if (admit_write("send", "", FREES_SPACE, fd, data, size)) {
    return sendto(fd, data, size, flags, NULL, 0);
  }
  sendto(fd, data, size / 2, flags, NULL, 0);
  shutdown(fd, SHUT_RDWR);
  errno = ECONNRESET;
  return -1;
}

int flock(int fd, int operation) {
  struct stat status;
  const int is_folder = fstat(fd, &status) == 0 && S_ISDIR(status.st_mode);
  return like_nfs && is_folder ? 0 : REAL(flock)(fd, operation);
}

int mkdir(const char* path, mode_t mode) {
  const enum Space space = access(path, F_OK) == 0 ? FREES_SPACE : NEEDS_SPACE;
  return admit("mkdir", path, space) ? REAL(mkdir)(path, mode) : -1;
}

int rename(const char* from, const char* to) {
  return admit("rename", to, FREES_SPACE) ? REAL(rename)(from, to) : -1;
}

int renameat2(int from_fd, const char* from, int to_fd, const char* to, unsigned flags) {
  if (like_nfs && flags != 0) {
    errno = EINVAL;
    return -1;
  }
  return admit("rename", to, FREES_SPACE) ? REAL(renameat2)(from_fd, from, to_fd, to, flags) : -1;
}

int linkat(int from_fd, const char* from, int to_fd, const char* to, int flags) {
  return admit("hardlink", to, NEEDS_SPACE) ? REAL(linkat)(from_fd, from, to_fd, to, flags) : -1;
}

int link(const char* from, const char* to) { return linkat(AT_FDCWD, from, AT_FDCWD, to, 0); }

int symlink(const char* target, const char* path) {
  return admit("symlink", path, NEEDS_SPACE) ? REAL(symlink)(target, path) : -1;
}

int unlinkat(int fd, const char* path, int flags) {
  return admit("remove", path, FREES_SPACE) ? REAL(unlinkat)(fd, path, flags) : -1;
}

int unlink(const char* path) { return unlinkat(AT_FDCWD, path, 0); }

int rmdir(const char* path) { return unlinkat(AT_FDCWD, path, AT_REMOVEDIR); }

int remove(const char* path) {
  return admit("remove", path, FREES_SPACE) ? REAL(remove)(path) : -1;
}
