#!/usr/bin/env bash
# Deletes or weakens one wait at a time in LLVM's assembly, and counts how often the checker notices.
#
#   scripts/mutate-waits.sh [-n MUTANTS_PER_GPU] [-s SEED] [-g GPU,GPU...] [-o FOLDER] PATH...
#
# Each mutant is judged twice: with the source's fences and addresses, through a stand-in llc whose
# last step is the mutation, and as plain assembly. Functions are independent, so one run holds one
# mutant of each. FOLDER gets mutants.tsv, and the survivors' listings in survivors/.
set -euo pipefail

root=$(cd "$(dirname "$0")/.." && pwd)
wavediff=${WAVEDIFF:-$root/target/release/wavediff}
export REAL_LLC=${LLC:-llc-22}
quota=550 seed=1 out=mutation
gpus=gfx600,gfx700,gfx803,gfx900,gfx90a,gfx942,gfx1030,gfx1100,gfx1200,gfx1250
# So that no one function or file decides a GPU's rate.
per_function=6 per_file=40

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
[[ $# -gt 0 ]] || { sed -n '2,8s/^# \{0,1\}//p' "$0" >&2; exit 2; }
[[ -x $wavediff ]] || { echo "no $wavediff: run cargo build --release, or set WAVEDIFF" >&2; exit 2; }

WORK=$(mktemp -d)
export WORK
trap 'rm -rf "$WORK"' EXIT
mkdir -p "$out/survivors"
: > "$out/mutants.tsv"
# shellcheck source=scripts/stand-in-llc.sh
source "$root/scripts/stand-in-llc.sh"

# Prints a row for each mutant of one file: GPU, file, function, line of the listing, change,
# reason, and the worst new finding with the source and without it.
mutate() {
  local file=$1 gpu=$2 job=$WORK/job round
  local flags=(--mcpu "$gpu" --jobs 1 --llc "$WORK/llc" --timeout 20)
  rm -rf "$job" && mkdir "$job"
  "$wavediff" explain "$file" "${flags[@]}" > "$job/explained" 2> /dev/null || return 0
  [[ -e $job/0.s ]] || return 0
  awk -v seed="$seed$RANDOM" -v job="$job" -v per_function=$per_function -v per_file=$per_file \
    -f "$root/scripts/mutate-waits.awk" "$job/explained" "$job/0.s" > "$job/planned"
  [[ -s $job/planned ]] || return 0
  for round in 0 $(cut -f1 "$job/planned" | sort -u); do
    { cat "$file"; printf '\n; round %s\n' "$round"; } > "$job/$round.ll"
  done
  "$wavediff" verify "$job"/*.ll "$job"/*.s "${flags[@]}" --format json > "$job/report" || true
  jq -r --rawfile planned "$job/planned" --arg gpu "$gpu" --arg file "$file" '
    def found($name; $function): [.findings[] | ., .also[]?
      | select(.severity != "note" and .rule != "unchecked" and .function == $function and (.file | endswith("/" + $name)))
      | [.severity, .producer, .consumer, .needs]];
    def verdict($round; $kind; $function): found("\($round).\($kind)"; $function) - found("0.\($kind)"; $function)
      | map(.[0]) | min // "survived";
    select(.failed == []) | . as $report | $planned | split("\n")[] | select(. != "") | split("\t")
      | . as [$round, $function] | [$gpu, $file] + .[1:] + [$report | verdict($round; "ll", "s"; $function)] | @tsv
  ' "$job/report" | tee "$job/rows"
  if cut -f7 "$job/rows" | grep -q survived; then cp "$job/explained" "$out/survivors/$(basename "$file" .ll).$gpu.txt"; fi
}

fill_quotas "$@"

rates() {
  printf '\n| %s | Mutants | Reported | As errors | Reported in plain assembly |\n|---|--:|--:|--:|--:|\n' "$1"
  awk -F '\t' -v column="$2" '
    { key = column ? $column : "all"; all[key]++; seen[key] += $7 != "survived"; errors[key] += $7 == "error"; plain[key] += $8 != "survived" }
    END { for (key in all) printf "| %s | %d | %.1f%% | %.1f%% | %.1f%% |\n", key, all[key], 100 * seen[key] / all[key], 100 * errors[key] / all[key], 100 * plain[key] / all[key] }
  ' "$out/mutants.tsv" | sort -V
}
rates GPU 1
rates Reason 6
rates Change 5
rates Total 0
