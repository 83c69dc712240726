/* gb-nodes-internal.h: the groups of an answer as a tree that grows when asked.
 *
 * A node is a slice of each side's items.  Splitting a node sorts its slice, so that its children
 * are slices of it.  Nothing here recurses, because a stack can be very deep.
 */
#pragma once

#include "analysis/pivot/gb-leaves-internal.h"
#include "analysis/trace/gb-blame.h"

typedef struct GbNode GbNode;
struct GbNode
{
  GbNode *parent;
  GbNode **children;
  gint64 *cells;
  GbSlice slices[2];
  gint64 values[2]; /* of the group column; for a frame, a node of the side's tree that has it */
  guint32 n_children;
  guint32 index; /* among its parent's children */
  guint32 depth;
  guint32 indent;
  guint32 peak_group; /* scratch */
  gint16 column;      /* -1 for the root */
  GbRowKind kind : 3;
  guint has_deeper : 1; /* frames below this one */
  guint is_split : 1;
  guint is_sorted : 1;
  guint has_peak : 1;
  guint under_mine : 1; /* it is, or is below, a frame of the user's */
  guint is_library : 1; /* a frame that may be folded into a run */
  guint32 n_unchanged;  /* of its children, the last ones, which a comparison leaves out */

  /* The outline's. */
  guint is_open : 1;
  guint is_folded : 1; /* open, and part of its parent's row */
  guint64 n_below;     /* rows that it shows when it is open */
  guint64 *offsets;    /* of its children among those; NULL until needed */
  GbLeaves *leaves;
};

typedef struct
{
  GbAnswer *answer;
  GbNode *root;
  gint64 *values[2]; /* beside each side's items */
  GPtrArray *nodes;  /* all of them, parents first */
  guint n_with_peaks;
  GPtrArray *memory;
  gboolean folds;         /* runs of library frames */
  GbStacks *bottom_up[2]; /* in place of the plain stacks of one column, on each side; or NULL */
  guint8 *changed[2];     /* for each fact, if unchanged rows are left out */
} GbNodes;

GbNodes *gb_nodes_new (GbTrace *trace, const GbView *view, const GbBaseline *baseline,
                       GCancellable *cancellable, GError **error);

/* The same, laid out as gb_pivot_new_for_reading() says. */
GbNodes *gb_nodes_new_for_reading (GbTrace *trace, const GbView *view, const GbBaseline *baseline,
                                   GCancellable *cancellable, GError **error);
void gb_nodes_free (GbNodes *self);

/* TRUE if it has no group or frame below it. */
gboolean gb_nodes_is_last (const GbNodes *self, const GbNode *node);

/* Makes the children of @node, in no order and without their peaks. */
void gb_nodes_split (GbNodes *self, GbNode *node);

/* The only child of @node if both are in one run of library frames, or NULL.  May split @node. */
GbNode *gb_nodes_follow_run (GbNodes *self, GbNode *node);

/* How many of its children the view lets show, once it is sorted. */
guint gb_nodes_count_shown (const GbNodes *self, const GbNode *node);

gint64 gb_nodes_get_weight (const GbNodes *self, const GbNode *node);
GbValue gb_nodes_get_value (const GbNodes *self, const GbNode *node); /* of its group column */
char *gb_nodes_dup_label (const GbNodes *self, const GbNode *node);
char *gb_nodes_dup_shown (const GbNodes *self, const GbNode *node);
GbOwner gb_nodes_get_owner (const GbNodes *self, const GbNode *node);

/* NULL unless it is a frame. */
const char *gb_nodes_get_module (const GbNodes *self, const GbNode *node);

/* The child with @label, or NULL.  Splits @node. */
GbNode *gb_nodes_find_child (GbNodes *self, GbNode *node, const char *label);

/* A query for just its rows. */
char *gb_nodes_dup_query (const GbNodes *self, const GbNode *node);

/* A group column's value as a row's label. */
char *gb_value_dup_label (const GbValue *value, GbTrace *trace);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GbNodes, gb_nodes_free)
