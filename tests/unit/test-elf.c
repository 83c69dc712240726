/* test-elf.c: names from ELF and DWARF, against llvm-symbolizer and known answers. */
#include "lib/gb-test.h"
#include "symbols/elf/gb-demangle.h"
#include "symbols/elf/gb-elf.h"

#include <dlfcn.h>
#include <string.h>

/* For each address, lines of "function\tfile:line", innermost first. */
typedef struct
{
  GbStrings *strings;
  GPtrArray *chains;
} Answers;

static void
add_answer (guint index, const GbName *names, guint n_names, gpointer data)
{
  Answers *answers = data;
  GString *chain = g_string_new (NULL);

  for (guint i = n_names; i-- > 0;)
    {
      const char *file = gb_strings_get (answers->strings, names[i].file);
      g_autofree char *base = g_path_get_basename (file ? file : "??");

      g_string_append_printf (chain, "%s\t%s:%u\n",
                              gb_strings_get (answers->strings, names[i].function), base,
                              names[i].line);
    }
  answers->chains->pdata[index] = g_string_free (chain, FALSE);
}

static GPtrArray *
resolve (const char *path, const guint64 *addresses, guint n)
{
  g_autoptr (GbStrings) strings = gb_strings_new ();
  g_autoptr (GError) error = NULL;
  Answers answers = { strings, g_ptr_array_new_with_free_func (g_free) };
  GbLookup lookup = { addresses, n, strings, add_answer, &answers };

  g_ptr_array_set_size (answers.chains, n);
  gb_elf_resolve (&(GbElfRequest){ path }, &lookup, &error);
  g_assert_no_error (error);
  return answers.chains;
}

/* Runs @script in the test's folder and returns its output. */
static char *
run (const char *script)
{
  const char *argv[] = { "/bin/sh", "-ec", script, NULL };
  g_autofree char *folder = gb_test_path (".");
  g_autoptr (GError) error = NULL;
  char *output = NULL;
  int status;

  g_spawn_sync (folder, (char **) argv, NULL, 0, NULL, NULL, &output, NULL, &status, &error);
  g_assert_no_error (error);
  g_assert_cmpint (status, ==, 0);
  return output;
}

static void
build_program (const char *compiler)
{
  const char *source =
      g_test_get_filename (G_TEST_DIST, "fixtures", "symbols", "inlines.cpp", NULL);
  g_autofree char *absolute = g_canonicalize_filename (source, NULL);
  g_autofree char *quoted = g_shell_quote (absolute);
  g_autofree char *script = g_strdup_printf (
      "compile () { %s \"$@\"; }; source=%s; rm -f *.dwo *.dwp; compile -c \"$source\" -o a.o;"
      "compile -c -Dgame=twin -Dsink=drain -Dmain=twin_main \"$source\" -o b.o; compile b.o a.o -o "
      "program",
      compiler, quoted);

  g_free (run (script));
}

/* Writes the address of every call in "program" to "calls", and returns them. */
static GArray *
list_calls (void)
{
  g_autofree char *text = run ("objdump -d -j .text --no-show-raw-insn program"
                               " | awk '$2 ~ /^(call|bl$)/ { sub(/:/, \"\", $1); print \"0x\" $1 }'"
                               " | tee calls");
  GArray *addresses = g_array_new (FALSE, FALSE, sizeof (guint64));

  for (char *next = text; *next == '0'; next++)
    {
      guint64 address = g_ascii_strtoull (next, &next, 16);

      g_array_append_val (addresses, address);
    }
  return addresses;
}

/* @theirs has two lines a frame, and gives a function that has no mangled name without its scopes.
 * Returns the number of frames. */
