/* gb-pane-menus.c: the menus of the pane, its rows, its graph and its flame boxes.
 *
 * Every item has a mnemonic, and no two in a menu share one.
 */
#include "ui/pane/gb-pane-private.h"

#define MAX_NAME_CHARS 70

GMenu *
gb_menu_add_section (GMenu *menu)
{
  GMenu *section = g_menu_new ();

  g_menu_append_section (menu, NULL, G_MENU_MODEL (section));
  g_object_unref (section); /* the menu keeps it */
  return section;
}

void
gb_menu_add_name (GMenu *menu, GMenu *section, const char *name, const char *action)
{
  g_autofree char *valid = g_utf8_make_valid (name, -1);
  g_autofree char *start =
      g_utf8_substring (valid, 0, MIN (g_utf8_strlen (valid, -1), MAX_NAME_CHARS));
  g_autofree char *label = gb_widget_dup_mnemonic (G_MENU_MODEL (menu), start);
  g_autoptr (GMenuItem) item = g_menu_item_new (label, NULL);

  g_menu_item_set_action_and_target (item, action, "s", valid);
  g_menu_append_item (section, item);
}

GMenuModel *
gb_pane_dup_chart_menu (void)
{
  GMenu *menu = g_menu_new ();
  GMenu *charts = gb_menu_add_section (menu);

  g_menu_append (charts, _ ("_Lines"), "pane.chart::lines");
  g_menu_append (charts, _ ("_Stacked"), "pane.chart::stacked");
  g_menu_append (charts, _ ("_Bars"), "pane.chart::bars");
  g_menu_append (charts, _ ("_Flame Graph"), "pane.chart::flame");
  g_menu_append (gb_menu_add_section (menu), _ ("Set B_udget…"), "pane.budget");
  return G_MENU_MODEL (menu);
}

static void
add_expansion_items (GMenu *section)
{
  g_menu_append (section, _ ("Expand _All"), "pane.expand-all");
  g_menu_append (section, _ ("Co_llapse All"), "pane.collapse-all");
}

GMenuModel *
gb_pane_dup_main_menu (void)
{
  GMenu *menu = g_menu_new ();
  GMenu *section = gb_menu_add_section (menu);

  g_menu_append (section, _ ("Choose C_olumns…"), "pane.columns");
  add_expansion_items (section);
  g_menu_append (section, _ ("Clear Filte_rs"), "pane.clear-filters");

  section = gb_menu_add_section (menu);
  g_menu_append (section, _ ("Open in New _Tab"), "pane.new-tab");
  g_menu_append (section, _ ("Copy as Co_mmand"), "pane.copy-command");

  section = gb_menu_add_section (menu);
  g_menu_append (section, _ ("Export _CSV…"), "pane.export::csv");
  g_menu_append (section, _ ("Export _JSON…"), "pane.export::json");
  g_menu_append (section, _ ("Export _Folded Stacks…"), "pane.export::folded");
  g_menu_append (section, _ ("Export _pprof…"), "pane.export::pprof");
  g_menu_append (section, _ ("Export _SQLite…"), "pane.export::sqlite");
  g_menu_append (section, _ ("Export _Image…"), "pane.export::image");
  return G_MENU_MODEL (menu);
}

void
gb_pane_popup (GbPane *self, GtkWidget *popover, GtkWidget *widget, double x, double y)
{
  graphene_point_t point;

  if (!gtk_widget_compute_point (widget, GTK_WIDGET (self), &GRAPHENE_POINT_INIT (x, y), &point))
    point = GRAPHENE_POINT_INIT (0, 0);
  gb_widget_show_popover (GTK_WIDGET (self), popover, point.x, point.y);
}

static void
popup_row_menu (GbPane *self, GtkWidget *widget, double x, double y)
{
  g_autoptr (GMenu) menu = g_menu_new ();
  GMenu *section;

  if (self->target_function != NULL || self->target_module != NULL)
    {
      section = gb_menu_add_section (menu);
      g_menu_append (section, _ ("View Calle_rs By Function"), "pane.callers");
      g_menu_append (section, _ ("View Callers By _Module"), "pane.module-callers");
      g_menu_append (section, _ ("View Call_ees By Function"), "pane.callees");
      g_menu_append (section, _ ("View Callees By Mod_ule"), "pane.module-callees");
    }
  if (self->view->flip != GB_FLIP_NONE)
    g_menu_append (gb_menu_add_section (menu), _ ("_Back to All Stacks"), "pane.unflip");

  section = gb_menu_add_section (menu);
  g_menu_append (section, _ ("Filter _To Selection"), "pane.filter-to");
  g_menu_append (section, _ ("Filter _Out Selection"), "pane.filter-out");
  if (self->view->filters[0] != NULL)
    g_menu_append (section, _ ("Clear _Filters"), "pane.clear-filters");

  section = gb_menu_add_section (menu);
  g_menu_append (section, _ ("_Details"), "pane.details");
  g_menu_append (section, _ ("_Copy"), "pane.copy");
  g_menu_append (section, _ ("Copy _Name"), "pane.copy-name");
  add_expansion_items (gb_menu_add_section (menu));
  gb_pane_popup (self, gtk_popover_menu_new_from_model (G_MENU_MODEL (menu)), widget, x, y);
}

void
gb_pane_popup_row_menu (GbPane *self, guint64 row, double x, double y)
{
  gb_pane_target_row (self, gb_row_loader_get_row (self->feed, row));
  popup_row_menu (self, GTK_WIDGET (self->grid), x, y);
}

void
gb_pane_popup_box_menu (GbPane *self, GStrv path, const char *label, const char *module,
                        gboolean is_frame, double x, double y)
{
  gboolean is_module = is_frame && self->view->by_module;

  gb_row_loader_step (self->feed, &(GbRowStep){ .kind = GB_ROWS_REVEAL, .path = path });
  gb_pane_set_target (self, label, is_frame && !is_module ? label : NULL,
                      is_module ? label : module);
  popup_row_menu (self, GTK_WIDGET (self->graph), x, y);
}

void
gb_pane_popup_graph_menu (GbPane *self, double x, double y)
{
  g_autoptr (GMenu) menu = g_menu_new ();
  g_autoptr (GMenuModel) own = gb_graph_dup_menu (self->graph);
  g_autoptr (GMenuModel) charts = gb_pane_dup_chart_menu ();
  GMenu *section = gb_menu_add_section (menu);

  g_menu_append (section, _ ("Summary _Table"), "pane.summary-table");
  g_menu_append (section, _ ("Open in _New Tab"), "pane.zoom-new-tab");
  g_menu_append_section (menu, NULL, own);
  if (gb_pane_can_ask_leaks (self) && gb_graph_get_time_at (self->graph, x, &self->target_time))
    {
      section = gb_menu_add_section (menu);
      g_menu_append (section, _ ("Show What Sur_vives from Selection"), "pane.survivors");
      g_menu_append (section, _ ("Show What Is _Live Here"), "pane.live-here");
    }
  section = gb_menu_add_section (menu);
  g_menu_append_submenu (section, _ ("C_hart"), charts);
  g_menu_append (section, _ ("E_xport Image…"), "pane.export::image");
  gb_graph_popup (self->graph, G_MENU_MODEL (menu), x, y);
}
