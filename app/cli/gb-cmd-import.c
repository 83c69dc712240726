/* gb-cmd-import.c: writes a trace as a store that needs neither the original nor the cache. */
#include "cli/gb-cli.h"

/* The conversion itself knows only of the trace. */
static gboolean
spare_symbols (const char *output, GStrv symbols, GError **error)
{
  g_autoptr (GbOutput) trial = NULL;

  if (symbols == NULL || gb_output_is_direct (output))
    return TRUE;
  trial = gb_output_new (output, (const char *const *) symbols, error);
  return trial != NULL;
}

static gboolean
run (GbCli *cli, GError **error)
{
  g_autofree char *output = NULL;
  const GOptionEntry entries[] = {
    { "output", 'o', 0, G_OPTION_ARG_FILENAME, &output, N_ ("The store to write"), N_ ("FILE") },
    { "symbols", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &cli->options.symbols,
      N_ ("Where PDBs and debug files are, in the syntax of _NT_SYMBOL_PATH"), N_ ("PATH") },
    { NULL },
  };
  g_autoptr (GbDocument) document = NULL;

  if (!gb_cli_parse (cli, entries, 1, 1, error))
    return FALSE;
  if (output == NULL)
    return gb_fail (error, GB_ERROR_USAGE, _ ("Name the store to write with -o X.goldbar"));
  if (!spare_symbols (output, cli->options.symbols, error))
    return FALSE;
  if (cli->series != NULL)
    {
      GbDocument *series = gb_cli_open (cli, cli->args[0], error);

      return series != NULL && gb_document_save (series, output, NULL, error);
    }
  gb_cli_begin_progress (&cli->progress);
  document = gb_document_begin_convert (cli->args[0], output, NULL, &cli->progress, NULL, error);
  gb_cli_end_progress ();
  return document != NULL && gb_cli_prepare (cli, document, error)
         && gb_document_end_convert (document, NULL, error);
}

const GbCommand gb_command_import = {
  .name = "import",
  .usage = N_ ("TRACE -o X.goldbar [OPTION...]"),
  .summary = N_ ("Convert a trace to a .goldbar store"),
  .description =
      N_ ("The store holds the names of its functions, and opens at once on any machine\n"
          "without the original."),
  .examples = "goldbar import heaptrack.game.1234.zst -o game.goldbar\n"
              "goldbar import game.etl --symbols build/pdb -o game.goldbar",
  .run = run,
};
