#!/usr/bin/env bash
# Deletes or weakens one barrier or pipeline wait at a time, and counts how often wavediff notices
# from the assembly alone.
#
#   scripts/mutate-sharing.sh [-o FOLDER] PATH...
#
# IR is compiled as its first RUN line or its attributes say. FOLDER keeps that assembly, and gets
# mutants.tsv and the survivors.
set -euo pipefail

root=$(cd "$(dirname "$0")/.." && pwd)
wavediff=${WAVEDIFF:-$root/target/release/wavediff}
llc=${LLC:-llc-22}
out=mutation

while getopts o: option; do
  case $option in
    o) out=$OPTARG ;;
    *) exit 2 ;;
  esac
done
shift $((OPTIND - 1))
[[ $# -gt 0 ]] || { sed -n '2,8s/^# \{0,1\}//p' "$0" >&2; exit 2; }
[[ -x $wavediff ]] || { echo "no $wavediff: run cargo build --release, or set WAVEDIFF" >&2; exit 2; }

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
rm -rf "$out/survivors"
mkdir -p "$out/assembly" "$out/survivors"
: > "$out/mutants.tsv"

# Writes the assembly for one input, unless an earlier run has.
assemble() {
  local file=$1 assembly=$2 flags cpu
  if [[ -e $assembly ]]; then
    return
  elif [[ $file == *.s ]]; then
    cp "$file" "$assembly"
  else
    read -ra flags <<< "$(sed -n '/^; RUN: llc /{s/^; RUN: llc //; s/<.*//; p; q}' "$file")"
    read -ra cpu <<< "$(sed -n '/"target-cpu"=/{s/.*"target-cpu"="\([^"]*\)".*/-mcpu=\1/; p; q}' "$file")"
    [[ ${flags[*]} != *-mcpu* ]] || cpu=()
    "$llc" "${flags[@]}" "${cpu[@]}" "$file" -o "$assembly" 2> "$work/warnings"
  fi
}

# Prints a row for each mutant: file, line, kind, change, and the worst new finding.
mutate() {
  local assembly=$1 name job=$work/job
  name=$(basename "$assembly" .s)
  rm -rf "$job" && mkdir "$job"
  awk -v job="$job" -f "$root/scripts/mutate-sharing.awk" "$assembly" > "$job/planned"
  [[ -s $job/planned ]] || return 0
  "$wavediff" verify "$job"/*.s --checks waits,sharing --jobs 1 --format json > "$job/report" || true
  jq -r --rawfile planned "$job/planned" --arg name "$name" '
    def found($mutant): [.findings[]
      | select(.severity != "note" and .rule != "unchecked" and (.file | endswith("/" + $mutant + ".s")))
      | [.severity, .rule, .line, .needs]];
    . as $report | $planned | split("\n")[] | select(. != "") | split("\t") | . as [$line, $kind, $change]
      | [$name, $line, $kind, $change, ($report | found("\($line)-\($change)") - found("0") | map(.[0]) | min // "survived")]
      | @tsv
  ' "$job/report" | tee "$job/rows"
  awk -F '\t' '$5 == "survived" { print $2 "-" $4 }' "$job/rows" | while read -r mutant; do
    cp "$job/$mutant.s" "$out/survivors/$name.$mutant.s"
  done
}

find "$@" -name '*.ll' -o -name '*.s' | sort | while read -r file; do
  grep -q -E 'barrier|to[._]lds|load[._]lds' "$file" || continue
  assembly=$out/assembly/$(basename "$(dirname "$file")").$(basename "$file").s
  assemble "$file" "$assembly"
  mutate "$assembly" >> "$out/mutants.tsv"
done

printf '| Mutant | Mutants | Reported | As errors |\n|---|--:|--:|--:|\n'
awk -F '\t' '
  { for (total = 0; total < 2; total++) { key = total ? "total" : $3 " " $4; all[key]++; seen[key] += $5 != "survived"; errors[key] += $5 == "error" } }
  END { for (key in all) printf "| %s | %d | %d | %d |\n", key, all[key], seen[key], errors[key] }
' "$out/mutants.tsv" | sort
