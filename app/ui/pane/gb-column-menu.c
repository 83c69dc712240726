/* gb-column-menu.c: the menu of a header, and what dragging and clicking one does to the view.
 *
 * The list of columns stays open while it is ticked, so actions find their column by its id.
 */
#include "ui/pane/gb-column-menu.h"

#include "ui/widgets/gb-actions.h"
#include "ui/widgets/gb-widgets.h"

#define CHOOSER_COLUMNS 3

struct GbColumnMenu
{
  GbViewModel *model;
  GtkWidget *owner;
  GbGrid *grid;
  GActionMap *actions;
  char *target_column;
};

#define get_view(self) gb_view_model_get_view ((self)->model)

static const struct
{
  const char *id, *label;
  GbAggregate aggregate;
} aggregates[] = {
  { "sum", N_ ("_Sum"), GB_AGGREGATE_SUM },
  { "avg", N_ ("_Average"), GB_AGGREGATE_AVERAGE },
  { "min", N_ ("M_inimum"), GB_AGGREGATE_MIN },
  { "max", N_ ("Ma_ximum"), GB_AGGREGATE_MAX },
  { "unique", N_ ("_Unique Count"), GB_AGGREGATE_UNIQUE },
};

static GMenu *
add_section (GMenu *menu)
{
  g_autoptr (GMenu) section = g_menu_new ();

  g_menu_append_section (menu, NULL, G_MENU_MODEL (section));
  return section; /* the menu keeps it */
}

/* The table may still be showing an earlier range or filter, so only its columns are taken. */
static void
move_column (GbColumnMenu *self, guint from, guint to)
{
  const GbColumns *columns = gb_grid_get_columns (self->grid);
  g_autoptr (GError) error = NULL;
  g_autoptr (GPtrArray) order = NULL;
  g_autoptr (GStrvBuilder) ids = g_strv_builder_new ();
  g_autoptr (GHashTable) seen = g_hash_table_new (g_str_hash, g_str_equal);
  GbView *view;

  if (MAX (from, to) >= columns->n_slots)
    return;
  if ((order = gb_columns_move (columns, from, to, &error)) == NULL)
    {
      gb_session_say (gb_view_model_get_session (self->model), "%s", error->message);
      return;
    }
  view = gb_view_model_dup_view (self->model);
  g_strfreev (view->group);
  g_strfreev (view->columns);
  for (guint i = 0; i < order->len; i++)
    {
      const GbSlot *slot = order->pdata[i];

      if (slot->id == NULL)
        {
          view->group = g_strv_builder_end (ids);
          g_hash_table_remove_all (seen);
        }
      else if (slot->field.column != NULL && g_hash_table_add (seen, slot->id))
        g_strv_builder_add (ids, slot->id);
    }
  view->columns = g_strv_builder_end (ids);
  gb_view_model_change (self->model, view);
}

static void
sort_by (GbColumnMenu *self, guint index)
{
  const GbSlot *slot = &gb_grid_get_columns (self->grid)->slots[index];
  GbView *view;
  GbType type;

  if (slot->field.column == NULL)
    return;
  type = gb_field_get_type (&slot->field);
  view = gb_view_model_dup_view (self->model);
  g_free (view->sort);
  view->sort = g_strconcat (
      (slot->sort != 0 ? slot->sort > 0 : type == GB_TYPE_BYTES || type == GB_TYPE_COUNT) ? "-"
                                                                                          : "",
      slot->id, NULL);
  gb_view_model_change (self->model, view);
}

static guint
find_target (GbColumnMenu *self)
{
  const GbColumns *columns = gb_grid_get_columns (self->grid);

  for (guint i = 0; i < columns->n_slots; i++)
    if (g_strcmp0 (columns->slots[i].id, self->target_column) == 0)
      return i;
  return GB_NO_SLOT;
}

static void
on_move (GbColumnMenu *self, GVariant *parameter)
{
  const char *where = g_variant_get_string (parameter, NULL);
  guint from = find_target (self);
  guint to = g_str_equal (where, "across") ? gb_grid_get_columns (self->grid)->bar
             : g_str_equal (where, "left") ? from - 1
                                           : from + 1;

  move_column (self, from, to);
}

static gboolean
hide_column (GbColumnMenu *self, const char *id)
{
  GbView *view;

  if (g_strv_length (get_view (self)->group) + g_strv_length (get_view (self)->columns) <= 1)
    {
      gb_session_say (gb_view_model_get_session (self->model),
                      _ ("A table needs at least one column"));
      return FALSE;
    }
  view = gb_view_copy (get_view (self));
  gb_view_remove_column (view, id);
  gb_view_model_change (self->model, view);
  return TRUE;
}

static void
on_hide (GbColumnMenu *self, GVariant *parameter)
{

  if (self->target_column != NULL)
    hide_column (self, self->target_column);
}

/* Peak is offered as a way of adding up Size, and back. */
static const GbColumn *
get_base_column (GbColumnMenu *self, const GbField *field)
{
  GbField size;

  if (g_str_equal (field->column->id, "peak")
      && gb_field_parse (&size, get_view (self)->table, "size", NULL))
    return size.column;
  return field->column;
}