static guint
compare_chain (const char *ours, const char *theirs)
{
  g_auto (GStrv) frames = g_strsplit (ours, "\n", -1);
  g_auto (GStrv) lines = g_strsplit (theirs, "\n", -1);
  gsize depth = g_strv_length (frames) - 1;

  g_assert_cmpuint (g_strv_length (lines), ==, depth * 2);
  for (gsize i = 0; i < depth; i++)
    {
      g_auto (GStrv) parts = g_strsplit (frames[i], "\t", 2);
      g_autofree char *name = gb_demangle (lines[i * 2]);
      g_autofree char *place = g_path_get_basename (lines[i * 2 + 1]);

      *strrchr (place, ':') = '\0';
      if (!g_str_has_suffix (place, ":0"))
        g_assert_cmpstr (parts[1], ==, place);
      if (gb_is_mangled (lines[i * 2]))
        g_assert_cmpstr (parts[0], ==, name);
      else
        g_assert_nonnull (strstr (parts[0], name));
    }
  return depth;
}

static gboolean
skip_without (const char *program)
{
  g_autofree char *path = g_find_program_in_path (program);

  if (path == NULL)
    g_test_skip_printf ("%s is absent", program);
  return path == NULL;
}

typedef struct
{
  const char *name;
  const char *compiler;
  const char *tool;   /* or NULL */
  const char *script; /* moves the debug information once LLVM has read it; or NULL */
} Build;

#define PACKAGE(tool) tool, tool " -o program.dwp a.dwo b.dwo; rm *.dwo"
#define SHARE(flags) "dwz", "cp program twin; dwz " flags " -m common -r program twin"

static const Build builds[] = {
  { "/elf/llvm/gcc", "g++ -O2 -g" },
  { "/elf/llvm/gcc-dwarf4-compressed", "g++ -O0 -gdwarf-4 -gz" },
  { "/elf/llvm/gcc-zdebug", "g++ -O2 -g", "objcopy",
    "objcopy --compress-debug-sections=zlib-gnu program" },
  { "/elf/llvm/clang-no-pie", "clang++ -O2 -g -no-pie -w" },
  { "/elf/llvm/gcc-dwz", "g++ -O2 -g", SHARE ("") },
  { "/elf/llvm/gcc-dwz5", "g++ -O2 -g", SHARE ("--dwarf-5") },
  { "/elf/llvm/gcc-dwo4", "g++ -O2 -gdwarf-4 -gsplit-dwarf" },
  { "/elf/llvm/gcc-dwo5", "g++ -O2 -gdwarf-5 -gsplit-dwarf" },
  { "/elf/llvm/clang-dwo4", "clang++ -O2 -gdwarf-4 -gsplit-dwarf" },
  { "/elf/llvm/clang-dwo5", "clang++ -O2 -gdwarf-5 -gsplit-dwarf" },
  { "/elf/llvm/gcc-dwp4", "g++ -O2 -gdwarf-4 -gsplit-dwarf", PACKAGE ("dwp") },
  { "/elf/llvm/gcc-dwp5", "g++ -O2 -gdwarf-5 -gsplit-dwarf", PACKAGE ("llvm-dwp") },
  { "/elf/llvm/clang-dwp4", "clang++ -O2 -gdwarf-4 -gsplit-dwarf", PACKAGE ("llvm-dwp") },
  { "/elf/llvm/clang-dwp5", "clang++ -O2 -gdwarf-5 -gsplit-dwarf", PACKAGE ("llvm-dwp") },
};

static void
test_against_llvm (gconstpointer data)
{
  const Build *build = data;
  g_autofree char *program = gb_test_path ("program");
  g_autoptr (GArray) calls = NULL;
  g_autoptr (GPtrArray) ours = NULL;
  g_autofree char *output = NULL;
  g_auto (GStrv) theirs = NULL;
  guint deepest = 0, n_hidden = 0;

  if (skip_without ("llvm-symbolizer") || skip_without ("clang++") || skip_without ("g++")
      || (build->tool != NULL && skip_without (build->tool)))
    return;
  build_program (build->compiler);
  calls = list_calls ();
  output = run ("llvm-symbolizer --no-demangle -e program < calls");
  theirs = g_strsplit (output, "\n\n", -1);
  if (build->script != NULL)
    g_free (run (build->script));
  ours = resolve (program, (guint64 *) calls->data, calls->len);

  g_assert_cmpuint (g_strv_length (theirs), ==, calls->len + 1);
  for (guint i = 0; i < calls->len; i++)
    {
      guint depth;

      g_assert_nonnull (ours->pdata[i]);
      depth = compare_chain (ours->pdata[i], theirs[i]);
      deepest = MAX (deepest, depth);
      n_hidden += g_str_has_prefix (ours->pdata[i], "game::(anonymous namespace)::hidden");
    }
  g_assert_cmpuint (deepest, >=, 3);
  g_assert_cmpuint (n_hidden, >=, 3);
}

