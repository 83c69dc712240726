/* gb-window-features.c: the pages and commands that plug into a window through gb-window.h. */
#include "ui/dialogs/gb-form.h"
#include "ui/pages/gb-tab-page.h"

static void
show_symbols (GbWindow *window)
{
  if (gb_symbols_page.is_available (gb_window_get_trace (window)))
    gb_window_show_page (window, gb_symbols_page.id);
  else
    gb_window_show_message (window, _ ("No module of this trace needs a PDB file"));
}

static const GbWindowCommand capture_commands[] = {
  { "record", N_ ("Recor_d…"), "<Control><Shift>r", FALSE, gb_record_dialog_show },
  { "take-snapshot", N_ ("Take _Snapshot…"), NULL, FALSE, gb_snapshot_dialog_show },
};

static const GbWindowCommand symbol_commands[] = {
  { "load-symbols", N_ ("_Load Symbols"), NULL, TRUE, gb_window_load_symbols },
  { "configure-symbols", N_ ("_Configure Symbol Paths…"), NULL, FALSE,
    gb_symbol_paths_dialog_show },
  { "show-symbols", N_ ("_Symbol Status"), NULL, TRUE, show_symbols },
};

static const GbPageType *const pages[] = {
  &gb_summary_page, &gb_events_page, &gb_footprint_page, &gb_symbols_page, &gb_sql_page,
};

void
gb_window_add_features (GbWindow *window)
{
  for (guint i = 0; i < G_N_ELEMENTS (capture_commands); i++)
    gb_window_add_command (window, GB_MENU_FILE_CAPTURE, &capture_commands[i]);
  for (guint i = 0; i < G_N_ELEMENTS (symbol_commands); i++)
    gb_window_add_command (window, GB_MENU_TRACE_SYMBOLS, &symbol_commands[i]);
  for (guint i = 0; i < G_N_ELEMENTS (pages); i++)
    gb_window_register_page (window, pages[i]);
}
