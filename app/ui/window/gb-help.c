/* gb-help.c: the windows that list the keys, and what is known about the trace. */
#include "base/gb-units.h"
#include "draw/gb-axis.h"
#include "ui/window/gb-window-internal.h"

#define SHORTCUTS_WIDTH 920
#define PROPERTIES_WIDTH 620
#define MAX_NOTES 200

/* Keys and gestures that are no commands.  A gesture, in words, stands where there is no key. */
static const struct
{
  const char *section;
  const char *title;
  const char *accelerator;
  const char *gesture;
} chart_keys[] = {
  { N_ ("Timeline"), N_ ("Select a span"), NULL, N_ ("Drag") },
  { N_ ("Timeline"), N_ ("Zoom at the pointer"), NULL, N_ ("Ctrl+Wheel") },
  { N_ ("Timeline"), N_ ("Pan with the pointer"), NULL, N_ ("Shift+Wheel") },
  { N_ ("Timeline"), N_ ("Zoom in, out, fully out"), "plus minus 0" },
  { N_ ("Timeline"), N_ ("Pan"), "Left Right Home End" },
  { N_ ("Timeline"), N_ ("Move the cursor"), "<Control>Left <Control>Right" },
  { N_ ("Timeline"), N_ ("Extend the selection"), "<Shift>Left <Shift>Right" },
  { N_ ("Timeline"), N_ ("Zoom to the selection"), "Return" },
  { N_ ("Timeline"), N_ ("Clear the selection"), "Escape" },
  { N_ ("Timeline"), N_ ("Go to the peak"), "p" },
  { N_ ("Flame Graph"), N_ ("Move between boxes"), "Left Right Up Down" },
  { N_ ("Flame Graph"), N_ ("Zoom into a box"), "Return" },
  { N_ ("Flame Graph"), N_ ("Zoom out, fully out"), "minus Escape" },
};

typedef struct
{
  GtkWidget *columns[2];
  guint n_rows[2];
  guint current;
  const char *section;
} Sheet;

/* A new section starts in the shorter column. */
static GtkWidget *
add_shortcut (Sheet *sheet, const char *section, const char *title, const char *accelerators)
{
  g_auto (GStrv) keys = g_strsplit (accelerators != NULL ? accelerators : "", " ", -1);
  GtkWidget *label = gb_widget_new_label (title, NULL);
  GtkWidget *row = gb_widget_new_box (GTK_ORIENTATION_HORIZONTAL, 4, NULL, label, NULL);

  if (g_strcmp0 (section, sheet->section) != 0)
    {
      GtkWidget *heading = gb_widget_new_label (section, "gb-strong");

      sheet->section = section;
      sheet->current = sheet->n_rows[1] < sheet->n_rows[0];
      gtk_widget_set_margin_top (heading, sheet->n_rows[sheet->current]++ > 0 ? 14 : 0);
      gtk_box_append (GTK_BOX (sheet->columns[sheet->current]), heading);
    }
  gtk_widget_set_hexpand (label, TRUE);
  for (guint i = 0; keys[i] != NULL; i++)
    {
      GdkModifierType modifiers;
      g_autofree char *name = NULL;
      guint key;

      if (!gtk_accelerator_parse (keys[i], &key, &modifiers))
        continue;
      name = gtk_accelerator_get_label (key, modifiers);
      gtk_box_append (GTK_BOX (row), gb_widget_new_label (name, "gb-key"));
    }
  gtk_box_append (GTK_BOX (sheet->columns[sheet->current]), row);
  sheet->n_rows[sheet->current]++;
  return row;
}

