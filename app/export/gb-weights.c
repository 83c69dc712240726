/* gb-weights.c: the columns of a view that can weigh a stack. */
#include "export/gb-weights.h"

GbView *
gb_view_copy_weights (const GbView *view, gboolean with_stack, GError **error)
{
  const char *sorted = view->sort ? view->sort + (*view->sort == '-') : "";
  g_autoptr (GbView) copy = gb_view_copy (view);
  GbField field;

  for (guint i = 0; view->columns[i] != NULL; i++)
    if (!gb_field_parse (&field, view->table, view->columns[i], error))
      return NULL;
    else if (!gb_field_adds_up (&field))
      gb_view_remove_column (copy, view->columns[i]);
    else if (g_str_equal (view->columns[i], sorted))
      gb_view_place_column (copy, sorted, FALSE, 0);
  if (copy->columns[0] == NULL)
    {
      gb_fail (error, GB_ERROR_USAGE,
               _ ("This format needs a column that adds up, such as size, count or at_peak"));
      return NULL;
    }
  if ((with_stack || view->group[0] == NULL)
      && !g_strv_contains ((const char **) view->group, gb_view_get_stack_column (view)))
    gb_view_place_column (copy, "stack", TRUE, G_MAXUINT);
  return g_steal_pointer (&copy);
}