static void
on_aggregate (GbColumnMenu *self, GVariant *parameter)
{
  const char *how = g_variant_get_string (parameter, NULL);
  const char *old = self->target_column;
  g_autoptr (GbView) view = gb_view_copy (get_view (self));
  g_autofree char *text = NULL;
  g_autofree char *id = NULL;
  guint position = 0;
  GbField field;

  if (old == NULL || !gb_field_parse (&field, view->table, old, NULL))
    return;
  text = g_strconcat (get_base_column (self, &field)->id, how[0] != '\0' ? ":" : "", how, NULL);
  if (!gb_field_parse (&field, view->table, text, NULL))
    return;
  id = gb_field_dup_id (&field);

  if (view->sort != NULL && g_str_equal (view->sort + (view->sort[0] == '-'), old))
    {
      char *sort = g_strconcat (view->sort[0] == '-' ? "-" : "", id, NULL);

      g_free (view->sort);
      view->sort = sort;
    }
  while (view->columns[position] != NULL && !g_str_equal (view->columns[position], old))
    position++;
  if (!g_str_equal (id, old))
    {
      gb_view_remove_column (view, old);
      gb_view_place_column (view, id, FALSE, position);
    }
  gb_view_model_change (self->model, g_steal_pointer (&view));
}

static void
on_unit (GbColumnMenu *self, GVariant *parameter)
{
  const char *unit = g_variant_get_string (parameter, NULL);
  GbView *view;

  if (self->target_column == NULL)
    return;
  view = gb_view_copy (get_view (self));
  gb_view_set_unit (view, self->target_column, unit[0] != '\0' ? unit : NULL);
  gb_view_model_change (self->model, view);
}

static gboolean
is_shown (GbColumnMenu *self, const char *id)
{
  return g_strv_contains ((const char *const *) get_view (self)->group, id)
         || g_strv_contains ((const char *const *) get_view (self)->columns, id);
}

static void
on_ticked (GtkCheckButton *button, GbColumnMenu *self)
{
  const GbColumn *column = g_object_get_data (G_OBJECT (button), "column");
  GbView *view;

  if (gtk_check_button_get_active (button) == is_shown (self, column->id))
    return;
  if (is_shown (self, column->id))
    {
      if (!hide_column (self, column->id))
        gtk_check_button_set_active (button, TRUE);
      return;
    }
  /* Names go next to the bar, across which they are likely to be dragged. */
  view = gb_view_copy (get_view (self));
  gb_view_place_column (view, column->id, FALSE, column->type <= GB_TYPE_STACK ? 0 : G_MAXUINT);
  gb_view_model_change (self->model, view);
}

static GtkWidget *
new_chooser (GbColumnMenu *self)
{
  g_autofree const GbColumn **columns =
      gb_trace_list_columns (gb_view_model_get_trace (self->model), get_view (self)->table, FALSE);
  GtkWidget *grid = g_object_new (GTK_TYPE_GRID, "column-spacing", 8, NULL);
  int n_rows = ((int) g_strv_length ((GStrv) columns) + CHOOSER_COLUMNS - 1) / CHOOSER_COLUMNS;

  for (int i = 0; columns[i] != NULL; i++)
    {
      g_autofree char *title =
          gb_field_dup_title (&(GbField){ columns[i] }, get_view (self)->table);
      GtkWidget *button = gtk_check_button_new_with_label (title);

      gtk_check_button_set_active (GTK_CHECK_BUTTON (button), is_shown (self, columns[i]->id));
      gtk_widget_set_tooltip_text (button, columns[i]->help != NULL ? _ (columns[i]->help) : NULL);
      g_object_set_data (G_OBJECT (button), "column", (gpointer) columns[i]);
      g_signal_connect (button, "toggled", G_CALLBACK (on_ticked), self);
      gtk_grid_attach (GTK_GRID (grid), button, i / n_rows, i % n_rows, 1, 1);
    }
  gtk_widget_add_css_class (grid, "column-chooser");
  return grid;
}

static void
add_choice (GMenu *menu, const char *label, const char *action, const char *target)
{
  g_autofree char *detailed = g_strdup_printf ("%s('%s')", action, target);

  g_menu_append (menu, label, detailed);
}

static void
add_aggregates (GbColumnMenu *self, GMenu *section, const GbField *field)
{
  const GbColumn *column = get_base_column (self, field);
  g_autoptr (GMenu) menu = g_menu_new ();
  gboolean sums = (column->type == GB_TYPE_BYTES || column->type == GB_TYPE_COUNT)
                  && gb_column_can_aggregate (column, GB_AGGREGATE_SUM);
  const char *state = column != field->column ? "peak" : "";
  GbField peak;

  add_choice (menu, sums ? _ ("_Sum") : _ ("_None"), "pane.aggregate", "");
  for (guint i = sums; i < G_N_ELEMENTS (aggregates); i++)
    {
      if (gb_column_can_aggregate (column, aggregates[i].aggregate))
        add_choice (menu, _ (aggregates[i].label), "pane.aggregate", aggregates[i].id);
      if (field->aggregate == aggregates[i].aggregate)
        state = aggregates[i].id;
    }
  if (g_str_equal (column->id, "size")
      && gb_field_parse (&peak, get_view (self)->table, "peak", NULL))
    add_choice (menu, _ ("_Peak"), "pane.aggregate", "peak");

  gb_actions_set_state (self->actions, "aggregate", state);
  if (g_menu_model_get_n_items (G_MENU_MODEL (menu)) > 1)
    g_menu_append_submenu (section, _ ("_Aggregation"), G_MENU_MODEL (menu));
}

