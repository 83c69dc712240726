/* gb-roots.h: the parts of a stopped process from which its blocks are reached. */
#pragma once

#include "record/scan/gb-freeze.h"
#include "record/scan/gb-remote.h"
#include "record/scan/gb-symbol-cache.h"

typedef enum
{
  GB_ROOT_GLOBALS,
  GB_ROOT_MAPPING,
  GB_ROOT_STORAGE, /* a thread's own variables */
  GB_ROOT_STACK,
  GB_ROOT_DIRECTORY, /* the C library's word that points into a thread's table of storage */
} GbRootKind;

/* The values of a span of roots. */
enum
{
  GB_ROOT_KIND,
  GB_ROOT_NAME, /* an index into the names; globals have none */
  GB_ROOT_IS_PRIVATE,
};

typedef struct
{
  GbRangeMap *spans;  /* blocks may lie inside them, and are no part of them */
  GPtrArray *names;   /* the first are those of the threads' stacks, in the threads' order */
  GbRangeMap *frozen; /* what files have mapped and nobody may write, where vtables are */
} GbRoots;

/* @folder is that of one of the @threads of process @pid, in /proc. */
GbRoots *gb_roots_new (const char *folder, guint32 pid, const GArray *threads,
                       const GbScanSubject *subject, GbRemote *remote, GbSymbolCache *symbols,
                       GError **error);
void gb_roots_free (GbRoots *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GbRoots, gb_roots_free)
