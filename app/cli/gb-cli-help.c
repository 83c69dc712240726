/* gb-cli-help.c: what --help says, and guesses at mistyped words. */
#include "cli/gb-cli-help.h"

#include "document/gb-document.h"
#include "export/gb-escape.h"

#define LINE_WIDTH 80
#define HELP_COLUMN 26
#define MAX_WORD 32

/* Continues a line that has reached @column, and indents further lines by @indent. */
static void
print_wrapped (FILE *stream, const char *text, guint column, guint indent)
{
  g_auto (GStrv) words = g_strsplit (text, " ", -1);

  for (guint i = 0; words[i] != NULL; i++)
    {
      guint width = gb_text_get_width (words[i]);
      guint gap = column < indent ? indent - column : column > 0;

      if (column + gap + width > LINE_WIDTH || (i == 0 && column + 2 > indent && column > 0))
        {
          fputc ('\n', stream);
          column = 0;
          gap = indent;
        }
      fprintf (stream, "%*s%s", (int) gap, "", words[i]);
      column += gap + width;
    }
  fputc ('\n', stream);
}

static void
print_entries (FILE *stream, const GOptionEntry *entries)
{
  for (const GOptionEntry *entry = entries; entry != NULL && entry->long_name != NULL; entry++)
    {
      g_autoptr (GString) left = g_string_new ("  ");

      if (entry->flags & G_OPTION_FLAG_HIDDEN)
        continue;
      if (entry->short_name != '\0')
        g_string_append_printf (left, "-%c, ", entry->short_name);
      g_string_append_printf (left, "--%s", entry->long_name);
      if (entry->arg_description != NULL)
        g_string_append_printf (left, " %s", _ (entry->arg_description));
      fputs (left->str, stream);
      print_wrapped (stream, _ (entry->description), gb_text_get_width (left->str), HELP_COLUMN);
    }
}

static void
print_tables (FILE *stream)
{
  g_autoptr (GString) ids = g_string_new (NULL);

  for (const GbTable *const *table = gb_table_list (); *table != NULL; table++)
    g_string_append_printf (ids, "%s%s", ids->len > 0 ? ", " : "", (*table)->id);
  fprintf (stream, "\n%s\n", _ ("Tables (`goldbar list TABLE` shows their columns and presets):"));
  print_wrapped (stream, ids->str, 0, 2);
}

static void
print_examples (FILE *stream, const char *examples)
{
  g_auto (GStrv) lines = g_strsplit (examples, "\n", -1);

  fprintf (stream, "\n%s\n", _ ("Examples:"));
  for (guint i = 0; lines[i] != NULL; i++)
    if (*lines[i] != '\0')
      fprintf (stream, "  %s\n", lines[i]);
}

void
gb_cli_print_help (FILE *stream, const GbCommand *command, const GOptionEntry *own,
                   const GOptionEntry *shared)
{
  static const GOptionEntry help[] = {
    { "help", 'h', .description = N_ ("Show this help") },
    { NULL },
  };

  fprintf (stream, _ ("Usage: goldbar %s %s\n"), command->name, _ (command->usage));
  fprintf (stream, "\n%s.\n", _ (command->summary));
  if (command->description != NULL)
    {
      g_autofree char *description = g_strchomp (g_strdup (_ (command->description)));

      fprintf (stream, "\n%s\n", description);
    }
  fprintf (stream, "\n%s\n", _ ("Options:"));
  print_entries (stream, own);
  print_entries (stream, help);
  if (command->flags & GB_COMMAND_VIEW)
    fprintf (stream, "\n%s\n", _ ("View options:"));
  print_entries (stream, shared);
  if (command->flags & GB_COMMAND_VIEW)
    print_tables (stream);
  if (command->examples != NULL)
    print_examples (stream, command->examples);
}

void
gb_cli_print_overview (FILE *stream, const GbCommand *const *commands)
{
  g_autofree char *formats = gb_document_describe_formats ();
  g_autofree char *purpose =
      g_strdup_printf (_ ("Goldbar shows where a program's memory goes. It reads %s."), formats);

  fputs (_ ("Usage: goldbar [TRACE...]              open the window\n"
            "       goldbar COMMAND [ARGUMENT...]\n"
            "       goldbar -i TRACE -o X.txt       the same as goldbar dump\n"
            "       goldbar --version\n"
            "\n"),
         stream);
  print_wrapped (stream, purpose, 0, 0);
  fprintf (stream, "\n%s\n", _ ("Commands (each has --help):"));
  for (const GbCommand *const *command = commands; *command != NULL; command++)
    {
      fprintf (stream, "  %s", (*command)->name);
      print_wrapped (stream, _ ((*command)->summary), 2 + strlen ((*command)->name), 14);
    }
  print_examples (stream, "goldbar record -o game.goldbar -- ./game\n"
                          "goldbar game.goldbar\n"
                          "goldbar table game.goldbar heap --preset 'Leaks by Stack'");
  fprintf (stream, "\n%s\n",
           _ ("Exit status: 0 done, 1 unusable input or output, 2 wrong usage, 3 over budget."));
}

/* Counts the letters to add, drop, change or swap with a neighbour. */
static guint
get_distance (const char *a, const char *b)
{
  guint n = strnlen (a, MAX_WORD), m = strnlen (b, MAX_WORD);
  guint cost[MAX_WORD + 1][MAX_WORD + 1] = { { 0 } };

  for (guint i = 0; i <= n; i++)
    for (guint j = 0; j <= m; j++)
      if (i == 0 || j == 0)
        cost[i][j] = i + j;
      else
        {
          guint best = cost[i - 1][j - 1] + (g_ascii_tolower (a[i - 1]) != b[j - 1]);

          best = MIN (best, MIN (cost[i - 1][j], cost[i][j - 1]) + 1);
          if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
            best = MIN (best, cost[i - 2][j - 2] + 1);
          cost[i][j] = best;
        }
  return cost[n][m];
}

const char *
gb_cli_guess (const char *typed, const char *const *words)
{
  guint least = strlen (typed) > 4 ? 3 : 2;
  const char *guess = NULL;

  for (; *words != NULL; words++)
    {
      gboolean is_start = strlen (typed) >= 3 && g_str_has_prefix (*words, typed);
      guint distance = is_start ? 1 : get_distance (typed, *words);

      if (distance < least)
        {
          least = distance;
          guess = *words;
        }
    }
  return guess;
}
