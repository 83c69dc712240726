/* gb-sentences.c: the gaps that stored warnings stand for.
 *
 * These are parts of the sentences in users' files, in both languages that wrote them.  They do not
 * follow today's wording or translations.
 */
#include "store/gb-sentences-private.h"

#define IN(layer) GB_LAYER_BIT (GB_LAYER_##layer)
#define KERNEL (IN (POOL) | IN (CONTIGUOUS))
#define PROGRAM                                                                                    \
  (IN (HEAP) | IN (COMMIT) | IN (CUSTOM) | IN (IMAGES) | IN (MAPPINGS) | IN (THREAD_STACKS))

static const struct
{
  const char *english;
  const char *german;
  guint32 layers;
  GbGapEffect effect;
} sentences[] = {
  { "No heap or commit was recorded", "wurden weder Heap noch Commit aufgezeichnet:", PROGRAM,
    GB_GAP_TOO_LOW },
  { "was run but not recorded", "wurde ausgeführt, aber nicht aufgezeichnet.", PROGRAM,
    GB_GAP_TOO_LOW },
  { "The program left children running", "Das Programm ließ Kindprozesse weiterlaufen,", PROGRAM,
    GB_GAP_TOO_LOW },
  { "The recording ended early, because", "Die Aufzeichnung endete vorzeitig,", GB_ALL_LAYERS,
    GB_GAP_EITHER_WAY },
  { "The recording was not finished", "Die Aufzeichnung wurde nicht abgeschlossen,", GB_ALL_LAYERS,
    GB_GAP_EITHER_WAY },
  { "Recording was paused from start to end", "Die Aufzeichnung war von Anfang bis", GB_ALL_LAYERS,
    GB_GAP_EITHER_WAY },
  { "Calls could not be logged", "Aufrufe konnten nicht protokolliert", GB_ALL_LAYERS,
    GB_GAP_EITHER_WAY },
  { "The capture is cut short", "Der Mitschnitt ist abgeschnitten, daher", GB_ALL_LAYERS,
    GB_GAP_EITHER_WAY },
  { "Damaged parts of the capture", "Beschädigte Teile des Mitschnitts wurden", GB_ALL_LAYERS,
    GB_GAP_EITHER_WAY },
  { "Threads have gaps in their records", "Threads haben Lücken in ihren Datensätzen,",
    GB_ALL_LAYERS, GB_GAP_EITHER_WAY },
  { "Records of a kind that this Goldbar", "Datensätze einer Art, die dieses Goldbar",
    GB_ALL_LAYERS, GB_GAP_EITHER_WAY },
  { "Events with an impossible size", "Ereignisse mit unmöglicher Größe", GB_ALL_LAYERS,
    GB_GAP_EITHER_WAY },
  { "The compressed file is cut short", "Die komprimierte Datei ist abgeschnitten,", GB_ALL_LAYERS,
    GB_GAP_EITHER_WAY },
  { "The compressed file is cut or damaged", "Die komprimierte Datei ist abgeschnitten oder",
    GB_ALL_LAYERS, GB_GAP_EITHER_WAY },
  { "The file holds a second recording", "Die Datei enthält nach der ersten Aufzeichnung",
    GB_ALL_LAYERS, GB_GAP_EITHER_WAY },
  { "The file lacks heaptrack's closing", "Der Datei fehlen die Schlusszeilen", GB_ALL_LAYERS,
    GB_GAP_EITHER_WAY },
  { "Damaged or unknown lines were", "Beschädigte oder unbekannte Zeilen", GB_ALL_LAYERS,
    GB_GAP_EITHER_WAY },
  { "Snapshots that are cut short", "Abgeschnittene oder beschädigte Snapshots", GB_ALL_LAYERS,
    GB_GAP_EITHER_WAY },
  { "Snapshots whose tree is cut", "Snapshots, deren Baum abgeschnitten", GB_ALL_LAYERS,
    GB_GAP_EITHER_WAY },
  { "Damaged lines were skipped", "Beschädigte Zeilen wurden übersprungen", GB_ALL_LAYERS,
    GB_GAP_EITHER_WAY },
  { "The last line has no end", "Die letzte Zeile hat kein Ende, die", GB_ALL_LAYERS,
    GB_GAP_EITHER_WAY },
  { "Lines that are not perf's", "Zeilen, die nicht von perf stammen,", GB_ALL_LAYERS,
    GB_GAP_EITHER_WAY },
  { "Events were lost while the trace", "Beim Aufzeichnen des Trace gingen Ereignisse",
    GB_ALL_LAYERS, GB_GAP_EITHER_WAY },
  { "Buffers were lost while the trace", "Beim Aufzeichnen des Trace gingen Puffer", GB_ALL_LAYERS,
    GB_GAP_EITHER_WAY },
  { "The dump ends in the middle", "Der Dump endet mitten in einer Zeile,", GB_ALL_LAYERS,
    GB_GAP_EITHER_WAY },
  { "Lines that are cut, damaged", "Abgeschnittene, beschädigte oder fremde", GB_ALL_LAYERS,
    GB_GAP_EITHER_WAY },
  { "Windows lost events", "Windows hat beim Aufzeichnen Ereignisse", GB_ALL_LAYERS,
    GB_GAP_EITHER_WAY },
  { "Windows lost whole buffers", "Windows hat beim Aufzeichnen ganze", GB_ALL_LAYERS,
    GB_GAP_EITHER_WAY },
  { "Buffers are marked as following", "Puffer sind als auf verlorene Ereignisse", GB_ALL_LAYERS,
    GB_GAP_EITHER_WAY },
  { "Damaged buffers were skipped", "Beschädigte Puffer wurden ab dem Schaden", GB_ALL_LAYERS,
    GB_GAP_EITHER_WAY },
  { "The file is cut short: it was read", "Die Datei ist abgeschnitten: Sie wurde", GB_ALL_LAYERS,
    GB_GAP_EITHER_WAY },
  { "Buffers that the header counts", "Es fehlen Puffer, die der Kopf mitzählt:", GB_ALL_LAYERS,
    GB_GAP_EITHER_WAY },
  { "Records with impossible times", "Datensätze mit unmöglichen Zeiten wurden", GB_ALL_LAYERS,
    GB_GAP_EITHER_WAY },
  { "Records that do not fit their layout", "Datensätze, die nicht zu ihrem Aufbau", GB_ALL_LAYERS,
    GB_GAP_EITHER_WAY },
  { "Further warnings were left out", "Weitere Warnungen wurden ausgelassen", GB_ALL_LAYERS,
    GB_GAP_EITHER_WAY },
  { "was not recorded: its malloc", "wurde nicht aufgezeichnet: Sein malloc", IN (HEAP),
    GB_GAP_TOO_LOW },
  { "heaptrack was attached", "heaptrack wurde an einen laufenden", IN (HEAP), GB_GAP_TOO_LOW },
  { "but the kernel counted", "Vielleicht macht es eigene Systemaufrufe,", IN (COMMIT),
    GB_GAP_EITHER_WAY },
  { "Commit is incomplete:", "Der Commit ist unvollständig: Die Aufrufe", IN (COMMIT),
    GB_GAP_EITHER_WAY },
  { "/proc/self/maps could not be read", "/proc/self/maps konnte nicht gelesen", IN (COMMIT),
    GB_GAP_EITHER_WAY },
  { "VirtualFree records give no size", "VirtualFree-Datensätze nennen keine", IN (COMMIT),
    GB_GAP_TOO_HIGH },
  { "The kernel lost events", "Der Kernel hat Ereignisse verloren,", KERNEL, GB_GAP_EITHER_WAY },
  { "Only the program's own kernel events", "Nur die eigenen Kernelereignisse des", KERNEL,
    GB_GAP_TOO_HIGH },
  { "Kernel blocks whose free was unseen", "Kernelblöcke, deren Freigabe nicht", KERNEL,
    GB_GAP_TOO_HIGH },
  { "A snapshot had too many mappings", "Ein Snapshot hatte zu viele Mappings,", IN (RESIDENT),
    GB_GAP_TOO_LOW },
  { "A snapshot was not taken", "Ein Snapshot wurde nicht erstellt", IN (RESIDENT),
    GB_GAP_TOO_LOW },
  { "is damaged, and some of its pages", "ist beschädigt, und einige seiner Seiten", IN (RESIDENT),
    GB_GAP_TOO_LOW },
  { "Resident-set records that do not fit", "Resident-Set-Datensätze, die nicht", IN (RESIDENT),
    GB_GAP_TOO_LOW },
  { "Process * cannot be read:", "Prozess * kann nicht gelesen werden:", IN (RESIDENT),
    GB_GAP_TOO_LOW },
  { "exited or changed its mappings", ") endete oder änderte seine Mappings", IN (RESIDENT),
    GB_GAP_TOO_LOW },
};

static gboolean
holds (const char *text, const char *part)
{
  g_autofree char *pattern = g_strconcat ("*", part, "*", NULL);

  return g_pattern_match_simple (pattern, text);
}

gboolean
gb_sentence_find_gap (const char *text, GbGap *gap)
{
  for (guint i = 0; text != NULL && i < G_N_ELEMENTS (sentences); i++)
    if (holds (text, sentences[i].english) || holds (text, sentences[i].german))
      {
        *gap = (GbGap){ .layers = sentences[i].layers, .effect = sentences[i].effect };
        return TRUE;
      }
  return FALSE;
}
