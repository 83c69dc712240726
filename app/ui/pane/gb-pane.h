/* gb-pane.h: one table's card: its title bar, filters, graph, summary table and details.
 *
 * Its parts observe one GbViewModel, and each adds its own actions to the group "pane".
 *
 * Signal: "close" (), when the user asks to remove it.
 */
#pragma once

#include "ui/model/gb-view-model.h"

#define GB_TYPE_PANE (gb_pane_get_type ())
G_DECLARE_FINAL_TYPE (GbPane, gb_pane, GB, PANE, GtkWidget)

GbPane *gb_pane_new (GbViewModel *model);
GbViewModel *gb_pane_get_model (GbPane *self);

/* For the window, whose menus and keys act on one pane wherever the focus is. */
GActionGroup *gb_pane_get_actions (GbPane *self);

/* Selects the first row that names code, and opens its source. */
void gb_pane_show_source (GbPane *self);

/* Open rows and column widths, beside what the model saves. */
void gb_pane_save (GbPane *self, GKeyFile *file, const char *group);
void gb_pane_restore (GbPane *self, GKeyFile *file, const char *group);
