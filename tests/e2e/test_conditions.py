"""Choices become branches, or selects, and give the same results."""

import pytest

from tests.support.planned import Source, assert_debug_information_is_harmless

CHOICES = """
#include <stdio.h>
#define KEEP __attribute__((noinline))
KEEP short add(short a, short b) { int s = a + b; return s > 32767 ? 32767 : s < -32768 ? -32768 : s; }
KEEP int subtract(int a, int b) { long s = (long)a - b; return s > 2147483647 ? 2147483647 : s < -2147483648 ? -2147483648 : s; }
KEEP unsigned least(unsigned a, unsigned b) { return a < b ? a : b; }
KEEP int pick(int c, int a, int b) { return c & 4 ? a : b; }
KEEP int chain(int n, const int *next, int at) { for (int i = 0; i < n; i++) at = next[at] > next[i] ? at / 2 : i; return at; }
int main(void) {
    static int edges[] = {0, 1, -1, 5, 32767, -32768, 2147483647, -2147483647 - 1};
    for (int i = 0; i < 8; i++) for (int j = 0; j < 8; j++) {
        int a = edges[i], b = edges[j];
        printf("%d %d %u %d %d\\n", add(a, b), subtract(a, b), least(a, b), pick(a, a, b), chain(i, edges, j));
    }
}
"""
NAMES = ["add", "subtract", "least", "pick", "chain"]


def test_branches(each_clang):
    source = Source(each_clang, CHOICES).build_all(**dict.fromkeys(NAMES, {"conditions": "branch"}))
    assert all("cmov" in each_clang.code(source.plain)[name] for name in NAMES[:4])
    assert not any("cmov" in source.code[name] for name in NAMES)
    source.assert_same_output()


def test_selects(each_clang):
    text = CHOICES + "int one(int c, int a, int b) { if (c > 3) a = (a * b + 3) * c + (a ^ b) * 7; return a; }"
    source = Source(each_clang, text, "-mtune=skylake").build_all(
        **dict.fromkeys([*NAMES, "one"], {"conditions": "select"})
    )
    assert "cmov" in source.code["one"] and "cmov" not in each_clang.code(source.plain)["one"]
    source.assert_same_output()


@pytest.mark.parametrize("how", ["branch", "select"])
def test_with_other_keys_and_debug_information(project, how):
    plans = {"chain": {"conditions": how, "clone": "avx2"}, "add": {"conditions": how, "passes": ["gvn"]}}
    assert_debug_information_is_harmless(project, CHOICES, **plans).assert_same_output()
