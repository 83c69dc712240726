/* gb-pivot-private.h: what the pivot's files share. */
#pragma once

#include "analysis/pivot/gb-nodes.h"

struct GbPivot
{
  GbNodes *nodes;
  GbAnswer *answer;
  double *scales;       /* what a full cost bar stands for, in each field */
  gboolean is_summable; /* FALSE over several snapshots, whose sum means nothing */
};

/* A row: a node, or one of its leaves. */
typedef struct
{
  GbNode *node;
  guint64 leaf; /* GB_NO_ROW for the node itself */
} GbPlace;

/* The node is NULL if there is no such row. */
GbPlace gb_pivot_locate (GbPivot *self, guint64 row);

/* Of a node whose ancestors are open; GB_NO_ROW for the root. */
guint64 gb_pivot_get_row (GbPivot *self, GbNode *node);

gboolean gb_pivot_can_open (GbPivot *self, const GbNode *node);
gboolean gb_pivot_open (GbPivot *self, GbNode *node, GCancellable *cancellable, GError **error);

/* The node after @node in preorder, going into its children only if @enter; NULL at the end. */
GbNode *gb_pivot_step (GbPivot *self, GbNode *node, gboolean enter);