/* glibc gives these functions several names each. */
static void
test_public_aliases (void)
{
  static const char *const names[] = { "malloc", "calloc", "free", "realloc",
                                       "strdup", "fopen",  "mmap" };
  void *libc = dlopen ("libc.so.6", RTLD_LAZY);

  g_assert_nonnull (libc);
  for (guint i = 0; i < G_N_ELEMENTS (names); i++)
    {
      char *function = dlsym (libc, names[i]);
      g_autofree char *last_line = g_strdup_printf ("^%s\t.*\n\\z", names[i]);
      g_autoptr (GPtrArray) chains = NULL;
      guint64 address;
      Dl_info info;

      g_assert_true (dladdr (function, &info));
      address = function + 4 - (char *) info.dli_fbase;
      chains = resolve (info.dli_fname, &address, 1);
      g_test_message ("%s", (char *) chains->pdata[0]);
      g_assert_true (g_regex_match_simple (last_line, chains->pdata[0], G_REGEX_MULTILINE, 0));
    }
  dlclose (libc);
}

/* A label with no type or size names what follows it, up to the next symbol. */
static void
test_assembly_label (void)
{
  g_autofree char *program = gb_test_path ("program");
  g_autofree char *start = run ("printf '.text\\nlabel: .zero 16\\n.type sized, %%function\\n"
                                "sized: .zero 4\\n.size sized, 4\\n.zero 12\\n' > a.s;"
                                "cc -shared -nostdlib a.s -o program; nm program | grep ' label$'");
  guint64 label = g_ascii_strtoull (start, NULL, 16);
  guint64 addresses[] = { label + 2, label + 8, label + 16, label + 24 };
  g_autoptr (GPtrArray) chains = resolve (program, addresses, G_N_ELEMENTS (addresses));

  g_assert_cmpstr (chains->pdata[0], ==, "label\t??:0\n");
  g_assert_cmpstr (chains->pdata[1], ==, "label\t??:0\n");
  g_assert_cmpstr (chains->pdata[2], ==, "sized\t??:0\n");
  g_assert_null (chains->pdata[3]);
}

/* Each entry claims the next both as its first child and as its sibling, so that a walk which
 * believed them would take 2^100 steps: once among namespaces, and once among a function's blocks.
 */
static void
test_overlapping_entries (void)
{
  static const char source[] =
      ".text; .type f, %function; f: .zero 16; .size f, 16; .zero 16\n"
      ".section .debug_abbrev\n"
      ".byte 1, 0x11, 1, 0x11, 0x01, 0x12, 0x0b, 0, 0\n" /* unit: low_pc, length */
      ".byte 2, 0x39, 1, 0x01, 0x13, 0, 0\n"             /* namespace: sibling */
      ".byte 3, 0x0b, 1, 0x01, 0x13, 0, 0\n"             /* block: sibling */
      ".byte 4, 0x2e, 1, 0x11, 0x01, 0x12, 0x0b, 0, 0\n" /* function: low_pc, length */
      ".byte 0\n"
      ".macro chain kind; .rept 100; .byte \\kind; .long . + 4 - unit; .endr; .endm\n"
      ".section .debug_info\n"
      "unit: .long end - unit - 4; .short 4; .long 0; .byte 8\n"
      ".byte 1; .quad 0x1000; .byte 32; chain 2\n"
      ".byte 4; .quad 0x1000; .byte 16; chain 3; .zero 8; end:\n";
  static const guint64 addresses[] = { 0x1008, 0x1018 };
  g_autofree char *path = gb_test_path ("a.s"), *program = gb_test_path ("program");
  g_autoptr (GPtrArray) chains = NULL;

  g_assert_true (g_file_set_contents (path, source, -1, NULL));
  g_free (run ("cc -shared -nostdlib -Wl,-Ttext=0x1000 a.s -o program"));
  chains = resolve (program, addresses, G_N_ELEMENTS (addresses));
  g_assert_cmpstr (chains->pdata[0], ==, "f\t??:0\n");
  g_assert_null (chains->pdata[1]);
}

