/* gb-window.h: the application window, which shows at most one session. */
#pragma once

#include "ui/model/gb-opening.h"

#include <adwaita.h>

#define GB_TYPE_WINDOW (gb_window_get_type ())
G_DECLARE_FINAL_TYPE (GbWindow, gb_window, GB, WINDOW, AdwApplicationWindow)

GbWindow *gb_window_new (GtkApplication *application);

/* Takes @opening and the contents of @options, and shows that view of @table.  These two may be
 * NULL. */
void gb_window_take_opening (GbWindow *self, GbOpening *opening, const GbTable *table,
                             GbViewOptions *options);
