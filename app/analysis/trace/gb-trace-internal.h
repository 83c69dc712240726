/* gb-trace-internal.h: what the rest of the engine builds on a trace. */
#pragma once

#include "analysis/trace/gb-trace.h"

#define gb_trace_string(self, id) gb_catalog_string (gb_trace_get_catalog (self), id)
#define gb_trace_intern(self, text)                                                                \
  gb_strings_intern (gb_trace_get_catalog (self)->strings, text, -1)

const GbTraceOptions *gb_trace_get_options (GbTrace *self);

/* Strings, both 0 for process 0. */
typedef struct
{
  guint32 label; /* "name (pid)" */
  guint32 name;
} GbProcessNames;

const GbProcessNames *gb_trace_get_process_names (GbTrace *self, guint32 process);

/* Something that follows from a trace, such as its tree of stacks.  The module that knows how to
 * make it declares one of these statically, and the trace keeps the result under its address. */
typedef struct
{
  gpointer (*make) (GbTrace *trace); /* never returns NULL; may derive other things */
  GDestroyNotify free;
} GbDerivation;

/* Makes it on the first call, while other threads that want it wait.  It lasts as long as @self. */
gpointer gb_trace_derive (GbTrace *self, const GbDerivation *derivation);
gboolean gb_trace_has_derived (GbTrace *self, const GbDerivation *derivation);