static void
add_units (GbColumnMenu *self, GMenu *section, const GbSlot *slot)
{
  static const char *const units[2][4][2] = {
    { { "B", N_ ("_Bytes") }, { "KB", N_ ("_KB") }, { "MB", N_ ("_MB") }, { "GB", N_ ("_GB") } },
    { { "s", N_ ("_Seconds") },
      { "ms", N_ ("_Milliseconds") },
      { "us", N_ ("M_icroseconds") },
      { "ns", N_ ("_Nanoseconds") } },
  };
  GbType type = gb_field_get_type (&slot->field);
  gboolean is_time =
      type == GB_TYPE_TIME
      && g_str_equal (gb_trace_get_time_unit (gb_view_model_get_trace (self->model)), "s");
  const char *unit = gb_view_get_unit (get_view (self), slot->id);
  g_autoptr (GMenu) menu = g_menu_new ();

  if (type != GB_TYPE_BYTES && !is_time)
    return;
  add_choice (menu, _ ("_Automatic"), "pane.unit", "");
  for (guint i = 0; i < G_N_ELEMENTS (units[0]); i++)
    add_choice (menu, _ (units[is_time][i][1]), "pane.unit", units[is_time][i][0]);
  gb_actions_set_state (self->actions, "unit", unit != NULL ? unit : "");
  g_menu_append_submenu (section, _ ("_Unit"), G_MENU_MODEL (menu));
}

static void
add_column_items (GbColumnMenu *self, GMenu *menu, const GbColumns *columns, guint index)
{
  const GbSlot *slot = &columns->slots[index];
  GMenu *section = add_section (menu);

  if (index < columns->bar)
    g_menu_append (section, _ ("Stop _Grouping by This Column"), "pane.move-column::across");
  else if (slot->field.column != NULL && slot->field.aggregate == GB_AGGREGATE_DEFAULT
           && gb_column_can_group (slot->field.column))
    g_menu_append (section, _ ("_Group by This Column"), "pane.move-column::across");
  if (index > 0)
    g_menu_append (section, _ ("Move _Left"), "pane.move-column::left");
  if (index + 1 < columns->n_slots)
    g_menu_append (section, _ ("Move _Right"), "pane.move-column::right");
  if (slot->field.column == NULL)
    return;

  g_menu_append (section, _ ("_Hide Column"), "pane.hide-column");
  if (index > columns->bar)
    add_aggregates (self, section, &slot->field);
  add_units (self, section, slot);
}

void
gb_column_menu_popup (GbColumnMenu *self, guint slot, double x, double y)
{
  const GbColumns *columns = gb_grid_get_columns (self->grid);
  g_autoptr (GMenu) menu = g_menu_new ();
  g_autoptr (GMenuItem) chooser = g_menu_item_new (NULL, NULL);
  GtkWidget *popover;

  g_clear_pointer (&self->target_column, g_free);
  if (slot < columns->n_slots)
    {
      self->target_column = g_strdup (columns->slots[slot].id);
      add_column_items (self, menu, columns, slot);
    }
  g_menu_item_set_attribute (chooser, "custom", "s", "chooser");
  g_menu_append_item (add_section (menu), chooser);

  popover = gtk_popover_menu_new_from_model (G_MENU_MODEL (menu));
  gtk_popover_menu_add_child (GTK_POPOVER_MENU (popover), new_chooser (self), "chooser");
  gb_widget_show_popover (self->owner, popover, x, y);
}

GbColumnMenu *
gb_column_menu_new (GbViewModel *model, GtkWidget *owner, GbGrid *grid, GActionMap *actions)
{
  static const GbAction own[] = { GB_ACTION ("move-column", on_move, "s"),
                                  GB_ACTION ("hide-column", on_hide),
                                  GB_ACTION ("aggregate", on_aggregate, "s", TRUE),
                                  GB_ACTION ("unit", on_unit, "s", TRUE),
                                  { NULL } };
  GbColumnMenu *self = g_new (GbColumnMenu, 1);

  *self = (GbColumnMenu){ model, owner, grid, actions };
  gb_actions_add (actions, own, self);
  g_object_connect (grid, "swapped-signal::move-requested", move_column, self,
                    "swapped-signal::sort-requested", sort_by, self, "swapped-signal::header-menu",
                    gb_column_menu_popup, self, NULL);
  return self;
}

void
gb_column_menu_free (GbColumnMenu *self)
{
  g_free (self->target_column);
  g_free (self);
}
