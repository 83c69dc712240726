/* gb-help.c: the windows that list the keys, and what is known about the trace. */
#include "ui/window/gb-help.h"

#include "base/gb-units.h"
#include "draw/gb-axis.h"
#include "ui/widgets/gb-dialogs.h"
#include "ui/widgets/gb-widgets.h"

#define SHORTCUTS_WIDTH 760
#define PROPERTIES_WIDTH 620
#define MAX_NOTES 200

typedef struct
{
  GtkWidget *columns[2];
  guint n_rows[2];
  guint current;
  char *section;
} Sheet;

static void
list_keys (GMenuModel *menu, const char *section, GbKeysFunc func, gpointer data)
{
  for (int i = 0; i < g_menu_model_get_n_items (menu); i++)
    {
      g_autoptr (GMenuItem) item = g_menu_item_new_from_model (menu, i);
      g_autoptr (GMenuModel) part = g_menu_item_get_link (item, G_MENU_LINK_SECTION)
                                        ?: g_menu_item_get_link (item, G_MENU_LINK_SUBMENU);
      const char *label = section, *first = NULL, *others = NULL, *gesture = NULL;
      g_autofree char *all = NULL;
      g_auto (GStrv) keys = NULL;

      g_menu_item_get_attribute (item, G_MENU_ATTRIBUTE_LABEL, "&s", &label);
      g_menu_item_get_attribute (item, "other-keys", "&s", &others);
      if (part != NULL)
        list_keys (part, label, func, data);
      else if (g_menu_item_get_attribute (item, "accel", "&s", &first)
               || g_menu_item_get_attribute (item, "gesture", "&s", &gesture))
        {
          all = g_strjoin (" ", first, others, NULL);
          keys = g_strsplit (all, " ", -1);
          func (section, item, keys, data);
        }
    }
}

void
gb_help_list_keys (GMenuModel *menu, GbKeysFunc func, gpointer data)
{
  list_keys (menu, "", func, data);
}

static GtkWidget *
new_plain_label (const char *label, const char *css_class)
{
  g_autoptr (GString) text = g_string_new (label);

  g_string_replace (text, "_", "", 0);
  g_string_replace (text, "…", "", 0);
  return gb_widget_new_paragraph (text->str, css_class);
}

static GtkWidget *
new_key (const char *name)
{
  return g_object_new (GTK_TYPE_LABEL, "label", name, "valign", GTK_ALIGN_CENTER, "css-classes",
                       (const char *[]){ "key", NULL }, NULL);
}

/* A new section starts in the shorter column. */
static void
add_shortcut (const char *section, GMenuItem *item, GStrv keys, gpointer data)
{
  Sheet *sheet = data;
  g_autoptr (GVariant) title = g_menu_item_get_attribute_value (item, G_MENU_ATTRIBUTE_LABEL, NULL);
  GtkWidget *label = new_plain_label (g_variant_get_string (title, NULL), NULL);
  const char *gesture;
  GtkWidget *row = gb_widget_new_box (GTK_ORIENTATION_HORIZONTAL, 4, NULL, label, NULL);

  if (g_strcmp0 (section, sheet->section) != 0)
    {
      GtkWidget *heading = new_plain_label (section, "heading");

      g_free (sheet->section);
      sheet->section = g_strdup (section);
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
      gtk_box_append (GTK_BOX (row), new_key (name));
    }
  if (g_menu_item_get_attribute (item, "gesture", "&s", &gesture))
    gtk_box_append (GTK_BOX (row), new_key (gesture));
  gtk_box_append (GTK_BOX (sheet->columns[sheet->current]), row);
  sheet->n_rows[sheet->current]++;
}

void
gb_help_show_shortcuts (GtkWidget *owner, GMenuModel *const *menus)
{
  Sheet sheet = { { gtk_box_new (GTK_ORIENTATION_VERTICAL, 4),
                    gtk_box_new (GTK_ORIENTATION_VERTICAL, 4) } };
  GtkWidget *content = gb_widget_new_box (GTK_ORIENTATION_HORIZONTAL, 36, "dialog-content",
                                          sheet.columns[0], sheet.columns[1], NULL);

  for (; *menus != NULL; menus++)
    gb_help_list_keys (*menus, add_shortcut, &sheet);
  g_free (sheet.section);
  gtk_box_set_homogeneous (GTK_BOX (content), TRUE);
  gb_dialog_present_scrolled (owner, _ ("Keyboard Shortcuts"), content, SHORTCUTS_WIDTH);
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
gb_help_show_properties (GtkWidget *owner, GbSession *session)
{
  GbTrace *trace = gb_session_get_trace (session);
  GtkStringList *notes = gb_session_get_notes (session);
  guint n_notes = g_list_model_get_n_items (G_LIST_MODEL (notes));
  const GbCatalog *catalog = gb_trace_get_catalog (trace);
  GtkGrid *grid = g_object_new (GTK_TYPE_GRID, "column-spacing", 14, "row-spacing", 4, NULL);
  GtkWidget *content =
      gb_widget_new_box (GTK_ORIENTATION_VERTICAL, 12, "dialog-content", grid, NULL);
  g_autofree char *duration = gb_axis_format_instant (trace, gb_trace_get_duration (trace));
  g_autofree char *processes = gb_format_count (catalog->processes->len - 1);
  g_autofree char *marks = gb_format_count (catalog->marks->len - 1);
  int row = 0;

  add_property (grid, &row, _ ("File"), gb_session_get_path (session));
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

  if (n_notes > 0)
    gtk_box_append (GTK_BOX (content), gb_widget_new_label (_ ("Notes"), "heading"));
  for (guint i = 0; i < MIN (n_notes, MAX_NOTES); i++)
    gtk_box_append (
        GTK_BOX (content),
        gb_widget_new_box (GTK_ORIENTATION_HORIZONTAL, 10, NULL,
                           g_object_new (GTK_TYPE_IMAGE, "icon-name", "dialog-warning-symbolic",
                                         "valign", GTK_ALIGN_START, NULL),
                           new_selectable (gtk_string_list_get_string (notes, i)), NULL));
  if (n_notes > MAX_NOTES)
    gtk_box_append (GTK_BOX (content),
                    gb_widget_new_label (_ ("There are more notes than fit here"), "dim-label"));
  gb_dialog_present_scrolled (owner, _ ("Properties and Notes"), content, PROPERTIES_WIDTH);
}
