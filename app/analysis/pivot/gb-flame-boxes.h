/* gb-flame-boxes.h: a pivot's tree laid out as boxes. */
#pragma once

#include "analysis/pivot/gb-origin.h"
#include "analysis/trace/gb-owners.h"

/* A box of a flame graph, or with depth 0, of a bar chart.  Boxes come parents first. */
typedef struct
{
  int parent; /* an index, or -1 */
  guint depth;
  double left; /* 0 to 1 */
  double width;
  gint64 weight; /* negative in a comparison that shrank; the width is then its magnitude */
  GbRowKind kind;
  const char *label; /* these three belong to the array */
  const char *module;
  const char *shown; /* the label for people */
  GbOwner owner;     /* of a frame, or 0 */
} GbFlameBox;
