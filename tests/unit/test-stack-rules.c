/* test-stack-rules.c: the patterns of stack tags and suppressions, on single frames. */
#include "lib/gb-test.h"
#include "settings/gb-stack-tags.h"
#include "settings/gb-suppressions.h"

#include <fnmatch.h>

static GbStackRules *
load_suppressions (const char *const *paths, GPtrArray *notes, GError **error)
{
  return gb_suppressions_load (paths, NULL, notes, error);
}

static GbStackRules *
parse (GbStackRules *(*load) (const char *const *, GPtrArray *, GError **), const char *format,
       const char *pattern)
{
  g_autofree char *text = g_strdup_printf (format, pattern);
  g_autofree char *path = gb_test_write_file ("rules", text);
  g_autoptr (GError) error = NULL;
  GbStackRules *rules = load ((const char *[]){ path, NULL }, NULL, &error);

  g_assert_no_error (error);
  return rules;
}

static gboolean
tags (const char *method, const char *function)
{
  g_autoptr (GbStackRules) rules = parse (
      gb_stack_tags_load, "<Tag Name='t'><Entrypoint Module='*' Method='%s'/></Tag>", method);

  return rules->match (rules, &(GbFrameInfo){ .module = "game", .function = function }) != 0;
}

static gboolean
suppresses (const char *pattern, GbFrameInfo frame)
{
  g_autoptr (GbStackRules) rules = parse (load_suppressions, "leak:%s", pattern);

  return rules->match (rules, &frame) != 0;
}

static void
fill_randomly (char *text, int longest, const char *alphabet)
{
  int length = g_test_rand_int_range (1, longest + 1);

  for (int i = 0; i < length; i++)
    text[i] = alphabet[g_test_rand_int_range (0, strlen (alphabet))];
  text[length] = '\0';
}

static void
test_against_fnmatch (void)
{
  for (guint round = 0; round < GB_ROUNDS (3000); round++)
    {
      char pattern[8], text[8];
      g_autofree char *anywhere = NULL;

      fill_randomly (pattern, 5, "aAb**");
      fill_randomly (text, 7, "aAb");
      anywhere = g_strconcat ("*", pattern, "*", NULL);
      g_assert_cmpint (tags (pattern, text), ==, fnmatch (pattern, text, FNM_CASEFOLD) == 0);
      g_assert_cmpint (suppresses (pattern, (GbFrameInfo){ .function = text }), ==,
                       fnmatch (anywhere, text, 0) == 0);
    }
}

static void
test_tags_without_parameters (void)
{
  g_assert_true (tags ("Mesh::load", "Mesh::load(void (*)(int)) const"));
  g_assert_true (tags ("Mesh::operator()", "Mesh::operator()(int)"));
  g_assert_false (tags ("Mesh::load", "Mesh::load(int)::Local::run"));
  g_assert_false (tags ("ZwClose", "NtClose"));
}

static void
test_anchors (void)
{
  static const struct
  {
    const char *pattern;
    const char *text;
    gboolean suppressed;
  } cases[] = {
    { "^ab", "abc", TRUE },   { "^bc", "abc", FALSE },   { "^*bc", "abc", TRUE },
    { "bc$", "abc", TRUE },   { "ab$", "abc", FALSE },   { "a*$", "abc", TRUE },
    { "^abc$", "abc", TRUE }, { "^abcd", "abc", FALSE }, { "c$x", "abc", TRUE },
    { "a$", "aba", FALSE }, /* as in LeakSanitizer */
  };

  for (guint i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      const char *text = cases[i].text;

      g_assert_cmpint (suppresses (cases[i].pattern, (GbFrameInfo){ .function = text }), ==,
                       cases[i].suppressed);
      g_assert_cmpint (suppresses (cases[i].pattern, (GbFrameInfo){ .file = text }), ==,
                       cases[i].suppressed);
      g_assert_cmpint (suppresses (cases[i].pattern, (GbFrameInfo){ .module_path = text }), ==,
                       cases[i].suppressed);
    }
  g_assert_false (suppresses ("*", (GbFrameInfo){ 0 }));
}

int
main (int argc, char **argv)
{
  gb_test_init (&argc, &argv);
  g_test_add_func ("/stack-rules/against-fnmatch", test_against_fnmatch);
  g_test_add_func ("/stack-rules/tags-without-parameters", test_tags_without_parameters);
  g_test_add_func ("/stack-rules/anchors", test_anchors);
  return g_test_run ();
}
