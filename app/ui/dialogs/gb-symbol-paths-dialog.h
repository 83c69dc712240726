/* gb-symbol-paths-dialog.h: edits the saved symbol paths.  "saved" asks for a search along them. */
#pragma once

#include "ui/dialogs/gb-form.h"

#define GB_TYPE_SYMBOL_PATHS_DIALOG (gb_symbol_paths_dialog_get_type ())
G_DECLARE_FINAL_TYPE (GbSymbolPathsDialog, gb_symbol_paths_dialog, GB, SYMBOL_PATHS_DIALOG, GbForm)
