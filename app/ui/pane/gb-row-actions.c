/* gb-row-actions.c: callers, filters, blame and the clipboard, for the rows picked. */
#include "ui/pane/gb-row-actions.h"

#include "analysis/view/gb-expr.h"
#include "ui/widgets/gb-actions.h"

struct GbRowActions
{
  GbViewModel *model;
  GbSession *session; /* the model's */
  GbPivotRows *rows;
  GActionMap *actions;

  /* The target. */
  char *label;
  gboolean is_function;
  char *module;
};

/* Any text may be NULL. */
static void
set_target (GbRowActions *self, const char *label, gboolean is_function, const char *module)
{
  static const char *const of_functions[] = { "callers", "callees", "mine", "not-mine" };
  static const char *const of_rows[] = { "filter-to", "filter-out", "copy" };
  const GbVisibleRows *sight = gb_row_source_get_visible (self->rows);

  g_free (self->label);
  g_free (self->module);
  self->label = g_strdup (label);
  self->is_function = is_function;
  self->module = g_strdup (module);

  for (guint i = 0; i < G_N_ELEMENTS (of_functions); i++)
    gb_actions_enable (self->actions, of_functions[i], is_function);
  /* A row that a menu was just opened on may not have been reported as selected yet. */
  for (guint i = 0; i < G_N_ELEMENTS (of_rows); i++)
    gb_actions_enable (self->actions, of_rows[i],
                       label != NULL || (sight != NULL && !gtk_bitset_is_empty (sight->selection)));
  gb_actions_enable (self->actions, "module-callers", module != NULL);
  gb_actions_enable (self->actions, "module-callees", module != NULL);
  gb_actions_enable (self->actions, "copy-name", label != NULL);
}

void
gb_row_actions_target_row (GbRowActions *self, const GbRow *row)
{
  const GbVisibleRows *sight = gb_row_source_get_visible (self->rows);
  const GbView *view = row != NULL ? sight->question->view : NULL;

  if (row == NULL)
    set_target (self, NULL, FALSE, NULL);
  else if (row->kind == GB_ROW_FRAME
               ? view->by_module
               : row->kind == GB_ROW_GROUP && g_str_equal (view->group[row->column], "module"))
    set_target (self, row->label, FALSE, row->label);
  else
    set_target (self, row->label, gb_visible_rows_get_function (sight, row) != NULL, row->module);
}

void
gb_row_actions_target_box (GbRowActions *self, const GbFlameBox *box)
{
  gboolean is_module = box->kind == GB_ROW_FRAME && gb_view_model_get_view (self->model)->by_module;

  set_target (self, box->label, box->kind == GB_ROW_FRAME && !is_module,
              is_module ? box->label : box->module);
}

/* TRUE if the request has an answer; otherwise says why not. */
static gboolean
check_answer (GbRowActions *self, const GError *error)
{
  if (error != NULL && !g_error_matches (error, G_IO_ERROR, G_IO_ERROR_CANCELLED))
    gb_session_say (self->session, "%s", error->message);
  return error == NULL;
}

static void
filter_by (GbRowActions *self, GStrv taken, const GError *error, gboolean exclude)
{
  g_auto (GStrv) queries = taken;
  const GbVisibleRows *sight = gb_row_source_get_visible (self->rows);
  guint n = check_answer (self, error) ? g_strv_length (queries) : 0;
  g_autofree char *query = NULL, *name = NULL;
  GbView *view;

  if (n == 0 || sight == NULL)
    return;
  if (n == 1 && gb_row_source_is_selected (self->rows, sight->cursor))
    name = g_strdup_printf (exclude ? _ ("Without %s") : _ ("Only %s"),
                            sight->cursor_row->rows->shown);
  else
    name = g_strdup_printf (exclude ? ngettext ("Without %u row", "Without %u rows", n)
                                    : ngettext ("Only %u row", "Only %u rows", n),
                            n);
  query = gb_expr_any ((const char *const *) queries, exclude);
  view = gb_view_model_dup_view (self->model);
  gb_view_drop_filter (view, query);
  gb_view_add_filter (view, query);
  gb_view_model_name_filter (self->model, query, name);
  gb_view_model_change (self->model, view);
}

