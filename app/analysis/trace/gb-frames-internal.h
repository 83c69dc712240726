/* gb-frames-internal.h: frames by number, and stacks as trees of them. */
#pragma once

#include "analysis/trace/gb-frames.h"
#include "analysis/trace/gb-trace-internal.h"
#include "analysis/trace/gb-tree-internal.h"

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
  guint32 *of_root;     /* the frame of each GbHold that is a root, or 0 */
} GbFrameTable;

#define gb_frame_name(table, frame) (&g_array_index ((table)->names, GbFrameName, frame))

const GbFrameTable *gb_trace_get_frames (GbTrace *self);
const GbTree *gb_trace_get_tree (GbTrace *self, gboolean by_module);
gboolean gb_trace_has_tree (GbTrace *self, gboolean by_module); /* it has been made */
GbFrameInfo gb_trace_describe_frame (GbTrace *self, guint32 location, guint index);

/* Tells whether @name is the whole frame, its function, or by module its module. */
gboolean gb_frame_is_named (GbTrace *trace, const GbFrameName *frame, gconstpointer name);
