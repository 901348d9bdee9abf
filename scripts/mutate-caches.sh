#!/usr/bin/env bash
# Deletes or narrows one cache bit or cache control at a time in LLVM's assembly, and counts how often
# the `caches` check notices.
#
#   scripts/mutate-caches.sh [-p PERCENT] [-s SEED] [-o FOLDER] FILE.ll...
#
# Each RUN line of each file is compiled, and PERCENT of its possible mutants are drawn. Only functions
# with no finding are damaged, and one run holds one mutant of each. FOLDER gets mutants.tsv.
set -euo pipefail

root=$(cd "$(dirname "$0")/.." && pwd)
wavediff=${WAVEDIFF:-$root/target/release/wavediff}
export REAL_LLC=${LLC:-llc-22}
percent=10 seed=1 out=mutation

while getopts p:s:o: option; do
  case $option in
    p) percent=$OPTARG ;;
    s) seed=$OPTARG ;;
    o) out=$OPTARG ;;
    *) exit 2 ;;
  esac
done
shift $((OPTIND - 1))
[[ $# -gt 0 ]] || { sed -n '2,8s/^# \{0,1\}//p' "$0" >&2; exit 2; }
[[ -x $wavediff ]] || { echo "no $wavediff: run cargo build --release, or set WAVEDIFF" >&2; exit 2; }

WORK=$(mktemp -d)
export WORK
trap 'rm -rf "$WORK"' EXIT
mkdir -p "$out"
# shellcheck source=scripts/stand-in-llc.sh
source "$root/scripts/stand-in-llc.sh"

# Prints the round, the function and the severity of each finding of the check.
findings() {
  local file=$1 run_line=$2 round inputs=()
  for round in "${@:3}"; do
    { echo "$run_line"; grep -v '^; RUN:' "$file"; echo "; round $round"; } > "$WORK/job/$round.ll"
    inputs+=("$WORK/job/$round.ll")
  done
  { "$wavediff" verify "${inputs[@]}" --checks caches --jobs 1 --llc "$WORK/llc" --format json || true; } |
    jq -r '.findings[] | select(.rule == "missing-cache-control")
      | [(.file | sub(".*/"; "") | rtrimstr(".ll")), .function, .severity] | @tsv'
}

# Prints a row for each mutant of one job: file, RUN line, function, kind, verdict, old and new text.
mutate() {
  local file=$1 run_line=$2 job=$WORK/job rounds
  rm -rf "$job" && mkdir "$job"
  findings "$file" "$run_line" 0 | cut -f2 > "$job/wrong"
  [[ -s $job/0.s ]] || { echo "$file does not compile: $run_line" >&2 && exit 2; }
  sed -n 's/^\t\.type\t\(.*\),@function/\1/p' "$job/0.s" | grep -vxFf "$job/wrong" > "$job/right" || return 0
  awk -v seed="$RANDOM" -v job="$job" -v percent="$percent" -f "$root/scripts/mutate-caches.awk" "$job/right" "$job/0.s" > "$job/planned"
  [[ -s $job/planned ]] || return 0
  mapfile -t rounds < <(cut -f1 "$job/planned" | sort -u)
  findings "$file" "$run_line" "${rounds[@]}" > "$job/found"
  awk -F '\t' -v OFS='\t' -v file="${file##*/}" -v run_line="$run_line" '
    FILENAME ~ /found$/ { if (found[$1, $2] != "error") found[$1, $2] = $3; next }
    { print file, run_line, $2, $3, ($1, $2) in found ? found[$1, $2] : "survived", $4, $5 }
  ' "$job/found" "$job/planned"
}

RANDOM=$seed
for file in "$@"; do
  mapfile -t run_lines < <(grep '^; RUN:' "$file")
  for run_line in "${run_lines[@]}"; do
    mutate "$file" "$run_line"
  done
done > "$out/mutants.tsv"

printf '| Kind | Mutants | Reported | Errors |\n|---|--:|--:|--:|\n'
awk -F '\t' '
  function count(key) { all[key]++; seen[key] += $5 != "survived"; errors[key] += $5 == "error" }
  { count($4); count("total") }
  END { for (key in all) printf "| %s | %d | %.1f%% | %.1f%% |\n", key, all[key], 100 * seen[key] / all[key], 100 * errors[key] / all[key] }
' "$out/mutants.tsv" | sort
