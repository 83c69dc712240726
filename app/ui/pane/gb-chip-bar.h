/* gb-chip-bar.h: the strips that say how a view is narrowed: its filters, and whose callers it
 * shows. */
#pragma once

#include "ui/model/gb-view-model.h"

#define GB_TYPE_CHIP_BAR (gb_chip_bar_get_type ())
G_DECLARE_FINAL_TYPE (GbChipBar, gb_chip_bar, GB, CHIP_BAR, GtkBox)

/* Borrows both, and adds its actions to @actions. */
void gb_chip_bar_bind (GbChipBar *self, GbViewModel *model, GActionMap *actions);
