/* gb-safe-moment.h: finds a thread that holds none of the locks that dlopen() takes. */
#pragma once

#include "record/attach/gb-borrowed-thread.h"
#include "record/scan/gb-freeze.h"

typedef struct
{
  GPid tid;
  GbFreeze *freeze; /* of that thread alone */
  GbBorrowedThread *thread;
} GbSafeMoment;

/* Tries for a few seconds.  The other threads run throughout. */
gboolean gb_safe_moment_await (GbSafeMoment *self, GbHost *host, GCancellable *cancellable,
                               GError **error);

/* Lets the thread go on. */
void gb_safe_moment_end (GbSafeMoment *self);