void
gb_window_show_shortcuts (GbWindow *self)
{
  Sheet sheet = { { gtk_box_new (GTK_ORIENTATION_VERTICAL, 4),
                    gtk_box_new (GTK_ORIENTATION_VERTICAL, 4) } };
  GtkWidget *content = gb_widget_new_box (GTK_ORIENTATION_HORIZONTAL, 36, "gb-dialog",
                                          sheet.columns[0], sheet.columns[1], NULL);

  for (guint i = 0; i < self->commands->len; i++)
    {
      const GbWindowCommand *command = self->commands->pdata[i];
      g_autoptr (GString) title = NULL;

      if (command->accelerator == NULL)
        continue;
      title = g_string_new (_ (command->label));
      g_string_replace (title, "_", "", 0);
      g_string_replace (title, "…", "", 0);
      add_shortcut (&sheet, _ ("Window"), title->str, command->accelerator);
    }
  add_shortcut (&sheet, _ ("Window"), _ ("Show the Graph Explorer"), "F9");
  for (const GbPaneShortcut *item = gb_pane_list_shortcuts (); item->title != NULL; item++)
    if (item->accelerator != NULL && *item->accelerator != '\0')
      add_shortcut (&sheet, _ (item->section), _ (item->title), item->accelerator);
  for (guint i = 0; i < G_N_ELEMENTS (chart_keys); i++)
    {
      GtkWidget *row = add_shortcut (&sheet, _ (chart_keys[i].section), _ (chart_keys[i].title),
                                     chart_keys[i].accelerator);

      if (chart_keys[i].gesture != NULL)
        gtk_box_append (GTK_BOX (row), gb_widget_new_label (_ (chart_keys[i].gesture), "gb-key"));
    }
  gtk_box_set_homogeneous (GTK_BOX (content), TRUE);
  gb_dialog_present_scrolled (GTK_WIDGET (self), _ ("Keyboard Shortcuts"), content,
                              SHORTCUTS_WIDTH);
}

static GtkWidget *
new_selectable (const char *text)
{
  GtkWidget *label = gb_widget_new_paragraph (text, NULL);

  g_object_set (label, "selectable", TRUE, "hexpand", TRUE, "max-width-chars", 50, "focusable",
                FALSE, NULL);
  return label;
}

static void
add_property (GtkGrid *grid, int *row, const char *name, const char *value)
{
  GtkWidget *label = gb_widget_new_label (name, "dim-label");

  g_object_set (label, "xalign", 1.f, "valign", GTK_ALIGN_START, "width-chars", 12, NULL);
  gtk_grid_attach (grid, label, 0, *row, 1, 1);
  gtk_grid_attach (grid, new_selectable (value), 1, (*row)++, 1, 1);
}

void
gb_window_show_properties (GbWindow *self)
{
  const GbCatalog *catalog = gb_trace_get_catalog (self->trace);
  GtkGrid *grid = g_object_new (GTK_TYPE_GRID, "column-spacing", 14, "row-spacing", 4, NULL);
  GtkWidget *content = gb_widget_new_box (GTK_ORIENTATION_VERTICAL, 12, "gb-dialog", grid, NULL);
  g_autofree char *duration =
      gb_axis_format_instant (self->trace, gb_trace_get_duration (self->trace));
  g_autofree char *processes = gb_format_count (catalog->processes->len - 1);
  g_autofree char *marks = gb_format_count (catalog->marks->len - 1);
  int row = 0;

  add_property (grid, &row, _ ("File"), gb_document_get_path (self->document));
  add_property (grid, &row, _ ("Duration"), duration);
  add_property (grid, &row, _ ("Processes"), processes);
  add_property (grid, &row, _ ("Marks"), marks);
  for (guint i = 1; i < MIN (catalog->properties->len, MAX_NOTES); i++)
    {
      const GbProperty *property = &g_array_index (catalog->properties, GbProperty, i);
      g_autofree char *name = g_strdup (gb_catalog_string (catalog, property->name));

      name[0] = g_ascii_toupper (name[0]);
      add_property (grid, &row, g_strdelimit (name, "_", ' '),
                    gb_catalog_string (catalog, property->value));
    }

  if (self->notes->len > 0)
    gtk_box_append (GTK_BOX (content), gb_widget_new_label (_ ("Notes"), "gb-strong"));
  for (guint i = 0; i < MIN (self->notes->len, MAX_NOTES); i++)
    gtk_box_append (
        GTK_BOX (content),
        gb_widget_new_box (GTK_ORIENTATION_HORIZONTAL, 10, NULL,
                           g_object_new (GTK_TYPE_IMAGE, "icon-name", "dialog-warning-symbolic",
                                         "valign", GTK_ALIGN_START, NULL),
                           new_selectable (self->notes->pdata[i]), NULL));
  if (self->notes->len > MAX_NOTES)
    gtk_box_append (GTK_BOX (content),
                    gb_widget_new_label (_ ("There are more notes than fit here"), "dim-label"));
  gb_dialog_present_scrolled (GTK_WIDGET (self), _ ("Properties and Notes"), content,
                              PROPERTIES_WIDTH);
}
