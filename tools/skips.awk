# Lists what was skipped, from ctest's LastTest.log or from the output of ./dev check. ctest itself
# counts a test as passed even if it skipped some of its cases.
#
# A test says "skipped: REASON", or skips a case of cmocka's, or both.

function list(reason) {
    place = test != "" && name != "" ? test "/" name : test name
    line = "  " place (place != "" && reason != "" ? ": " : "") reason
    if (!seen[line]++)
        lines[++count] = line
    listed = 1
}

/^[0-9]+\/[0-9]+ Test: / { test = $3; name = "" }
/^\[ RUN +\] / { name = $NF; listed = 0 }
/^ *skipped: / { list(substr($0, index($0, ":") + 2)) }
/^\[ +SKIPPED \] / && name != "" && !listed { list("") }
/^\[ +(OK|FAILED|SKIPPED) +\] / { name = "" }

END {
    print count ? "\nSkipped (" count "):" : "\nNothing was skipped."
    for (i = 1; i <= count; i++)
        print lines[i]
}
