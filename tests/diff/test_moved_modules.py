"""Comparisons of two runs whose nameless frames have other addresses."""
import json

from tests.lib.case import Case

SITES = [0x1234, 0x2234, 0x2F00, 0x9010, 0x9020]  # the first two share their place in a page


def xperf(base, sites, sizes, one_line=False):
    lines = []
    for time, (site, size) in enumerate(zip(sites, sizes), 1):
        address = f"0x{base + site:016x}"
        lines += [f"HeapAlloc, {time}, a.exe (1), 2, 0x10, {time << 16:#x}, {size:#x}, LOWFRAG",
                  f"Stack, {time}, 2, {'' if one_line else f'1, {address}, '}a.exe!{address}"]
    return "\n".join(lines) + "\n"


def heaptrack(base, sites, sizes):
    lines = ["v 10400 3", "X a", "s 1 a"]
    for number, (site, size) in enumerate(zip(sites, sizes), 1):
        lines += [f"i {base + site:x} 1", f"t {number:x} 0", f"a {size:x} {number:x}", f"+ {number - 1:x}"]
    return "\n".join(lines) + "\n# strings: 1\n# ips: 0\n"


class MovedModules(Case):
    def diff(self, before, now, group="function"):
        done = self.goldbar("diff", self.write("before", before), self.write("now", now), "heap",
                            "--group", group, "--columns", "size", "--all", "--format", "json")
        return [(row[group], row["size"]) for row in json.loads(done.stdout)]

    def test_call_sites_are_matched(self):
        def machine(*args):
            return xperf(*args, one_line=True)

        for write, name in ((xperf, "0x{:016x}"), (machine, "0x{:016x}"), (heaptrack, "0x{:x}")):
            with self.subTest(write.__name__):
                before = write(0x7FF000000000, SITES[:4], [10, 20, 30, 40])
                now = write(0x55500000F000, SITES[1:], [22, 30, 47, 50])
                self.assertCountEqual(self.diff(before, now), [
                    (name.format(0x55500000F000 + site), change)
                    for site, change in zip(SITES, [-10, 2, 0, 7, 50])])
                self.assertEqual(len(self.diff(before, now, "stack")), 5)

    def test_a_rebuilt_module_is_not_guessed(self):
        old = [0x1000 + 16 * i for i in range(20)]
        new = [0x5000] + [0x3008 + 16 * i for i in range(19)]  # one site fits by chance
        self.assertEqual(len(self.diff(xperf(1 << 20, old, [1] * 20), xperf(1 << 24, new, [1] * 20))), 40)
