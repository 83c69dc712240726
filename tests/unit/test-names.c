/* test-names.c: short names, and whose code a frame is. */
#include "../lib/gb-test.h"
#include "analysis/schema/gb-names.h"
#include "analysis/trace/gb-owners.h"

static void
test_functions (void)
{
  static const char *const pairs[][2] = {
    { "main", "main" },
    { "a!void std::vector<int, std::allocator<int> >::_M_insert<int const&>(int const&)",
      "a!std::vector<…>::_M_insert<…>" },
    { "My Game.exe!Level::load(char const*) const &", "My Game.exe!Level::load" },
    { "(anonymous namespace)::parse[abi:cxx11](int) [clone .cold]", "parse" },
    { "run(int)::{lambda(std::pair<int, int>)#2}::operator()(std::pair<int, int>) const",
      "run::{lambda#2}::operator()" },
    { "auto run(int)::{lambda(auto:1)#1}::operator()<int>(int) const",
      "run::{lambda#1}::operator()<…>" },
    { "decltype (f({parm#1})) call<int, ((3)>(2))>(int)", "call<…>" },
    { "bool operator< <A>(A const&, A const&)", "operator< <…>" },
    { "Log::operator<<(int)", "Log::operator<<" },
    { "Flag::operator!() const", "Flag::operator!" },
    { "operator!=(A, A)", "operator!=" },
    { "operator new[](unsigned long)", "operator new[]" },
    { "Id::operator unsigned long() const", "Id::operator unsigned long" },
    { "std::__1::basic_string<char>::append(char const*)", "std::basic_string<…>::append" },
    { "`anonymous namespace'::run::__l2::<lambda_1>::operator()",
      "run::__l2::<lambda_1>::operator()" },
    { "<alloc::vec::Vec<T,A> as core::clone::Clone>::clone", "alloc::vec::Vec<…>::clone" },
    { "<T as alloc::slice::hack::ConvertVec>::to_vec", "alloc::slice::hack::ConvertVec::to_vec" },
    { "alloc::slice::<impl [T]>::to_vec::h0123456789abcdef", "alloc::slice::<impl>::to_vec" },
    { "core::ptr::drop_in_place::<fn() -> u8>", "core::ptr::drop_in_place<…>" },
    { "app::main::{{closure}}", "app::main::{{closure}}" },
    { "main.(*Server).Run", "main.(*Server).Run" },
    { "(below main)", "(below main)" },
    { "<module>", "<module>" },
    { "hoard (leak.py:3)", "hoard (leak.py:3)" },
    { "cut<int, std::", "cut<int, std::" },
    { "", "" },
  };

  for (guint i = 0; i < G_N_ELEMENTS (pairs); i++)
    {
      g_autofree char *name = gb_shorten_function (pairs[i][0]);

      g_assert_cmpstr (name, ==, pairs[i][1]);
    }
}

static void
test_any_text_stays_text (void)
{
  static const char *const pieces[] = { "<", ">", "(",  ")",    "::",    " ",        "!",
                                        "é", "a", "->", " as ", "[abi:", "operator", " const" };

  for (guint i = 0; i < 20000; i++)
    {
      g_autoptr (GString) text = g_string_new (NULL);
      g_autofree char *name = NULL;

      for (int n = g_test_rand_int_range (1, 12); n > 0; n--)
        g_string_append (text, pieces[g_test_rand_int_range (0, G_N_ELEMENTS (pieces))]);
      name = gb_shorten_function (text->str);
      g_assert_true (*name != '\0' && g_utf8_validate (name, -1, NULL));
    }
}

static void
test_owners (void)
{
  static const struct
  {
    const char *module, *function, *file;
    GbOwner owner;
  } frames[] = {
    { "/home/me/app", "core::Array<int>::grow()", "/home/me/core/array.h", GB_OWNER_MINE },
    { "/home/me/app", "grow_by_realloc", NULL, GB_OWNER_MINE },
    { "/home/me/app", "session_alloc", NULL, GB_OWNER_MINE },
    { "/usr/local/bin/app", "main", "/usr/src/app/main.c", GB_OWNER_MINE },
    { "/home/me/app", "zmalloc.part.0", NULL, GB_OWNER_WRAPPER },
    { "/usr/sbin/nginx", "ngx_palloc", NULL, GB_OWNER_WRAPPER },
    { "/home/me/app", "_start", NULL, GB_OWNER_START_UP },
    { "/home/me/app", "allocate", "/usr/include/c++/12/bits/new_allocator.h", GB_OWNER_STANDARD },
    { "/home/me/app", "<hashbrown::raw::RawTable<T> as Clone>::clone", NULL, GB_OWNER_STANDARD },
    { "C:\\game.exe", "_Allocate", "C:\\VS\\VC\\Tools\\MSVC\\14.3\\include\\xmemory",
      GB_OWNER_STANDARD },
    { "KERNELBASE.dll", "+0x10", NULL, GB_OWNER_STANDARD },
    { "/usr/bin/python3.11", "PyList_Append", NULL, GB_OWNER_PLATFORM },
    { "/usr/lib/x86_64-linux-gnu/libsqlite3.so.0", "sqlite3_step", NULL, GB_OWNER_INSTALLED },
    { "/home/me/app", "serde::de::visit", "/home/me/.cargo/registry/src/de.rs",
      GB_OWNER_INSTALLED },
  };
  g_autoptr (GbOwners) owners = gb_owners_new (NULL, NULL);

  for (guint i = 0; i < G_N_ELEMENTS (frames); i++)
    {
      GbFrameInfo frame = { .module_path = frames[i].module,
                            .function = frames[i].function,
                            .file = frames[i].file };

      g_test_message ("%s", frame.function);
      g_assert_cmpint (gb_owners_judge (owners, &frame), ==, frames[i].owner);
    }
}

int
main (int argc, char **argv)
{
  gb_test_init (&argc, &argv);
  g_test_add_func ("/names/functions", test_functions);
  g_test_add_func ("/names/any-text-stays-text", test_any_text_stays_text);
  g_test_add_func ("/names/owners", test_owners);
  return g_test_run ();
}
