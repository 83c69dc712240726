/* gb-outline-private.h: which nodes are open, and the row that each is on. */
#pragma once

#include "analysis/pivot/gb-nodes-internal.h"

/* A row: a node, or one of its leaves. */
typedef struct
{
  GbNode *node;
  guint64 leaf; /* GB_NO_ROW for the node itself */
} GbPlace;

/* The node is NULL if there is no such row. */
GbPlace gb_outline_locate (GbNodes *nodes, guint64 row);

/* Of a node whose ancestors are open; GB_NO_ROW for the root. */
guint64 gb_outline_get_row (GbNodes *nodes, GbNode *node);

gboolean gb_outline_can_open (GbNodes *nodes, const GbNode *node);
gboolean gb_outline_open (GbNodes *nodes, GbNode *node, GCancellable *cancellable, GError **error);

/* The node after @node in preorder, going into its children only if @enter; NULL at the end. */
GbNode *gb_outline_step (GbNodes *nodes, GbNode *node, gboolean enter);

/* Opens several nodes, or none if it fails: prepare each, parents first, into one array of @ready
 * nodes, which moves no row, and then open those.  The second always returns TRUE. */
gboolean gb_outline_prepare (GbNodes *nodes, GbNode *node, GPtrArray *ready,
                             GCancellable *cancellable, GError **error);
gboolean gb_outline_open_ready (GPtrArray *ready);

void gb_outline_close (GbNode *node);

/* The last of the run of library frames that @node starts or is in; or else @node. */
GbNode *gb_outline_find_run_end (GbNodes *nodes, GbNode *node);

/* Makes the open frames of the run after @first part of its row, or gives them their own again. */
void gb_outline_set_folded (GbNodes *nodes, GbNode *first, gboolean folded);
