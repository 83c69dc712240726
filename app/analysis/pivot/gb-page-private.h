/* gb-page-private.h: printing open nodes as a page. */
#pragma once

#include "analysis/pivot/gb-nodes-internal.h"
#include "analysis/pivot/gb-page.h"

/* What all the pages of one pivot measure their cells against. */
typedef struct
{
  gboolean is_summable; /* FALSE over several snapshots, whose sum means nothing */
  double full[];        /* what a full cost bar stands for, in each field */
} GbPageScale;

/* The root must be open.  Free the result with g_free(). */
GbPageScale *gb_page_scale_new (GbNodes *nodes);

GbPage *gb_page_new (GbNodes *nodes, const GbPageScale *scale, guint64 first, guint n_rows,
                     GCancellable *cancellable, GError **error);
