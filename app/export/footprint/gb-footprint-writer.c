/* gb-footprint-writer.c: three spellings of one tree.  Every name in it is text from a trace. */
#include "export/footprint/gb-footprint-writer.h"

#include "base/gb-units.h"
#include "export/gb-escape.h"
#include "export/gb-html.h"
#include "export/gb-json.h"

#define REPORT_VERSION 1
#define N_CELLS 3 /* size, baseline, change */

#define node_at(nodes, i) ((const GbFootprintNode *) (nodes)->pdata[i])

typedef struct
{
  const GbFootprint *report;
  const char *name;
  const char *baseline_name;
  GString *out;
} Page;

static guint
count_cells (const Page *page)
{
  return page->report->has_baseline ? N_CELLS : 1;
}

static const char *
get_heading (guint cell)
{
  return cell == 0 ? _ ("Size") : cell == 1 ? _ ("Baseline") : _ ("Change");
}

static gboolean
get_cell (const GbFootprintNode *node, guint cell, gint64 *bytes)
{
  if (cell == 2)
    return gb_footprint_node_get_change (node, bytes);
  *bytes = cell == 0 ? node->size : node->baseline;
  return cell == 0 ? node->known : node->baseline_known;
}

static char *
format_cell (const GbFootprintNode *node, guint cell)
{
  g_autofree char *size = NULL;
  gint64 bytes;

  if (!get_cell (node, cell, &bytes))
    return g_strdup (_ ("unknown"));
  size = gb_format_size (bytes, NULL);
  return g_strconcat (cell == 2 && bytes > 0 ? "+" : "", size, NULL);
}

static char *
describe_source (const char *name, const char *snapshot)
{
  return snapshot != NULL ? g_strdup_printf (_ ("%s, snapshot %s"), name, snapshot)
                          : g_strdup (name);
}

static char *
make_title (const Page *page)
{
  g_autofree char *source = describe_source (page->name, page->report->snapshot);
  g_autofree char *baseline =
      describe_source (page->baseline_name, page->report->baseline_snapshot);

  return page->report->has_baseline
             ? g_strdup_printf (_ ("Memory footprint of %s, against %s"), source, baseline)
             : g_strdup_printf (_ ("Memory footprint of %s"), source);
}

/* ---- Text */

static void
append_text_cell (GString *out, const char *text)
{
  g_string_append_printf (out, "%*s%s  ", MAX (11 - (int) gb_text_get_width (text), 0), "", text);
}

static void
append_text_node (const Page *page, const GbFootprintNode *node, guint depth, guint max_depth)
{
  for (guint cell = 0; cell < count_cells (page); cell++)
    {
      g_autofree char *text = format_cell (node, cell);

      append_text_cell (page->out, text);
    }
  g_string_append_printf (page->out, "%*s", (int) depth * 2, "");
  gb_escape_terminal (page->out, node->label);
  g_string_append_c (page->out, '\n');
  for (guint i = 0; depth < max_depth && i < node->children->len; i++)
    append_text_node (page, node_at (node->children, i), depth + 1, max_depth);
}

static void
append_text (const Page *page)
{
  const GPtrArray *figures = page->report->figures;
  g_autofree char *title = make_title (page);
  GString *out = page->out;

  gb_escape_terminal (out, title);
  g_string_append (out, "\n\n");
  for (guint cell = 0; cell < count_cells (page); cell++)
    append_text_cell (out, get_heading (cell));
  g_string_append_printf (out, "%s\n", _ ("Figure"));
  for (guint i = 0; i < figures->len; i++)
    append_text_node (page, node_at (figures, i), 0, 0);
  for (guint i = 0; page->report->notes[i] != NULL; i++)
    g_string_append_printf (out, "%s%s.\n", i == 0 ? "\n" : "", page->report->notes[i]);

  for (guint i = 0; i < figures->len; i++)
    if (node_at (figures, i)->known && node_at (figures, i)->children->len > 0)
      {
        g_string_append_printf (out, "\n%s:\n", node_at (figures, i)->help);
        append_text_node (page, node_at (figures, i), 0, G_MAXUINT);
      }
}

/* ---- JSON */

static void
set_json_cell (JsonObject *object, const char *key, const GbFootprintNode *node, guint cell)
{
  gint64 bytes;

  if (get_cell (node, cell, &bytes))
    json_object_set_int_member (object, key, bytes);
  else
    json_object_set_null_member (object, key);
}

