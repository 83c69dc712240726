/* gb-report-text.c: findings for a terminal. */
#include "export/gb-escape.h"
#include "export/report/gb-report.h"

#define MOST_LINES 5 /* under one finding */
#define AMOUNT_WIDTH 12
#define WIDEST_NAME 40
#define WIDEST_PLACE 32

#define finding_at(report, i) ((const GbFinding *) (report)->findings->pdata[i])

typedef struct
{
  guint title;
  guint name;
  guint place;
} Widths;

/* @text made safe, and cut from the front to fit @most columns: a name's end says most. */
static char *
fit (const char *text, guint most)
{
  g_autoptr (GString) safe = g_string_new (NULL);
  const char *tail;

  gb_escape_terminal (safe, text ?: "");
  if (gb_text_get_width (safe->str) <= most)
    return g_strdup (safe->str);
  tail = g_utf8_offset_to_pointer (safe->str, MAX (g_utf8_strlen (safe->str, -1) - most, 0));
  while (gb_text_get_width (tail) >= most)
    tail = g_utf8_next_char (tail);
  return g_strconcat ("…", tail, NULL);
}

static guint
measure (const char *text, guint most)
{
  g_autofree char *fitted = fit (text, most);

  return gb_text_get_width (fitted);
}

/* A negative @width aligns right. */
static void
append_cell (GString *out, const char *text, int width, guint most)
{
  g_autofree char *fitted = fit (text, most);
  int padding = MAX (ABS (width) - (int) gb_text_get_width (fitted), 0);

  g_string_append_printf (out, "%*s%s%*s  ", width < 0 ? padding : 0, "", fitted,
                          width < 0 ? 0 : padding, "");
}

static void
end_line (GString *out)
{
  while (out->str[out->len - 1] == ' ')
    g_string_truncate (out, out->len - 1);
  g_string_append_c (out, '\n');
}

static gboolean
has_sentences (const GbFinding *finding)
{
  return g_str_equal (finding->id, GB_FINDING_GAPS);
}

/* How many lines each finding shows.  The more important get a further one first. */
static guint *
share_rows (const GbReport *self, const GbScreen *screen)
{
  guint *shown = g_new0 (guint, self->findings->len + 1);
  guint n_rows = 0;

  for (guint i = 0; i < self->findings->len; i++)
    n_rows += 1 + (finding_at (self, i)->view != NULL);
  for (guint round = 0; round < MOST_LINES; round++)
    for (guint i = 0; i < self->findings->len && (round == 0 || n_rows < screen->n_rows); i++)
      if (round < finding_at (self, i)->culprits->len
          && !(screen->omits_gaps && has_sentences (finding_at (self, i))))
        {
          shown[i]++;
          n_rows++;
        }
  return shown;
}

static Widths
measure_columns (const GbReport *self, const guint *shown)
{
  Widths widths = { 0 };

  for (guint i = 0; i < self->findings->len; i++)
    {
      const GbFinding *finding = finding_at (self, i);

      widths.title = MAX (widths.title, gb_text_get_width (finding->title));
      for (guint j = 0; j < shown[i] && !has_sentences (finding); j++)
        {
          const GbCulprit *culprit = finding->culprits->pdata[j];

          widths.name = MAX (widths.name, measure (culprit->name, WIDEST_NAME));
          widths.place = MAX (widths.place, measure (culprit->place, WIDEST_PLACE));
        }
    }
  return widths;
}

static void
append_culprit (GString *out, const GbCulprit *culprit, const Widths *widths)
{
  append_cell (out, culprit->amount, -AMOUNT_WIDTH, G_MAXINT);
  append_cell (out, culprit->name, widths->name, WIDEST_NAME);
  if (widths->place > 0)
    append_cell (out, culprit->place, widths->place, WIDEST_PLACE);
  append_cell (out, culprit->remark, 0, G_MAXINT);
}

char *
gb_report_render_text (const GbReport *self, const GbScreen *screen)
{
  g_autofree guint *shown = share_rows (self, screen);
  Widths widths = measure_columns (self, shown);
  GString *out = g_string_new (NULL);

  for (guint i = 0; i < self->findings->len; i++)
    {
      const GbFinding *finding = finding_at (self, i);
      g_autofree char *command =
          finding->view ? self->format_command (self, finding->view, finding->compares) : NULL;

      append_cell (out, finding->title, MAX (widths.title, AMOUNT_WIDTH), G_MAXINT);
      gb_escape_terminal (out, finding->headline);
      for (guint j = 0; j < shown[i]; j++)
        {
          const GbCulprit *culprit = finding->culprits->pdata[j];

          end_line (out);
          if (has_sentences (finding))
            gb_escape_terminal (g_string_append (out, "  "), culprit->name);
          else
            append_culprit (out, culprit, &widths);
        }
      end_line (out);
      if (command != NULL)
        {
          gb_escape_terminal (g_string_append (out, "  $ "), command);
          end_line (out);
        }
    }
  return g_string_free (out, FALSE);
}
