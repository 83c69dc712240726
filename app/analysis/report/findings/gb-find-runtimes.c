/* gb-find-runtimes.c: a language's runtime maps its own heap, which the heap table cannot see. */
#include "analysis/report/findings/gb-topics-private.h"

/* Less than both of these is not worth a line. */
#define LEAST_BYTES (4 << 20)
#define LEAST_SHARE 4 /* one in so many, of a commit that is at least LEAST_BYTES */

/* Each is known by the code that calls mmap() or mprotect(), and Go also by the fixed place of its
 * arenas, since its programs are often stripped. */
static const struct
{
  const char *filter;
  const char *what;
  const char *step;
  gboolean step_gives_names; /* and no more */
} runtimes[] = {
  { "[module]:~<python OR [module]:~<libpython", N_ ("Python's heap of small objects"),
    N_ ("To see inside it, record with PYTHONMALLOC=malloc; python -X perf adds the names of "
        "functions") },
  { "[function]:=x_cgo_mmap OR [function]:~<runtime. OR ([address]:>=0xc000000000 AND "
    "[address]:<0xe000000000 AND NOT [module]:~<lib AND NOT [module]:~<ld-)",
    N_ ("Go's heap"),
    N_ ("To see inside it, write a heap profile with runtime/pprof and open that in Goldbar") },
  { "[function]:~<v8:: OR [module]:=node OR [module]:=nodejs OR [module]:~<libnode. OR "
    "[module]:~<libv8",
    N_ ("V8's heap"),
    N_ ("To name the JavaScript that grows it, record node --perf-basic-prof "
        "--interpreted-frames-native-stack"),
    TRUE },
  { "[module]:=libjvm.so", N_ ("The JVM's heap"),
    N_ ("To name the methods behind it, record java -XX:+PreserveFramePointer "
        "-XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit"),
    TRUE },
  { "[module]:=libcoreclr.so OR [module]:~<libclrgc", N_ (".NET's heap"),
    N_ ("To name the methods behind it, record with DOTNET_PerfMapEnabled=3"), TRUE },
};

/* In a recording, only a perf map makes a module that is no more than a name. */
static gboolean
has_perf_map (const GbCatalog *catalog)
{
  for (guint i = 1; i < catalog->modules->len; i++)
    if (gb_catalog_module (catalog, i)->kind == GB_MODULE_NAMED)
      return TRUE;
  return FALSE;
}

static void
find_runtime (GbInquest *inquest, const GbTable *commit, guint index)
{
  g_autoptr (GbView) own = gb_inquest_new_view (commit, GB_SITE, "at_peak", runtimes[index].filter);
  g_autoptr (GbView) whole = gb_view_new (commit);
  const char *step = runtimes[index].step;
  gint64 bytes, total;
  GbFinding *finding;

  /* Sizes are quicker to find than peaks. */
  if (gb_inquest_total (inquest, inquest->trace, own, "size") < LEAST_BYTES / LEAST_SHARE)
    return;
  bytes = gb_inquest_total (inquest, inquest->trace, own, "peak");
  total = gb_inquest_total (inquest, inquest->trace, whole, "peak");
  if (total < LEAST_BYTES || bytes == GB_UNKNOWN
      || (bytes < LEAST_BYTES && bytes * LEAST_SHARE < total))
    return;
  if (runtimes[index].step_gives_names && has_perf_map (gb_trace_get_catalog (inquest->trace)))
    step = N_ ("Its table names the functions that made it grow");

  finding = gb_inquest_add (inquest, "runtime_heap", _ ("Runtime"), gb_view_copy (own));
  finding->bytes = bytes;
  /* Translators: "V8's heap reaches 40.00 MB, 80% of the peak commit. To name ...". */
  finding->headline = g_strdup_printf (
      _ ("%s reaches %s, %.0f%% of the peak commit, and is not in the heap table. %s"),
      _ (runtimes[index].what), gb_size_text (bytes), 100.0 * (double) bytes / (double) total,
      _ (step));
}

void
gb_find_runtimes (GbInquest *inquest)
{
  const GbTable *commit = gb_inquest_find_table (inquest, "commit");

  for (guint i = 0; commit != NULL && i < G_N_ELEMENTS (runtimes); i++)
    find_runtime (inquest, commit, i);
}

gboolean
gb_inquest_has_runtime (GbInquest *inquest)
{
  const GbTable *commit = gb_inquest_find_table (inquest, "commit");

  for (guint i = 0; commit != NULL && i < G_N_ELEMENTS (runtimes); i++)
    {
      g_autoptr (GbView) own = gb_inquest_new_view (commit, GB_SITE, "size", runtimes[i].filter);

      if (gb_inquest_total (inquest, inquest->trace, own, "size") > 0)
        return TRUE;
    }
  return FALSE;
}
