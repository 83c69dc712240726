/* gb-code-name.c: what a runtime's name for a piece of generated code says.
 *
 * The marks of a compiler's tiers are dropped, so that a function has one name however it ran.
 */
#include "import/capture/gb-code-name.h"

static const char *const patterns[] = {
  /* py::Cache.add:/srv/app.py */
  "^py::(?<function>[^:]*):(?<file>.*)$",
  /* JS:*hoard /srv/main.js:3:15 */
  ("^(?:JS|LazyCompile|Function|InterpretedFunction|Eval|Script):(?:[~*^+]'?)?"
   "(?<function>(?:[gs]et )?[^ ]*) (?:file://)?(?<file>.*?)(?::(?<line>[0-9]{1,9}))?(?::[0-9]+)?$"),
  /* instance void [App] Shop.Cart::Add(int32)[OptimizedTier1] */
  "^.*? \\[(?<module>[^]]+)\\] (?<function>.*::.*\\))(?:\\[[A-Za-z0-9]*\\])?$",
};

static GRegex *const *
get_regexes (void)
{
  static GRegex *regexes[G_N_ELEMENTS (patterns)];
  static gsize compiled;

  if (g_once_init_enter (&compiled))
    {
      for (guint i = 0; i < G_N_ELEMENTS (patterns); i++)
        regexes[i] = g_regex_new (patterns[i], 0, 0, NULL);
      g_once_init_leave (&compiled, 1);
    }
  return regexes;
}

static guint32
fetch (GbWriter *writer, const GMatchInfo *match, const char *group)
{
  g_autofree char *text = g_match_info_fetch_named (match, group);

  return gb_writer_string (writer, text);
}

void
gb_code_name_location (GbWriter *writer, guint32 location, const char *text)
{
  GbCatalog *catalog = gb_writer_get_catalog (writer);
  GbModule module = { GB_MODULE_NAMED };
  GbSymbol symbol = { 0 };

  for (guint i = 0; i < G_N_ELEMENTS (patterns) && symbol.function == 0; i++)
    {
      g_autoptr (GMatchInfo) match = NULL;
      g_autofree char *line = NULL;

      if (!g_regex_match (get_regexes ()[i], text, 0, &match))
        continue;
      line = g_match_info_fetch_named (match, "line");
      symbol =
          (GbSymbol){ fetch (writer, match, "function") ?: gb_writer_string (writer, "(anonymous)"),
                      fetch (writer, match, "file"), g_ascii_strtoull (line ?: "", NULL, 10) };
      module.path = symbol.file ?: fetch (writer, match, "module");
    }
  symbol.function = symbol.function ?: gb_writer_string (writer, text);
  module.path = module.path ?: gb_writer_string (writer, "[jit]");
  gb_catalog_location (catalog, location)->module = gb_writer_module (writer, &module);
  gb_catalog_name_location (catalog, location, &symbol, 1);
}
