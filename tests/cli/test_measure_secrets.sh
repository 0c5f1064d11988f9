#!/usr/bin/env bash
# No secret in a command reaches a file, a file's name or the screen, and none tells runs apart.
# shellcheck source-path=SCRIPTDIR disable=SC2016
source "$(dirname "$0")/common.sh"
export PACELINE_SYS_ROOT=$scratch

# Every made-up secret holds this word.
mark=Hidden
token=hf_${mark}0123456789abcdef

nothing_leaks() {
    ! grep -r $mark out err "$@" || fail "a secret is in a file"
    ! find . | grep $mark || fail "a secret is in a file's name"
}

# exports RUNS PATH...: all the runs are repeats of each other, and no format holds a secret.
exports() {
    rm -rf report && mkdir report
    exits 0 paceline compare "${@:2}" --html report/a.html --markdown report/a.md --csv report/a.csv
    ! grep -r $mark out err report || fail "a secret is in a report"
    exits 0 paceline compare "${@:2}" --json
    ! grep $mark out err || fail "a secret is in the JSON"
    holds out "\"runs\": $1"
}

# The command gets the real values. One password needs a shell's quotes, and the other does not.
mkdir new
for password in "${mark}1" "$mark & it's"; do
    exits 0 paceline measure --json --out "new/${#password}" env "HF_TOKEN=$token" \
        sh -c 'echo "$HF_TOKEN $2" >got' sh --password "$password" --max-tokens 512
    [ "$(cat got)" = "$token $password" ] || fail "the command got $(cat got)"
    holds out "--password *** --max-tokens 512"
    nothing_leaks new
done
exports 2 new

# Swept values: a secret by its place, by its name, and in part.
exits 0 paceline measure --out swept --sweep "k=${mark}1,${mark}2" --sweep "password=${mark}3" \
    --sweep "data=s3://me:${mark}4@bucket/a" --sweep lr=1,2 true --api-key '{k}' '{password}' \
    '{data}' '{lr}'
nothing_leaks swept
holds swept/004-true-lr=2/run.json '"data": "s3://***@bucket/a"'
exports 2 swept

# One that is joined to its flag, and one that looks like a number.
exits 0 paceline measure --out joined --sweep "password=${mark}1" --sweep k=1234.5678e9 \
    true '-p{password}' --token '{k}'
nothing_leaks joined
holds joined/run.json '"k": "***"'

exits 0 paceline measure --runs 2 --name "a-name-long-enough-to-cut-$token" --workload "$token" true
nothing_leaks runs

refuses 2 "put env before it" measure "WANDB_API_KEY=$mark" true
nothing_leaks
for sweep in "k=$mark,$mark" "k=$mark," "other=$mark" "run=$mark"; do
    exits 2 paceline measure --sweep "$sweep" true --token '{k}'
    nothing_leaks
done

# Rank 1 leaves its record for a rank 0 that never comes.
PMI_RANK=1 PMI_SIZE=2 exits 0 paceline measure --out ranks true --token "$mark"
grep -rqF '"--token","***"' ranks || fail "the rank left no record"
nothing_leaks ranks

printf '%s\n' workload,system,seconds,command,api_key "a,b,1,x --token ${mark}1,${mark}2" \
    "a,b,2,x --token ${mark}3,${mark}4" >table.csv
exports 2 table.csv

# Imported names are masked too.
printf '%s\n' workload,system,chip,seconds "w $token,s $token,c $token,1" >names.csv
exports 1 names.csv

# A record as releases without masking wrote it is a repeat of a new one.
exits 0 paceline measure --out mixed --runs 2 --sweep k=x true --api-key '{k}' --password y
old="mixed/001-true-k=${mark}1"
mv mixed/001-true "$old"
sed -i -e "s/--api-key {k} --password \*\*\*/--api-key {k} --password '$mark 2'/" \
    -e "s/\"k\": \"\*\*\*\"/\"k\": \"${mark}1\"/" \
    -e "s/^ *\"\*\*\*\",\$/\"${mark}1\",/" -e "s/^ *\"\*\*\*\"\$/\"$mark 2\"/" "$old/run.json"
[ "$(grep -c $mark "$old/run.json")" = 4 ] || fail "the old record lacks its secrets"
exports 2 mixed

# Other commands read no URL, and do not repeat its credentials in their errors.
refuses 2 "cannot read https://***@host/a.csv?***: " compare 'https://me:abc@host/a.csv?sig=abc'
refuses 2 '"https://***@host"' train tgn a.csv https://me:abc@host
