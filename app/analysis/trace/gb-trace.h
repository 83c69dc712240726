/* gb-trace.h: a store as queries see it, with names for its frames.
 *
 * A trace never changes, is reference-counted and may be queried from several threads at once.  New
 * symbols, stack tags or suppressions make a new trace over the same store, which is cheap.
 */
#pragma once

#include "analysis/schema/gb-table.h"
#include "store/gb-store.h"

#define GB_TIME_END G_MAXINT64 /* as the end of a range: the end of the whole trace */

typedef struct GbTrace GbTrace;

/* A frame as rules see it.  Any field may be NULL. */
typedef struct
{
  const char *label; /* "module!function" */
  const char *module;
  const char *module_path;
  const char *function;
  const char *file;
  guint line;
} GbFrameInfo;

/* Rules that classify stacks: stack tags and leak suppressions.  match() is called once for each
 * distinct frame, and returns the number of the rule that it meets, or 0.  For suppressions that
 * is all.  For tags, the frame with the highest rank() wins, the innermost of equals, and name()
 * makes the tag from its rule and its neighbours, which may be NULL. */
typedef struct GbStackRules GbStackRules;
struct GbStackRules
{
  guint (*match) (const GbStackRules *self, const GbFrameInfo *frame);
  int (*rank) (const GbStackRules *self, guint rule);
  char *(*name) (const GbStackRules *self, guint rule, const GbFrameInfo *caller,
                 const GbFrameInfo *callee);
  GDestroyNotify clear; /* rules are allocated with g_atomic_rc_box_new0() */
};

typedef struct
{
  GArray *late_symbols;       /* GbLateSymbols, those of one location together */
  GbStackRules *stack_tags;   /* fills stack_tag */
  GbStackRules *suppressions; /* matching blocks do not count as leaked */
  GStrv mine;                 /* patterns that overrule whose code a frame is */
  GStrv not_mine;
} GbTraceOptions;

/* @options and its fields may be NULL; the trace takes references or copies. */
GbTrace *gb_trace_new (GbStore *store, const GbTraceOptions *options);
GbTrace *gb_trace_ref (GbTrace *self);
void gb_trace_unref (GbTrace *self);
void gb_stack_rules_unref (GbStackRules *self);

GbStore *gb_trace_get_store (GbTrace *self);
const GbCatalog *gb_trace_get_catalog (GbTrace *self);

/* The end of the whole trace: just after the last event that is not a process exit. */
gint64 gb_trace_get_duration (GbTrace *self);

/* Where every range starts at the earliest: 0, unless the recording has forgotten its past. */
gint64 gb_trace_get_kept_from (GbTrace *self);

/* Times are shown divided by the scale, in the unit: GB_SECOND and "s", but 1 and Massif's own. */
gint64 gb_trace_get_time_scale (GbTrace *self);
const char *gb_trace_get_time_unit (GbTrace *self);

/* "name (pid)", or NULL for process 0. */
const char *gb_trace_get_process_label (GbTrace *self, guint32 process);

/* Cheap. */
gboolean gb_trace_has_table (GbTrace *self, const GbTable *table);

/* Whether the lost blocks of any process are known. */
gboolean gb_trace_has_scan (GbTrace *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GbTrace, gb_trace_unref)
G_DEFINE_AUTOPTR_CLEANUP_FUNC (GbStackRules, gb_stack_rules_unref)
