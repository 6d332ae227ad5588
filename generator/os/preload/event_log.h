/* The memory that observed processes share with cupack: a header, and then events end to end. */
#ifndef CUPACK_EVENT_LOG_H
#define CUPACK_EVENT_LOG_H

#include <stdint.h>

/* Holds the path of the file to map. */
#define CUPACK_EVENT_LOG_VARIABLE "CUPACK_EVENT_LOG"

enum cupack_event_kind {
  CUPACK_EVENT_READ,         /* Opened, to be read. */
  CUPACK_EVENT_TEST,         /* Asked whether it is there, or what it is. */
  CUPACK_EVENT_TEST_PROGRAM, /* Asked whether it can be run. */
  CUPACK_EVENT_REAL_PATH,    /* Resolved; the text is the result. */
  CUPACK_EVENT_READ_LINK,    /* Asked where it points; the text is the answer, if it is a link. */
  CUPACK_EVENT_LIST,
  CUPACK_EVENT_CREATE, /* Opened in a way that discards whatever it held. */
  CUPACK_EVENT_MODIFY, /* Opened for writing in any other way. */
  CUPACK_EVENT_RUN,    /* The program of a process that has just started, or its interpreter. */
  /* The rest have no path. The text of the first three is the program, as exec was given it. */
  CUPACK_EVENT_STARTING,     /* A program is about to be started. */
  CUPACK_EVENT_START_FAILED, /* It could not be. */
  CUPACK_EVENT_STARTED,      /* The observer was loaded into a new program. */
  CUPACK_EVENT_BLIND         /* Something happened that cannot be followed; the text says what. */
};

struct cupack_event_log {
  uint64_t used; /* Bytes reserved for events. More than there is room for if some were lost. */
};

/* An absolute path and a text follow, each with a NUL, and padding to a multiple of 8 bytes. */
struct cupack_event {
  uint32_t length; /* With all that follows. Written last, so 0 means that the writer died. */
  uint16_t kind;
  uint16_t succeeded;
  /* What was at the path, through links. All 0 if nothing was; a loop of links is S_IFLNK. */
  uint64_t mode;
  uint64_t inode;
  uint64_t size;
  int64_t modified_ns;
  int64_t changed_ns;
};

#endif