static JsonArray *
make_json_nodes (const Page *page, const GPtrArray *nodes)
{
  static const char *const keys[N_CELLS] = { "size", "baseline", "change" };
  JsonArray *array = json_array_new ();

  for (guint i = 0; i < nodes->len; i++)
    {
      const GbFootprintNode *node = node_at (nodes, i);
      JsonObject *object = json_object_new ();

      if (node->id != NULL)
        json_object_set_string_member (object, "id", node->id);
      json_object_set_string_member (object, "name", node->label);
      for (guint cell = 0; cell < N_CELLS && cell < count_cells (page); cell++)
        set_json_cell (object, keys[cell], node, cell);
      if (node->id != NULL && node->view != NULL)
        {
          json_object_set_string_member (object, "table", node->view->table->id);
          json_object_set_array_member (object, "filters",
                                        gb_json_array_from_strv (node->view->filters));
        }
      json_object_set_array_member (object, "owners", make_json_nodes (page, node->children));
      json_array_add_object_element (array, object);
    }
  return array;
}

static void
set_json_sizes (JsonObject *object, const GPtrArray *nodes)
{
  for (guint i = 0; i < nodes->len; i++)
    if (node_at (nodes, i)->id != NULL)
      {
        set_json_cell (object, node_at (nodes, i)->id, node_at (nodes, i), 0);
        set_json_sizes (object, node_at (nodes, i)->children);
      }
}

static void
append_json (const Page *page)
{
  const GbFootprint *report = page->report;
  g_autoptr (JsonObject) root = json_object_new ();

  json_object_set_int_member (root, "version", REPORT_VERSION);
  json_object_set_string_member (root, "trace", page->name);
  json_object_set_string_member (root, "snapshot", report->snapshot);
  json_object_set_array_member (root, "snapshots", gb_json_array_from_strv (report->snapshots));
  if (report->has_baseline)
    {
      json_object_set_string_member (root, "baseline_trace", page->baseline_name);
      json_object_set_string_member (root, "baseline_snapshot", report->baseline_snapshot);
    }
  set_json_sizes (root, report->figures);
  json_object_set_array_member (root, "notes", gb_json_array_from_strv (report->notes));
  json_object_set_array_member (root, "figures", make_json_nodes (page, report->figures));
  gb_json_append (page->out, root);
}

/* ---- HTML */

static const char style[] =
    ".row { display: flex; padding: .15rem 0; border-bottom: 1px solid #8883 }\n"
    ".row::before { content: ''; flex: 0 0 1.2rem }\n"
    "summary.row { cursor: pointer; list-style: none }\n"
    "summary.row::before { content: '\\25b8' }\n"
    "[open] > summary.row::before { content: '\\25be' }\n"
    ".row span { flex: 0 0 7rem; text-align: right; font-variant-numeric: tabular-nums }\n"
    ".row .name { flex: 1; text-align: left; overflow-wrap: anywhere }\n"
    ".row small { display: block; opacity: .7; font-weight: normal }\n"
    "main > .row, main > details > summary { font-weight: 600 }\n"
    "details > :not(summary) { margin-left: 1.2rem }\n";

static void
append_html_node (const Page *page, const GbFootprintNode *node)
{
  gboolean opens = node->children->len > 0;
  GString *out = page->out;

  g_string_append (out, opens ? "<details><summary class=\"row\">" : "<div class=\"row\">");
  gb_html_append (out, "<span class=\"name\">", node->label, "");
  if (node->help != NULL)
    gb_html_append (out, "<small>", node->help, "</small>");
  g_string_append (out, "</span>");
  for (guint cell = 0; cell < count_cells (page); cell++)
    {
      g_autofree char *text = format_cell (node, cell);

      gb_html_append (out, "<span>", text, "</span>");
    }
  g_string_append (out, opens ? "</summary>\n" : "</div>\n");
  for (guint i = 0; i < node->children->len; i++)
    append_html_node (page, node_at (node->children, i));
  g_string_append (out, opens ? "</details>\n" : "");
}

static void
append_html (const Page *page)
{
  g_autofree char *title = make_title (page);
  GString *out = page->out;

  gb_html_begin (out, title, style);
  for (guint i = 0; page->report->notes[i] != NULL; i++)
    gb_html_append (out, "<p>", page->report->notes[i], ".</p>\n");

  g_string_append (out, "<main>\n<div class=\"row\"><span class=\"name\"></span>");
  for (guint cell = 0; cell < count_cells (page); cell++)
    gb_html_append (out, "<span>", get_heading (cell), "</span>");
  g_string_append (out, "</div>\n");
  for (guint i = 0; i < page->report->figures->len; i++)
    append_html_node (page, node_at (page->report->figures, i));
  g_string_append (out, "</main>\n");
  gb_html_end (out);
}

char *
gb_footprint_render (const GbFootprint *report, GbFootprintFormat format, const char *name,
                     const char *baseline_name)
{
  Page page = { report, name, baseline_name != NULL ? baseline_name : "", g_string_new (NULL) };

  if (format == GB_FOOTPRINT_JSON)
    append_json (&page);
  else if (format == GB_FOOTPRINT_HTML)
    append_html (&page);
  else
    append_text (&page);
  return g_string_free (page.out, FALSE);
}
