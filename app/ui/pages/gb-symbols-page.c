/* gb-symbols-page.c: how each Windows module's symbols have fared, and where Goldbar looked. */
#include "document/symbolize/gb-symbolize.h"
#include "ui/pages/gb-tab-page.h"
#include "ui/table/gb-grid.h"
#include "ui/table/gb-list-rows.h"
#include "ui/widgets/gb-prose.h"

#define GB_TYPE_SYMBOLS_PAGE (gb_symbols_page_get_type ())
G_DECLARE_FINAL_TYPE (GbSymbolsPage, gb_symbols_page, GB, SYMBOLS_PAGE, GbTabPage)

struct _GbSymbolsPage
{
  GbTabPage page;

  GbGrid *grid;
  GbListRows *rows;
  GbProse *details;
  GtkWidget *tally;
  GPtrArray *statuses; /* those in the rows */
};

G_DEFINE_FINAL_TYPE (GbSymbolsPage, gb_symbols_page, GB_TYPE_TAB_PAGE)

static void
on_picked (GbSymbolsPage *self)
{
  const GbModuleStatus *status = gb_list_rows_get_subject (self->rows);

  gb_prose_clear (self->details);
  if (status == NULL)
    return;
  gb_prose_add (self->details, "title", "%s", status->module);
  if (status->message != NULL)
    gb_prose_add (self->details, NULL, "%s", status->message);
  if (status->places != NULL && status->places[0] != NULL)
    gb_prose_add (self->details, "heading", "%s", _ ("Where Goldbar Looked"));
  for (guint i = 0; status->places != NULL && status->places[i] != NULL; i++)
    gb_prose_add (self->details, NULL, "%s", status->places[i]);
}

static GbRecords *
list_statuses (GPtrArray *statuses, guint *n_loaded)
{
  GbRecords *records = gb_records_new ();

  gb_records_add_column (records, _ ("Module"), GB_HEADING_TEXT);
  gb_records_add_column (records, _ ("Status"), GB_HEADING_TEXT);
  gb_records_add_column (records, _ ("Addresses Named"), GB_HEADING_WEIGHT);
  gb_records_add_column (records, _ ("PDB"), GB_HEADING_TEXT);
  gb_records_add_column (records, _ ("GUID and Age"), GB_HEADING_WIDE);
  for (guint i = 0; i < statuses->len; i++)
    {
      const GbModuleStatus *status = statuses->pdata[i];
      float share = (float) status->n_named / (float) MAX (status->n_addresses, 1);

      *n_loaded += status->state == GB_SYMBOLS_LOADED;
      gb_records_add_row (records, (GbRecordRow){ .subject = status, .share = share });
      gb_records_add_cell (records, status->module);
      gb_records_add_cell (records, gb_symbols_state_get_title (status->state));
      gb_records_take_cell (records,
                            g_strdup_printf (_ ("%u of %u"), status->n_named, status->n_addresses));
      gb_records_add_cell (records, status->pdb);
      gb_records_add_cell (records, status->key);
    }
  return records;
}

static void
on_symbols_changed (GbSymbolsPage *self)
{
  GPtrArray *statuses = gb_session_get_symbol_statuses (self->page.session);
  GPtrArray *old = self->statuses;
  g_autoptr (GbRecords) records = NULL;
  g_autofree char *tally = NULL;
  guint n_loaded = 0;

  self->statuses = statuses != NULL ? g_ptr_array_ref (statuses) : g_ptr_array_new ();
  records = list_statuses (self->statuses, &n_loaded);
  gb_list_rows_set_records (self->rows, records, TRUE);
  g_clear_pointer (&old, g_ptr_array_unref);
  if (gb_list_rows_get_subject (self->rows) == NULL)
    gb_row_source_step (self->rows, &(GbRowStep){ .kind = GB_ROWS_PICK });

  tally = g_strdup_printf (ngettext ("%u of %u module has symbols", "%u of %u modules have symbols",
                                     self->statuses->len),
                           n_loaded, self->statuses->len);
  gb_widget_set_text (
      self->tally, gb_session_is_loading_symbols (self->page.session) ? _ ("Looking for symbols…")
                   : self->statuses->len > 0
                       ? tally
                       : _ ("No stack passes through a module that needs a PDB file"));
}

static void
start (gpointer data)
{
  GbSymbolsPage *self = data;

  gb_observe (self->page.session, "notify::symbol-statuses", on_symbols_changed, self);
  gb_observe (self->page.session, "notify::symbols-progress", on_symbols_changed, self);
  on_symbols_changed (self);
}

static void
clear (gpointer self)
{
  g_clear_pointer (&GB_SYMBOLS_PAGE (self)->statuses, g_ptr_array_unref);
}

static void
gb_symbols_page_class_init (GbSymbolsPageClass *klass)
{
  klass->parent_class.start = start;
  klass->parent_class.clear = clear;
  g_type_ensure (GB_TYPE_GRID);
  g_type_ensure (GB_TYPE_LIST_ROWS);
  g_type_ensure (GB_TYPE_PROSE);
  gb_template_use (klass, "pages/gb-symbols-page.ui");
  gb_template_bind (klass, GbSymbolsPage, grid);
  gb_template_bind (klass, GbSymbolsPage, rows);
  gb_template_bind (klass, GbSymbolsPage, details);
  gb_template_bind (klass, GbSymbolsPage, tally);
  gtk_widget_class_bind_template_callback (klass, on_picked);
}

static void
gb_symbols_page_init (GbSymbolsPage *self)
{
  gtk_widget_init_template (GTK_WIDGET (self));
  self->page.focus = GTK_WIDGET (self->grid);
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
  "symbols",
  N_ ("Symbols"),
  "goldbar-source-symbolic",
  N_ ("Which modules have symbols, and where Goldbar looked"),
  is_available,
  gb_symbols_page_get_type,
};
