/* Groups customer accounts that are linked as duplicates, with a union-find forest. */
#include "workload.h"

struct state {
    int accounts, links, groups;
    int *first, *second, *parent, *members;
};

static int find_root(int *parent, int i) {
    while (parent[i] != i) {
        parent[i] = parent[parent[i]];
        i = parent[i];
    }
    return i;
}

int group_accounts(int accounts, int links, const int *first, const int *second, int *parent,
                   int *members) {
    int groups = accounts;
    for (int i = 0; i < accounts; i++) {
        parent[i] = i;
        members[i] = 1;
    }
    for (int k = 0; k < links; k++) {
        int a = find_root(parent, first[k]), b = find_root(parent, second[k]);
        if (a == b)
            continue;
        int big = members[a] >= members[b] ? a : b, small = big == a ? b : a;
        parent[small] = big;
        members[big] += members[small];
        groups--;
    }
    for (int i = 0; i < accounts; i++)
        parent[i] = find_root(parent, i);
    return groups;
}

void *workload_setup(struct arena *arena, int size) {
    struct state *s = ARENA_NEW(arena, struct state, 1);
    s->accounts = size ? size : 220000;
    s->links = s->accounts * 3 / 4;
    s->first = ARENA_NEW(arena, int, s->links);
    s->second = ARENA_NEW(arena, int, s->links);
    s->parent = ARENA_NEW(arena, int, s->accounts);
    s->members = ARENA_NEW(arena, int, s->accounts);
    for (int k = 0; k < s->links; k++) {
        s->first[k] = (int)(arena->uniform(arena) * s->accounts);
        s->second[k] = (int)(arena->uniform(arena) * s->accounts);
    }
    return s;
}

void workload_run(void *state) {
    struct state *s = state;
    s->groups = group_accounts(s->accounts, s->links, s->first, s->second, s->parent, s->members);
}
