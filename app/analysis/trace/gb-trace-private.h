/* gb-trace-private.h: what a trace works out once and then shares.  Private to analysis/. */
#pragma once

#include "analysis/schema/gb-table-private.h"
#include "analysis/trace/gb-memo.h"
#include "analysis/trace/gb-trace.h"
#include "analysis/trace/gb-tree.h"

/* Strings.  A module, as a frame of the tree by module, has no function. */
typedef struct
{
  guint32 label;
  guint32 module;
  guint32 function;
  guint32 module_frame;
} GbFrameName;

typedef struct
{
  GArray *names;        /* GbFrameName, one for each distinct label */
  guint32 *of_location; /* location i has the frames from of_location[i] to of_location[i + 1] */
  guint32 *frames;      /* outermost first */
} GbFrameTable;

/* Things known of each stack of the catalog. */
typedef enum
{
  GB_STACK_IS_TITLE,
  GB_STACK_IS_SUPPRESSED,
  GB_STACK_DRIVER, /* a string */
  GB_STACK_TAG,    /* a string */
  GB_N_STACK_FACTS
} GbStackFact;

struct GbTrace
{
  GbStore *store;
  GbCatalog catalog; /* the store's, but with its own locations and symbols if some came late */
  GbTraceOptions options;
  guint32 *process_labels;
  guint32 *process_names;
  guint32 *allocator_labels;
  guint32 *flag_labels; /* for each traits */
  guint32 title;
  guint32 legacy;
  gboolean has_table[GB_N_TABLES];

  /* Each is made on first use, under g_once. */
  GbFrameTable *frames;
  GbTree *trees[2];
  guint32 *stack_facts[GB_N_STACK_FACTS];

  GbMemo *facts;
  GbMemo *peaks;

  GMutex lock;
  GbStore *aligned_with;
  GbTrace *aligned; /* NULL if nothing had moved */
};

#define gb_trace_string(self, id) gb_catalog_string (&(self)->catalog, id)
#define gb_trace_intern(self, text) gb_strings_intern ((self)->catalog.strings, text, -1)
#define gb_frame_name(table, frame) (&g_array_index ((table)->names, GbFrameName, frame))

/* TRUE if rows with @key belong in @table, given that they are in its layers. */
gboolean gb_trace_lists_key (GbTrace *self, GbTableId table, guint32 key);

/* gb-align.c.  @self with its nameless frames at the addresses that they have in @other. */
GbTrace *gb_trace_dup_aligned (GbTrace *self, GbTrace *other);

/* gb-frames.c */
const GbFrameTable *gb_trace_get_frames (GbTrace *self);
const GbTree *gb_trace_get_tree (GbTrace *self, gboolean by_module);
gboolean gb_trace_has_tree (GbTrace *self, gboolean by_module); /* it has been made */
GbFrameInfo gb_trace_describe_frame (GbTrace *self, guint32 location, guint index);
void gb_frame_table_free (GbFrameTable *self);

/* gb-stack-facts.c.  NULL for tags and suppressions if there are no such rules. */
const guint32 *gb_trace_get_stack_facts (GbTrace *self, GbStackFact fact);
