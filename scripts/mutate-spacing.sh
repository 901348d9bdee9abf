#!/usr/bin/env bash
# Deletes or shortens one nop or dependency wait at a time, and counts how often `spacing` notices.
#
#   scripts/mutate-spacing.sh [-n MUTANTS_PER_GPU] [-s SEED] [-g GPU,GPU...] [-o FOLDER] PATH...
#
# Only the mutants count to which llc's own hazard passes add something, and only in functions that
# can be read: a file for another GPU may have instructions that this one lacks. A GPU may have features,
# as in gfx1100:+wavefrontsize64. FOLDER gets mutants.tsv, and the survivors' files in survivors/.
set -euo pipefail

root=$(cd "$(dirname "$0")/.." && pwd)
wavediff=${WAVEDIFF:-$root/target/release/wavediff}
llc=${LLC:-llc-22}
quota=200 seed=1 out=mutation
gpus=gfx600,gfx803,gfx900,gfx908,gfx90a,gfx942,gfx950,gfx1010,gfx1100,gfx1100:+wavefrontsize64,gfx1200,gfx1250
# So that no one function or file decides a GPU's rate.
per_function=3 per_file=40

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

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
mkdir -p "$out/survivors"
: >"$out/mutants.tsv"
export LC_ALL=C LLVM_DISABLE_SYMBOLIZATION=1
last_pass=amdgpu-wait-sgpr-hazards

compile() { timeout 20 "$llc" -mtriple=amdgcn-amd-amdpal "-mcpu=$cpu" "-mattr=$features" "$@"; } 2>/dev/null

shuffle() { awk -v seed=$((seed + $(cksum <<<"$gpu" | cut -c1-6))) 'BEGIN { srand(seed) } { print rand() "\t" $0 }' | sort | cut -f2-; }

# Each function of a MIR file, with its number of lines and all of its padding.
outline() {
  awk '$1 == "name:" { name = $2 } $1 == "body:" { inside = 1 } $1 == "..." { inside = 0 }
    inside && /[SV]_[A-Z]/ { lines[name]++; if ($1 ~ /^S_(NOP|WAITCNT)/) padding[name] = padding[name] " " $2 }
    END { for (name in lines) print name "\t" lines[name] padding[name] }' "$1" | sort
}

# The functions to which llc's hazard passes add something.
repaired() {
  compile -run-pass="post-RA-hazard-rec,$last_pass" "$1" -o "$work/repaired.mir" || return 1
  comm -23 <(outline "$1") <(outline "$work/repaired.mir") | cut -f1
}

# Each function that has a finding, with the worst severity and the number of its findings.
findings() {
  compile -start-after=$last_pass "$1" -o "$2" || return 1
  { "$wavediff" verify "$2" --checks spacing --mcpu "$cpu" ${features:+"--mattr=$features"} --jobs 1 --format json || true; } |
    jq -r '[.findings[] | ., .also[]?] | group_by(.function)[]
      | [.[0].function, (if .[0].rule == "unchecked" then "unchecked" else map(.severity) | min end), length] | @tsv'
}

# Prints a row for each mutant of one file: GPU, file, function, change, and the verdict.
mutate() {
  local file=$1 round base=$work/base.mir mutant=$work/mutant.mir
  sed -E 's/"target-(cpu|features)"="[^"]*"/"unused"/g' "$file" | compile -stop-after=$last_pass -o "$base" || return 0
  grep -qE '^ *(S_NOP|V_NOP_e32|S_WAITCNT_DEPCTR)' "$base" || return 0
  # llc prints the implicit VCC of wave32 in a form that it cannot read.
  # shellcheck disable=SC2016 # The dollars are MIR's.
  sed -i -E '/INLINEASM/!s/(implicit(-def)?( [a-z]+)* \$vcc)_lo/\1/g' "$base"
  # llc repeats some fixed sequences whenever it runs, and then its answer says nothing.
  repaired "$base" >"$work/restless" || return 0
  findings "$base" "$work/base.s" >"$work/before" || return 0
  for ((round = 0; round < per_function; round++)); do
    : >"$work/plan"
    awk -v round=$round -v seed="$seed" -v plan="$work/plan" -f "$root/scripts/mutate-spacing.awk" "$base" "$base" >"$mutant"
    [[ -s $work/plan && $(wc -l <"$work/rows") -lt $per_file ]] || break
    repaired "$mutant" >"$work/needed" || break
    findings "$mutant" "$work/mutant.s" >"$work/after" || break
    awk -F'\t' -v OFS='\t' -v gpu="$gpu" -v file="$file" '
      FILENAME ~ /restless$/ { restless[$1] } FILENAME ~ /needed$/ { needed[$1] }
      FILENAME ~ /before$/ { before[$1] = $3; was[$1] = $2; if ($2 == "unchecked") restless[$1] }
      FILENAME ~ /after$/ { severity[$1] = $2; after[$1] = $3 }
      FILENAME ~ /plan$/ && $1 in needed && !($1 in restless) {
        print gpu, file, $1, $2, (after[$1] > before[$1] || severity[$1] == "error" && was[$1] != "error" ? severity[$1] : "survived")
      }' "$work"/{restless,needed,before,after,plan} >"$work/round"
    if grep -q 'survived$' "$work/round"; then
      diff -U6 -F '^[A-Za-z_].*:' "$work/base.s" "$work/mutant.s" >"$out/survivors/$gpu-$(basename "$file").$round.diff" || true
    fi
    cat "$work/round" >>"$work/rows"
  done
}

for gpu in ${gpus//,/ }; do
  IFS=: read -r cpu features <<<"$gpu"
  count=0
  while ((count < quota)) && IFS= read -r file; do
    : >"$work/rows"
    mutate "$file" </dev/null
    head -n $per_file "$work/rows" >>"$out/mutants.tsv"
    count=$(awk -F'\t' -v gpu="$gpu" '$1 == gpu' "$out/mutants.tsv" | wc -l)
  done < <(find "$@" -name '*.ll' | sort | shuffle)
done

awk -F'\t' '{ for (i = 0; i < 2; i++) { key = i ? "total" : $1; all[key]++; count[key, $5]++ } }
  END { for (key in all) printf "%-26s %5d mutants: %5d errors, %4d warnings, %3d survived, %.1f%% reported\n", key, all[key],
    count[key, "error"], count[key, "warning"], count[key, "survived"], 100 - 100 * count[key, "survived"] / all[key] }' "$out/mutants.tsv" | sort
