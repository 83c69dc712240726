/* gb-column-menu.h: which columns a summary table shows, where, and how they add up. */
#pragma once

#include "ui/model/gb-view-model.h"
#include "ui/table/gb-grid.h"

typedef struct GbColumnMenu GbColumnMenu;

/* Answers the signals of @grid's header, and adds its actions to @actions.  Menus are children of
 * @owner, which holds @grid at its corner.  All are borrowed. */
GbColumnMenu *gb_column_menu_new (GbViewModel *model, GtkWidget *owner, GbGrid *grid,
                                  GActionMap *actions);
void gb_column_menu_free (GbColumnMenu *self);

/* With GB_NO_SLOT, there is only the list of columns. */
void gb_column_menu_popup (GbColumnMenu *self, guint slot, double x, double y);
