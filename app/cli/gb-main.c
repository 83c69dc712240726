/* gb-main.c: the goldbar program, which finds the command that its arguments mean.
 *
 * It never loads GTK: the window is another program.
 */
#include "config.h"

#include "base/gb-program.h"
#include "base/io/gb-headroom.h"
#include "cli/gb-cli-help.h"
#include "cli/gb-cli.h"

extern const GbCommand gb_command_check;
extern const GbCommand gb_command_diff;
extern const GbCommand gb_command_dump;
extern const GbCommand gb_command_export;
extern const GbCommand gb_command_footprint;
extern const GbCommand gb_command_graph;
extern const GbCommand gb_command_import;
extern const GbCommand gb_command_info;
extern const GbCommand gb_command_list;
extern const GbCommand gb_command_open;
extern const GbCommand gb_command_record;
extern const GbCommand gb_command_report;
extern const GbCommand gb_command_snapshot;
extern const GbCommand gb_command_sql;
extern const GbCommand gb_command_table;

static const GbCommand *const *
list_commands (void)
{
  static const GbCommand *const commands[] = {
    &gb_command_check,     &gb_command_diff,  &gb_command_dump,   &gb_command_export,
    &gb_command_footprint, &gb_command_graph, &gb_command_import, &gb_command_info,
    &gb_command_list,      &gb_command_open,  &gb_command_record, &gb_command_report,
    &gb_command_snapshot,  &gb_command_sql,   &gb_command_table,  NULL,
  };

  return commands;
}

static const GbCommand *
find_command (const char *name)
{
  for (const GbCommand *const *command = list_commands (); *command != NULL; command++)
    if (g_str_equal ((*command)->name, name))
      return *command;
  return NULL;
}

static int
refuse_command (const char *typed)
{
  g_autoptr (GPtrArray) names = g_ptr_array_new_null_terminated (1, NULL, TRUE);
  const char *guess;

  for (const GbCommand *const *command = list_commands (); *command != NULL; command++)
    g_ptr_array_add (names, (char *) (*command)->name);
  guess = gb_cli_guess (typed, (const char **) names->pdata);
  if (guess != NULL)
    gb_cli_note (_ ("\"%s\" is neither a command nor a file. Did you mean %s?"), typed, guess);
  else
    gb_cli_note (_ ("\"%s\" is neither a command nor a file"), typed);
  fputs (_ ("See `goldbar --help`.\n"), stderr);
  return GB_EXIT_USAGE;
}

static int
run_as (const char *name, char **args)
{
  const GbCommand *command = find_command (name);
  g_autoptr (GPtrArray) argv = g_ptr_array_new_null_terminated (1, NULL, TRUE);

  if (command == NULL)
    return refuse_command (name);
  g_ptr_array_add (argv, (char *) name);
  for (; *args != NULL; args++)
    g_ptr_array_add (argv, *args);
  return gb_cli_run (command, (char **) argv->pdata);
}

/* xperf's switches for what a dump by Goldbar does anyway, and the one that names the input. */
static gboolean
is_implied (const char *word)
{
  static const char *const words[] = { "-i",     "-symbols", "-tle", "-tti", "-stacktimeshifting",
                                       "-quiet", NULL };
  g_autofree char *lower = g_ascii_strdown (word, -1);

  return g_strv_contains (words, lower);
}

/* Takes the command line of a script that was written for xperf. */
static int
run_as_xperf (char **args)
{
  g_autoptr (GPtrArray) kept = g_ptr_array_new_null_terminated (1, NULL, TRUE);

  for (; *args != NULL; args++)
    if (g_str_equal (*args, "-symbols") && g_strcmp0 (args[1], "verbose") == 0)
      args++;
    else if ((g_str_equal (*args, "-a") || g_str_equal (*args, "-target")) && args[1] != NULL)
      {
        if (g_ascii_strcasecmp (args[1], args[0][1] == 'a' ? "dumper" : "human") != 0)
          {
            gb_cli_note (_ ("Goldbar writes only xperf's default dump, not “%s %s”. For summaries, "
                            "use goldbar table"),
                         args[0], args[1]);
            return GB_EXIT_USAGE;
          }
        args++;
      }
    else if (!is_implied (*args))
      g_ptr_array_add (kept, *args);
  return run_as ("dump", (char **) kept->pdata);
}

static gboolean
is_one_of (const char *word, const char *first, const char *second)
{
  return g_str_equal (word, first) || g_str_equal (word, second);
}

int
main (int argc, char **argv)
{
  const char *word = argc > 1 ? argv[1] : NULL;

  gb_program_init_locale ();
  g_set_prgname ("goldbar");
  gb_headroom_catch_failures ();
  if (word == NULL)
    return run_as ("open", argv + argc);
  if (find_command (word) != NULL)
    return run_as (word, argv + 2);
  if (g_str_equal (word, "help") && argc > 2)
    return run_as (argv[2], (char *[]){ "--help", NULL });

  if (is_one_of (word, "--help", "-h") || g_str_equal (word, "help"))
    gb_cli_print_overview (stdout, list_commands ());
  else if (is_one_of (word, "--version", "-V"))
    puts ("goldbar " GB_VERSION);
  else if (is_one_of (word, "-i", "-o") || is_implied (word))
    return run_as_xperf (argv + 1);
  else if (*word == '-' || strpbrk (word, "/.") != NULL || g_file_test (word, G_FILE_TEST_EXISTS))
    return run_as ("open", argv + 1);
  else
    return refuse_command (word);
  return fflush (stdout) == 0 ? GB_EXIT_DONE : GB_EXIT_UNUSABLE;
}