static void
on_included (gpointer queries, const GError *error, gpointer self)
{
  filter_by (self, queries, error, FALSE);
}

static void
on_excluded (gpointer queries, const GError *error, gpointer self)
{
  filter_by (self, queries, error, TRUE);
}

static void
filter_to (GbRowActions *self)
{
  gb_pivot_rows_list_queries (self->rows, FALSE, on_included, self);
}

static void
filter_out (GbRowActions *self)
{
  gb_pivot_rows_list_queries (self->rows, FALSE, on_excluded, self);
}

static void
copy_text (GbRowActions *self, const char *text)
{
  g_autofree char *valid = g_utf8_make_valid (text, -1);

  gdk_clipboard_set_text (gdk_display_get_clipboard (gdk_display_get_default ()), valid);
}

static void
on_formatted (gpointer result, const GError *error, gpointer self)
{
  g_autofree char *text = result;

  if (check_answer (self, error))
    copy_text (self, text);
}

static void
copy_rows (GbRowActions *self)
{
  gb_pivot_rows_format_selection (self->rows, on_formatted, self);
}

static void
copy_name (GbRowActions *self)
{
  copy_text (self, self->label);
}

static void
copy_command (GbRowActions *self)
{
  GbTabModel *tab = gb_view_model_get_tab (self->model);
  const GbBaseline *baseline = gb_tab_model_get_baseline (tab);
  g_autofree char *command = gb_view_options_format_command (
      gb_session_get_rules (self->session), gb_view_model_get_view (self->model),
      gb_session_get_trace (self->session), gb_session_get_path (self->session),
      baseline != NULL ? gb_tab_model_get_baseline_path (tab) : NULL,
      baseline != NULL ? &baseline->range : NULL);

  copy_text (self, command);
  gb_session_say (self->session, _ ("Copied: %s"), command);
}

/* The name of the action says which way, and by what. */
static void
flip (GbRowActions *self, GVariant *unused, GAction *action)
{
  const char *name = g_action_get_name (action);
  gboolean by_module = g_str_has_prefix (name, "module-");
  GbView *view = gb_view_model_dup_view (self->model);

  gb_view_set_flip (view, g_str_has_suffix (name, "callers") ? GB_FLIP_CALLERS : GB_FLIP_CALLEES,
                    by_module ? self->module : self->label, by_module);
  gb_view_model_change (self->model, view);
}

static void
call_mine (GbRowActions *self)
{
  gb_session_set_owner (self->session, self->label, TRUE);
}

static void
call_not_mine (GbRowActions *self)
{
  gb_session_set_owner (self->session, self->label, FALSE);
}

GbRowActions *
gb_row_actions_new (GbViewModel *model, GbPivotRows *rows, GActionMap *actions)
{
  static const GbAction own[] = {
    GB_ACTION ("callers", flip),
    GB_ACTION ("callees", flip),
    GB_ACTION ("module-callers", flip),
    GB_ACTION ("module-callees", flip),
    GB_ACTION ("mine", call_mine),
    GB_ACTION ("not-mine", call_not_mine),
    GB_ACTION ("filter-to", filter_to),
    GB_ACTION ("filter-out", filter_out),
    GB_ACTION ("copy", copy_rows),
    GB_ACTION ("copy-name", copy_name),
    GB_ACTION ("copy-command", copy_command),
    { NULL },
  };
  GbRowActions *self = g_new (GbRowActions, 1);

  *self = (GbRowActions){ model, gb_view_model_get_session (model), rows, actions };
  gb_actions_add (actions, own, self);
  set_target (self, NULL, FALSE, NULL);
  return self;
}

void
gb_row_actions_free (GbRowActions *self)
{
  g_free (self->label);
  g_free (self->module);
  g_free (self);
}
