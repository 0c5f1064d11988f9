#!/usr/bin/env bash
# No files of src/ need each other, and a folder uses only what layers.txt allows. One file uses
# another if it includes it, or if its object refers to a symbol that the other's defines.
# Usage: test_layers.sh PACELINE CC NM OBJECT_LIST
# shellcheck source-path=SCRIPTDIR
here=$(realpath "$(dirname "$0")")
source "$here/../cli/common.sh"
cc=$2 nm=$3

# calls OBJECT_LIST prints "USER USED SYMBOL". The list has "SOURCE OBJECT" on each line.
calls() {
    cut -d ' ' -f 2- "$1" | xargs -d '\n' "$nm" --print-file-name --extern-only --portability |
        awk '
        NR == FNR { source[substr($0, length($1) + 2)] = $1; next }
        {
            colon = match($0, /: [^:]*$/)
            file = source[substr($0, 1, colon - 1)]
            split(substr($0, colon + 2), symbol, " ")
            if (symbol[2] == "U") wanted[file " " symbol[1]] = 1
            else if (symbol[1] !~ /^MPI_/) owner[symbol[1]] = file # the preload replaces those
        }
        END {
            for (pair in wanted)
                if (split(pair, use, " ") && use[2] in owner) print use[1], owner[use[2]], use[2]
        }' "$1" -
}

# includes FOLDER prints "USER USED #include". Like the compiler, it looks beside the user first.
includes() (
    cd "$1"
    grep -rE '^#include "' --include='*.[ch]' -- * | while IFS=':"' read -r user _ used _; do
        [ ! -f "${user%/*}/$used" ] || used=$(realpath --relative-to=. "${user%/*}/$used")
        [ ! -f "$used" ] || echo "$user $used #include"
    done
)

# forbidden USES prints those that layers.txt does not allow.
forbidden() {
    awk '
    function may_use(folder, path,    count, allowed, i) {
        if (index(path, folder "/") == 1) return 1
        count = split(row[folder], allowed, " ")
        for (i = 2; i <= count; i++)
            if (allowed[i] in row ? may_use(allowed[i], path) : index(path, allowed[i]) == 1)
                return 1
        return 0
    }
    NR == FNR { if (NF && !/^#/) row[$1] = $0; next }
    { folder = substr($1, 1, index($1, "/") - 1) }
    !may_use(folder, $2) { print $1 " may not use " $2 " (" $3 ")" }' "$here/layers.txt" "$1"
}

# check FOLDER OBJECT_LIST
check() {
    { calls "$2" && includes "$1"; } | sort -u >uses
    forbidden uses | tee faults
    cut -d ' ' -f 1,2 uses | tsort >/dev/null && [ ! -s faults ]
}

# plant FILE CODE adds a file to a toy tree.
plant() {
    mkdir -p "toy/${1%/*}"
    echo "$2" >"toy/$1"
    [[ $1 == *.h ]] && return
    "$cc" -Itoy -c "toy/$1" -o "toy/$1.o"
    echo "$1 toy/$1.o" >>toy.list
}

# First see that the check finds each kind of fault.
plant base/a.c 'int a;'
plant io/b.h 'int b(void);'
plant io/b.c 'extern int a; int b(void) { return a; }'
plant data/c.c 'extern int a; int b(void); int c(void) { return a + b(); }'
exits 0 check toy toy.list
plant io/x.c 'int y(void); int x(void) { return y(); }'
plant io/y.c 'int z(void); int y(void) { return z(); }'
plant io/z.c 'int x(void); int z(void) { return x(); }'
exits 1 check toy toy.list
holds err io/y.c
plant io/z.c 'int z(void) { return 0; }'
plant base/d.c 'int b(void); int d(void) { return b(); }'
plant ops/e.h '#include "io/b.h"'
exits 1 check toy toy.list
holds out 'base/d.c may not use io/b.c (b)'
holds out 'ops/e.h may not use io/b.h (#include)'

# CMake puts the object of FOLDER/FILE at src/FOLDER/CMakeFiles/TARGET.dir/FILE.o, with __ for "..".
sed -E 'h; s|CMakeFiles/[^/]*/||; s|/\./|/|g; s|.*/src/||; s|\.o$||; s|[^/]*/__/||; G; s|\n| |' \
    "$4" >objects
check "$here/../../src" objects
holds uses 'io/json.c base/error.c'
