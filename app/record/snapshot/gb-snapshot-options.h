/* gb-snapshot-options.h: what a snapshot is to hold. */
#pragma once

#include <glib.h>

typedef struct
{
  const char *name;    /* shown in the snapshot column; NULL to have it numbered */
  const guint32 *pids; /* with none, the whole machine */
  guint n_pids;
  const char *proc; /* NULL for /proc; sysfs is looked for beside it */

  /* Mappings whose name contains one of these are left out.  NULL-terminated, or NULL. */
  const char *const *ignored;
} GbSnapshotOptions;
