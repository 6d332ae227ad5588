/* Writes events to the log. It may be called from any thread, from a signal handler and after
   vfork(), so it takes no lock, allocates nothing, and leaves errno as it was. */
#ifndef CUPACK_RECORDER_H
#define CUPACK_RECORDER_H

#include "event_log.h"

/* An event without a path. `text` may be null. */
void record(enum cupack_event_kind kind, const char* text);

/* A call on `path`, which may be relative to the descriptor `folder`, has just returned. If it
   failed, errno says why. `opened` is the descriptor that it gave, or -1. */
void record_access(enum cupack_event_kind kind, int folder, const char* path, int succeeded,
                   int opened, const char* text);

/* As getenv(), which some programs replace with their own. */
const char* variable(const char* name);

#endif
