/* gb-breakpoint.c: narrow or wide. */
#include "ui/widgets/gb-breakpoint.h"

static gboolean
is_crossed (GbBreakpoint *self)
{
  return self->is_narrow != (gtk_widget_get_width (self->widget) < self->width);
}

static void
on_due (gpointer data)
{
  GbBreakpoint *self = data;

  self->source = 0;
  if (!is_crossed (self))
    return;
  self->is_narrow = !self->is_narrow;
  ((void (*) (gpointer)) self->changed) (self->widget);
}

void
gb_breakpoint_check (GbBreakpoint *self)
{
  if (self->source == 0 && is_crossed (self))
    self->source = g_timeout_add_once (0, on_due, self);
}

void
gb_breakpoint_clear (GbBreakpoint *self)
{
  g_clear_handle_id (&self->source, g_source_remove);
}