static void
test_demangle (void)
{
  static const char *const cases[][2] = {
    { "_ZN9QHashData12allocateNodeEi", "QHashData::allocateNode(int)" },
    { "_Znwm@@GLIBCXX_3.4", "operator new(unsigned long)" },
    { "_ZNSs4_Rep9_S_createEmmRKSaIcE",
      "std::string::_Rep::_S_create(unsigned long, unsigned long, std::allocator<char> const&)" },
    { "_Z4loadi.isra.0.cold", "load(int)" },
    { "__GI__IO_file_doallocate", "_IO_file_doallocate" },
    { "grow.part.0", "grow" },
    { "main.partition", "main.partition" },
    { "_ZN5alloc7raw_vec11finish_grow17h0123456789abcdefE.llvm.42", "alloc::raw_vec::finish_grow" },
    { "_ZN4game15Pool$LT$i32$GT$4grow17h0123456789abcdefE", "game::Pool<i32>::grow" },
    { "_RNvNtCs1234_4game5level4load", "game::level::load" },
    { "_Zbroken", "_Zbroken" },
    { "", "" },
  };

  for (guint i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      g_autofree char *name = gb_demangle (cases[i][0]);

      g_assert_cmpstr (name, ==, cases[i][1]);
    }
}

/* As heaptrack writes them: through a demangler that knows only C++. */
static void
test_demangle_rust (void)
{
  static const char *const cases[][2] = {
    { "alloc::raw_vec::finish_grow::h0123456789abcdef", "alloc::raw_vec::finish_grow" },
    { "_$LT$game..Pool$u20$as$u20$core..ops..Drop$GT$::drop::h0123456789abcdef [clone .llvm.7]",
      "<game::Pool as core::ops::Drop>::drop" },
    { "_ZN4game4load17h0123456789abcdefE.llvm.42", "game::load" },
    { "_RNvNtCs1234_4game5level4load", "game::level::load" },
    { "game::h0123456789abcdef(int)", NULL },
    { "game::handle", NULL },
    { "_Z4loadi", NULL },
    { "_Reserve", NULL },
  };

  for (guint i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      g_autofree char *name = gb_demangle_rust (cases[i][0]);

      g_assert_cmpstr (name, ==, cases[i][1]);
    }
}

static void
test_unusable_files (void)
{
  const char *names[] = { "pipe", "text", "folder", "missing" };
  guint64 address = 0x1000;
  GbLookup lookup = { &address, 1 };

  g_free (run ("mkfifo pipe; echo text > text; mkdir folder"));
  for (guint i = 0; i < G_N_ELEMENTS (names); i++)
    {
      g_autofree char *path = gb_test_path (names[i]);
      g_autoptr (GError) error = NULL;

      g_assert_false (gb_elf_resolve (&(GbElfRequest){ path, "not hex" }, &lookup, &error));
      g_assert_nonnull (error);
    }
}

int
main (int argc, char **argv)
{
  g_unsetenv ("DEBUGINFOD_URLS");
  gb_test_init (&argc, &argv);
  for (guint i = 0; i < G_N_ELEMENTS (builds); i++)
    g_test_add_data_func (builds[i].name, &builds[i], test_against_llvm);
  g_test_add_func ("/elf/public-aliases", test_public_aliases);
  g_test_add_func ("/elf/assembly-label", test_assembly_label);
  g_test_add_func ("/elf/overlapping-entries", test_overlapping_entries);
  g_test_add_func ("/elf/demangle", test_demangle);
  g_test_add_func ("/elf/demangle-rust", test_demangle_rust);
  g_test_add_func ("/elf/unusable-files", test_unusable_files);
  return g_test_run ();
}
