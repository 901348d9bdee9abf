#!/usr/bin/env bash
# Damages one instruction at a time in LLVM's assembly, and counts how often the `values` check notices.
#
#   scripts/mutate-values.sh [-n MUTANTS_PER_GPU] [-s SEED] [-g GPU,GPU...] [-o FOLDER] PATH...
#
# Only functions that the check runs, and finds right, are damaged. One run holds one mutant of
# each. FOLDER gets mutants.tsv, and the assembly of each file with a survivor in survivors/.
set -euo pipefail

root=$(cd "$(dirname "$0")/.." && pwd)
wavediff=${WAVEDIFF:-$root/target/release/wavediff}
export REAL_LLC=${LLC:-llc-22}
quota=220 seed=1 out=mutation
gpus=gfx600,gfx700,gfx803,gfx900,gfx90a,gfx942,gfx1030,gfx1100,gfx1200,gfx1250
# So that no one function or file decides a GPU's rate.
per_function=6 functions_per_file=4

while getopts n:s:g:o: option; do
  case $option in
    n) quota=$OPTARG ;;
    s) seed=$OPTARG ;;
    g) gpus=$OPTARG ;;
    o) out=$OPTARG ;;
    *) exit 2 ;;
  esac
done
shift $((OPTIND - 1))
[[ $# -gt 0 ]] || { sed -n '2,7s/^# \{0,1\}//p' "$0" >&2; exit 2; }
[[ -x $wavediff ]] || { echo "no $wavediff: run cargo build --release, or set WAVEDIFF" >&2; exit 2; }

WORK=$(mktemp -d)
export WORK
trap 'rm -rf "$WORK"' EXIT
mkdir -p "$out/survivors"
: > "$out/mutants.tsv"
# shellcheck source=scripts/stand-in-llc.sh
source "$root/scripts/stand-in-llc.sh"

# Prints the report on these rounds of a file. `chosen` holds the options that name its functions.
report() {
  local round inputs=()
  for round; do
    { cat "$file"; printf '\n; round %s\n' "$round"; } > "$job/$round.ll"
    inputs+=("$job/$round.ll")
  done
  "$wavediff" verify "${inputs[@]}" "${chosen[@]}" --checks values --mcpu "$gpu" --jobs 1 --llc "$WORK/llc" --timeout 20 --format json || true
}

# Prints a row for each mutant of one file: GPU, file, function, line, kind, verdict, old and new text.
mutate() {
  local file=$1 gpu=$2 job=$WORK/job names name chosen right=() rounds
  rm -rf "$job" && mkdir "$job"
  mapfile -t names < <(sed -nE 's/^define [^@]*@([A-Za-z0-9_.]+)\(.*/\1/p' "$file")
  for _ in $(seq "$functions_per_file"); do
    ((${#names[@]} > 0)) || break
    name=$((RANDOM % ${#names[@]}))
    chosen=("--function=${names[name]}")
    if report 0 2> /dev/null | jq -e '.checks.values.passed == 1' > /dev/null; then right+=("${names[name]}"); fi
    [[ -s $job/0.s ]] || return 0
    names=("${names[@]:0:name}" "${names[@]:name+1}")
  done
  ((${#right[@]} > 0)) || return 0
  printf '%s\n' "${right[@]}" > "$job/right"
  chosen=("${right[@]/#/--function=}")
  awk -v seed="$seed$RANDOM" -v job="$job" -v per_function=$per_function \
    -f "$root/scripts/mutate-values.awk" "$job/right" "$job/0.s" > "$job/planned"
  [[ -s $job/planned ]] || return 0
  mapfile -t rounds < <(cut -f1 "$job/planned" | sort -u)
  report "${rounds[@]}" > "$job/report"
  jq -r '.findings[] | select(.severity != "note") | [(.file | sub(".*/"; "") | rtrimstr(".ll")), .function] | @tsv' "$job/report" > "$job/found"
  # The mutants of a job that fails count as survivors.
  jq -r --arg job "$file for $gpu" '.findings[] | select(.function == null and .severity != "note") | "\($job): \(.message)"' "$job/report" >&2
  awk -F '\t' -v OFS='\t' -v gpu="$gpu" -v file="$file" '
    FILENAME ~ /found$/ { found[$1, $2]; next }
    { print gpu, file, $2, $3, $4, ($1, $2) in found ? "reported" : "survived", $5, $6 }
  ' "$job/found" "$job/planned" | tee "$job/rows"
  if cut -f6 "$job/rows" | grep -q survived; then cp "$job/0.s" "$out/survivors/$(basename "$file" .ll).$gpu.s"; fi
}

fill_quotas "$@"

rates() {
  printf '\n| %s | Mutants | Reported |\n|---|--:|--:|\n' "$1"
  awk -F '\t' -v column="$2" '
    { key = column ? $column : "all"; all[key]++; seen[key] += $6 == "reported" }
    END { for (key in all) printf "| %s | %d | %.1f%% |\n", key, all[key], 100 * seen[key] / all[key] }
  ' "$out/mutants.tsv" | sort -V
}
rates GPU 1
rates Kind 5
rates Total 0
