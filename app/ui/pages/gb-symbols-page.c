/* gb-symbols-page.c: how each Windows module's symbols have fared, and where Goldbar looked. */
#include "document/symbolize/gb-symbolize.h"
#include "ui/pages/gb-tab-page.h"

typedef struct
{
  GbTabPage page;
  GPtrArray *statuses; /* those in the sheet */
  GbSheet *sheet;
  GtkTextBuffer *details;
  GtkWidget *tally;
} SymbolsPage;

static void
on_picked (SymbolsPage *self, const GbSheetRow *row)
{
  const GbModuleStatus *status = row->subject;

  gtk_text_buffer_set_text (self->details, "", 0);
  gb_prose_add (self->details, "title", status->module);
  if (status->message != NULL)
    gb_prose_add (self->details, NULL, status->message);
  if (status->places != NULL && status->places[0] != NULL)
    gb_prose_add (self->details, "heading", _ ("Where Goldbar Looked"));
  for (guint i = 0; status->places != NULL && status->places[i] != NULL; i++)
    gb_prose_add (self->details, NULL, status->places[i]);
}

static GbSheetRows *
list_statuses (GPtrArray *statuses, guint *n_loaded)
{
  GbSheetRows *records = gb_sheet_rows_new ();

  gb_sheet_rows_add_column (records, _ ("Module"), GB_COLUMN_TEXT);
  gb_sheet_rows_add_column (records, _ ("Status"), GB_COLUMN_TEXT);
  gb_sheet_rows_add_column (records, _ ("Addresses Named"), GB_COLUMN_WEIGHT);
  gb_sheet_rows_add_column (records, _ ("PDB"), GB_COLUMN_TEXT);
  gb_sheet_rows_add_column (records, _ ("GUID and Age"), GB_COLUMN_WIDE);
  for (guint i = 0; i < statuses->len; i++)
    {
      const GbModuleStatus *status = statuses->pdata[i];
      float share = (float) status->n_named / (float) MAX (status->n_addresses, 1);

      *n_loaded += status->state == GB_SYMBOLS_LOADED;
      gb_sheet_rows_add_row (records, (GbSheetRow){ .subject = status, .share = share });
      gb_sheet_rows_add_cell (records, status->module);
      gb_sheet_rows_add_cell (records, gb_symbols_state_get_title (status->state));
      gb_sheet_rows_take_cell (
          records, g_strdup_printf (_ ("%u of %u"), status->n_named, status->n_addresses));
      gb_sheet_rows_add_cell (records, status->pdb);
      gb_sheet_rows_add_cell (records, status->key);
    }
  return records;
}

static void
on_symbols_changed (GtkWidget *widget)
{
  SymbolsPage *self = gb_tab_page_from_widget (widget);
  GPtrArray *statuses = gb_window_get_symbol_statuses (self->page.window);
  GPtrArray *old = self->statuses;
  g_autoptr (GbSheetRows) records = NULL;
  g_autofree char *tally = NULL;
  guint n_loaded = 0, first;

  self->statuses = statuses != NULL ? g_ptr_array_ref (statuses) : g_ptr_array_new ();
  records = list_statuses (self->statuses, &n_loaded);
  gb_sheet_set_records (self->sheet, records, TRUE);
  g_clear_pointer (&old, g_ptr_array_unref);
  gb_sheet_pick (self->sheet, gb_sheet_get_selection (self->sheet, &first) > 0 ? first : 0);

  tally = g_strdup_printf (ngettext ("%u of %u module has symbols", "%u of %u modules have symbols",
                                     self->statuses->len),
                           n_loaded, self->statuses->len);
  gb_widget_set_text (self->tally,
                      gb_window_is_loading_symbols (self->page.window) ? _ ("Looking for symbols…")
                      : self->statuses->len > 0
                          ? tally
                          : _ ("No stack passes through a module that needs a PDB file"));
}

static void
clear (gpointer data)
{
  g_ptr_array_unref (((SymbolsPage *) data)->statuses);
}

static void
add_command (GtkWidget *toolbar, const char *label, const char *action)
{
  gtk_box_append (GTK_BOX (toolbar), g_object_new (GTK_TYPE_BUTTON, "label", label, "use-underline",
                                                   TRUE, "action-name", action, NULL));
}

static GtkWidget *
create (GbWindow *window)
{
  SymbolsPage *self = gb_tab_page_new (window, sizeof *self, NULL, clear);
  GtkWidget *toolbar = gb_tab_page_add_toolbar (&self->page), *frame;
  GtkWidget *details = gb_card_new (NULL, gb_prose_new (_ ("Details"), &self->details));

  add_command (toolbar, _ ("_Load Symbols"), "win.load-symbols");
  add_command (toolbar, _ ("_Configure Symbol Paths…"), "win.configure-symbols");
  self->tally = gb_widget_new_label (NULL, "dim-label");
  gtk_box_append (GTK_BOX (toolbar), self->tally);

  self->sheet = gb_sheet_new (_ ("Modules"), &frame);
  gtk_widget_set_vexpand (frame, TRUE);
  gtk_widget_set_size_request (details, -1, 220);
  g_signal_connect_swapped (self->sheet, "picked", G_CALLBACK (on_picked), self);
  gtk_box_append (GTK_BOX (self->page.widget),
                  gb_split_new (GTK_ORIENTATION_VERTICAL, gb_card_new (NULL, frame), details));
  g_signal_connect_object (window, "symbols-changed", G_CALLBACK (on_symbols_changed),
                           self->page.widget, G_CONNECT_SWAPPED);
  on_symbols_changed (self->page.widget);
  self->page.focus = GTK_WIDGET (self->sheet);
  return self->page.widget;
}

static gboolean
is_available (GbTrace *trace)
{
  const GbCatalog *catalog = gb_trace_get_catalog (trace);

  for (guint i = 1; i < catalog->modules->len; i++)
    if (gb_catalog_module (catalog, i)->kind == GB_MODULE_PE)
      return TRUE;
  return FALSE;
}

const GbPageType gb_symbols_page = {
  "symbols",    N_ ("Symbols"), N_ ("Which modules have symbols, and where Goldbar looked"),
  is_available, create,
};
