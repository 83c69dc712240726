/* gb-host.h: a running process that the recorder is to enter, as it looks from outside. */
#pragma once

#include "base/gb-error.h"
#include "record/snapshot/gb-mapping.h"

typedef struct
{
  GPid pid;
  int memory; /* its /proc/PID/mem, which keeps to that program even if the pid is used again */
  char *program;

  /* Addresses in its glibc. */
  guint64 dlopen;
  guint64 syscall;
  guint64 sigreturn;
  gint64 errno_offset; /* from a thread's pointer */
} GbHost;

/* Fails with the reason, and what would help, if it cannot be attached to. */
GbHost *gb_host_new (GPid pid, GError **error);
void gb_host_free (GbHost *self);

/* These work on code too. */
gboolean gb_host_read (GbHost *self, guint64 address, void *bytes, gsize length);
gboolean gb_host_write (GbHost *self, guint64 address, const void *bytes, gsize length);

/* Its GbMappings now, by address; none if it has gone. */
GArray *gb_host_list_mappings (GbHost *self);
const GbMapping *gb_mappings_find (const GArray *mappings, guint64 address);

/* The address of the function @name in the module whose file is called @file, or 0.  Sets *@id to
 * that module's build id, or to NULL if it is not loaded. */
guint64 gb_host_find_function (GbHost *self, const char *file, const char *name, GBytes **id);

/* Fails if a seccomp filter on @tid, which is stopped, may forbid what attaching needs.  Sets
 * *@denied to the library's other calls that it forbids. */
gboolean gb_host_check_sandbox (GbHost *self, GPid tid, guint64 *denied, GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GbHost, gb_host_free)
