/* gb-breakpoint.h: tells a widget when it has become narrow or wide.
 *
 * That is found during a layout, when nothing may be rearranged, and so it is told afterwards.
 */
#pragma once

#include <gtk/gtk.h>

typedef struct
{
  gpointer widget;
  int width;         /* the least that is not narrow */
  GCallback changed; /* gets the widget */
  gboolean is_narrow;
  guint source;
} GbBreakpoint;

/* Call whenever the widget is given a size. */
void gb_breakpoint_check (GbBreakpoint *self);
void gb_breakpoint_clear (GbBreakpoint *self);
