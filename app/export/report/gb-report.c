/* gb-report.c: gathers a trace's findings, and spells them as JSON. */
#include "export/report/gb-report.h"

#include "export/gb-json.h"

#define REPORT_VERSION 1

gboolean
gb_report_find (GbReport *self, GCancellable *cancellable, GError **error)
{
  self->findings = gb_findings_list_all (self->trace, self->baseline, cancellable, error);
  return self->findings != NULL;
}

void
gb_report_clear (GbReport *self)
{
  g_clear_pointer (&self->findings, g_ptr_array_unref);
}

static void
set_figure (JsonObject *object, const char *key, gint64 figure)
{
  if (figure != GB_UNKNOWN)
    json_object_set_int_member (object, key, figure);
  else
    json_object_set_null_member (object, key);
}

static void
set_command (JsonObject *object, const GbReport *self, const GbView *view, gboolean compares)
{
  g_autofree char *command = view != NULL ? self->format_command (self, view, compares) : NULL;

  json_object_set_string_member (object, "command", command);
}

static JsonObject *
make_finding (const GbReport *self, const GbFinding *finding)
{
  JsonObject *object = json_object_new ();
  JsonArray *sites = json_array_new ();

  json_object_set_string_member (object, "id", finding->id);
  json_object_set_string_member (object, "table", finding->view ? finding->view->table->id : NULL);
  json_object_set_string_member (object, "title", finding->title);
  json_object_set_string_member (object, "headline", finding->headline);
  json_object_set_boolean_member (object, "warning", finding->is_warning);
  set_figure (object, "bytes", finding->bytes);
  set_figure (object, "standard_error", finding->standard_error);
  set_figure (object, "count", finding->count);
  set_command (object, self, finding->view, finding->compares);
  for (guint i = 0; i < finding->culprits->len; i++)
    {
      const GbCulprit *culprit = finding->culprits->pdata[i];
      JsonObject *site = json_object_new ();

      json_object_set_string_member (site, "name", culprit->name);
      json_object_set_string_member (site, "blame", culprit->blame);
      json_object_set_string_member (site, "blame_line", culprit->blame_line);
      set_figure (site, "bytes", culprit->bytes);
      set_figure (site, "standard_error", culprit->standard_error);
      set_figure (site, "count", culprit->count);
      json_object_set_string_member (site, "remark", culprit->remark);
      set_command (site, self, culprit->view, finding->compares);
      json_array_add_object_element (sites, site);
    }
  json_object_set_array_member (object, "sites", sites);
  return object;
}

char *
gb_report_render_json (const GbReport *self)
{
  g_autoptr (JsonObject) root = json_object_new ();
  JsonArray *findings = json_array_new ();
  GString *out = g_string_new (NULL);

  for (guint i = 0; i < self->findings->len; i++)
    json_array_add_object_element (findings, make_finding (self, self->findings->pdata[i]));
  json_object_set_int_member (root, "version", REPORT_VERSION);
  json_object_set_string_member (root, "trace", self->name);
  json_object_set_string_member (root, "baseline_trace", self->baseline_name);
  json_object_set_array_member (root, "findings", findings);
  gb_json_append (out, root);
  return g_string_free (out, FALSE);
}
